<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>New fuel berth</title><link>https://example.org/new-fuel-berth</link><guid isPermaLink="false">post-3</guid><pubDate>{{RFC822:-28h}}</pubDate><description>Diesel from pontoon C.</description></item>
<item><title>Regatta results</title><link>https://example.org/regatta-results</link><guid isPermaLink="false">post-2</guid><pubDate>{{RFC822:-32h}}</pubDate><description>Petrel took the cup.</description></item>
<item><title>Dredging starts</title><link>https://example.org/dredging-starts</link><guid isPermaLink="false">post-1</guid><pubDate>{{RFC822:-36h}}</pubDate><description>The east channel closes.</description></item>
</channel>
</rss>
