<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Regatta results</title><link>https://example.org/regatta-results</link><guid isPermaLink="false">2-2</guid><pubDate>{{RFC822:-32h}}</pubDate><description>Petrel took the cup. Advert 2</description></item>
<item><title>Dredging starts</title><link>https://example.org/dredging-starts</link><guid isPermaLink="false">2-1</guid><pubDate>{{RFC822:-36h}}</pubDate><description>The east channel closes. Advert 2</description></item>
<item><title>Mooring fees</title><link>https://example.org/mooring-fees</link><guid isPermaLink="false">2-0</guid><pubDate>{{RFC822:-40h}}</pubDate><description>Rates rise by two percent. Advert 2</description></item>
</channel>
</rss>
