<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Harbour bulletin</title><link>https://example.org/bulletin</link><pubDate>{{RFC822:-28h}}</pubDate><description>Diesel from pontoon C.</description></item>
<item><title>Harbour bulletin</title><link>https://example.org/bulletin</link><pubDate>{{RFC822:-32h}}</pubDate><description>Petrel took the cup.</description></item>
<item><title>Harbour bulletin</title><link>https://example.org/bulletin</link><pubDate>{{RFC822:-36h}}</pubDate><description>The east channel closes.</description></item>
</channel>
</rss>
