<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Dredging starts</title><link>https://example.org/dredging-starts</link><pubDate>{{RFC822:-36h}}</pubDate><description>Comments</description></item>
<item><title>Regatta results</title><link>https://example.org/regatta-results</link><pubDate>{{RFC822:-32h}}</pubDate><description>Comments</description></item>
<item><title>Mooring fees</title><link>https://example.org/mooring-fees</link><pubDate>{{RFC822:-40h}}</pubDate><description>Comments</description></item>
</channel>
</rss>
