<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Buoy moved</title><link>https://example.org/buoy-moved</link><guid isPermaLink="false">post-4</guid><pubDate>{{RFC822:-16h}}</pubDate><description>It now marks the spit.</description></item>
<item><title>Ferry times</title><link>https://example.org/ferry-times</link><guid isPermaLink="false">post-3</guid><pubDate>{{RFC822:-20h}}</pubDate><description>Sailings are hourly.</description></item>
<item><title>Regatta results</title><link>https://example.org/regatta-results</link><guid isPermaLink="false">post-2</guid><pubDate>{{RFC822:-32h}}</pubDate><description>Petrel took the cup.</description></item>
<item><title>Dredging starts</title><link>https://example.org/dredging-starts</link><guid isPermaLink="false">post-1</guid><pubDate>{{RFC822:-36h}}</pubDate><description>The east channel closes.</description></item>
<item><title>Mooring fees</title><link>https://example.org/mooring-fees</link><guid isPermaLink="false">post-0</guid><pubDate>{{RFC822:-40h}}</pubDate><description>Rates rise by two percent.</description></item>
</channel>
</rss>
