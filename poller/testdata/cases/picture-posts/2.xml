<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><link>https://example.org/@quay/3</link><guid isPermaLink="false">q3</guid><pubDate>{{RFC822:-28h}}</pubDate><enclosure url="https://example.org/3.jpg" type="image/jpeg"/></item>
<item><link>https://example.org/@quay/2</link><guid isPermaLink="false">q2</guid><pubDate>{{RFC822:-32h}}</pubDate><enclosure url="https://example.org/2.jpg" type="image/jpeg"/></item>
<item><link>https://example.org/@quay/1</link><guid isPermaLink="false">q1</guid><pubDate>{{RFC822:-36h}}</pubDate><enclosure url="https://example.org/1.jpg" type="image/jpeg"/></item>
</channel>
</rss>
