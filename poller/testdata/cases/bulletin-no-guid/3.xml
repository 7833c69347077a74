<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Harbour bulletin</title><link>https://example.org/bulletin</link><pubDate>{{RFC822:-24h}}</pubDate><description>Yard places are open.</description></item>
<item><title>Harbour bulletin</title><link>https://example.org/bulletin</link><pubDate>{{RFC822:-28h}}</pubDate><description>Diesel from pontoon C.</description></item>
<item><title>Harbour bulletin</title><link>https://example.org/bulletin</link><pubDate>{{RFC822:-32h}}</pubDate><description>Petrel took the cup.</description></item>
</channel>
</rss>
