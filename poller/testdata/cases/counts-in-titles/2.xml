<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>New fuel berth (0)</title><link>https://example.org/new-fuel-berth</link><pubDate>{{RFC822:-28h}}</pubDate><description>Diesel from pontoon C.</description></item>
<item><title>Regatta results (1)</title><link>https://example.org/regatta-results</link><pubDate>{{RFC822:-28h}}</pubDate><description>Petrel took the cup.</description></item>
<item><title>Dredging starts (2)</title><link>https://example.org/dredging-starts</link><pubDate>{{RFC822:-28h}}</pubDate><description>The east channel closes.</description></item>
</channel>
</rss>
