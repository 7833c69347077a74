<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Winter storage (0)</title><link>https://example.org/winter-storage</link><pubDate>{{RFC822:-24h}}</pubDate><description>Yard places are open.</description></item>
<item><title>New fuel berth (1)</title><link>https://example.org/new-fuel-berth</link><pubDate>{{RFC822:-24h}}</pubDate><description>Diesel from pontoon C.</description></item>
<item><title>Regatta results (2)</title><link>https://example.org/regatta-results</link><pubDate>{{RFC822:-24h}}</pubDate><description>Petrel took the cup.</description></item>
</channel>
</rss>
