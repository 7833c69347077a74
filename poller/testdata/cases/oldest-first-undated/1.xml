<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Mooring fees</title><link>https://example.org/mooring-fees</link><guid isPermaLink="false">post-0</guid><description>Rates rise by two percent.</description></item>
<item><title>Dredging starts</title><link>https://example.org/dredging-starts</link><guid isPermaLink="false">post-1</guid><description>The east channel closes.</description></item>
<item><title>Regatta results</title><link>https://example.org/regatta-results</link><guid isPermaLink="false">post-2</guid><description>Petrel took the cup.</description></item>
</channel>
</rss>
