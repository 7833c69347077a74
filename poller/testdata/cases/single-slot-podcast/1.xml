<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>News at 8</title><link>https://example.org/news</link><guid isPermaLink="false">ep2</guid><pubDate>{{RFC822:-32h}}</pubDate><description>The headlines in five minutes.</description><enclosure url="https://example.org/2.mp3" type="audio/mpeg" length="1"/></item>
</channel>
</rss>
