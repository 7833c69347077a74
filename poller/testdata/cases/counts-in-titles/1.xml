<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Regatta results (0)</title><link>https://example.org/regatta-results</link><pubDate>{{RFC822:-32h}}</pubDate><description>Petrel took the cup.</description></item>
<item><title>Dredging starts (1)</title><link>https://example.org/dredging-starts</link><pubDate>{{RFC822:-32h}}</pubDate><description>The east channel closes.</description></item>
<item><title>Mooring fees (2)</title><link>https://example.org/mooring-fees</link><pubDate>{{RFC822:-32h}}</pubDate><description>Rates rise by two percent.</description></item>
</channel>
</rss>
