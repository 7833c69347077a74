<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>New fuel berth</title><link>https://example.org/p/3</link><guid isPermaLink="false">x3</guid><pubDate>{{RFC822:-29h}}</pubDate><description>Diesel from pontoon C.</description></item>
<item><title>Regatta results</title><link>https://example.org/p/2</link><guid isPermaLink="false">x2</guid><pubDate>{{RFC822:-33h}}</pubDate><description>Petrel took the cup.</description></item>
<item><title>Dredging starts</title><link>https://example.org/p/1</link><guid isPermaLink="false">x1</guid><pubDate>{{RFC822:-37h}}</pubDate><description>The east channel closes.</description></item>
<item><title>Mooring fees</title><link>https://example.org/p/0</link><guid isPermaLink="false">x0</guid><pubDate>{{RFC822:-41h}}</pubDate><description>Rates rise by two percent.</description></item>
</channel>
</rss>
