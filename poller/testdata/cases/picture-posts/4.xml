<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><link>https://example.org/@quay/5</link><guid isPermaLink="false">q5</guid><pubDate>{{RFC822:-20h}}</pubDate><enclosure url="https://example.org/5.jpg" type="image/jpeg"/></item>
<item><link>https://example.org/@quay/4</link><guid isPermaLink="false">q4</guid><pubDate>{{RFC822:-24h}}</pubDate><enclosure url="https://example.org/4.jpg" type="image/jpeg"/></item>
<item><link>https://example.org/@quay/3</link><guid isPermaLink="false">q3</guid><pubDate>{{RFC822:-28h}}</pubDate><enclosure url="https://example.org/3.jpg" type="image/jpeg"/></item>
</channel>
</rss>
