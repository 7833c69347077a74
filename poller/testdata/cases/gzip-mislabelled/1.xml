<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Regatta results – på kaia</title><link>https://example.org/regatta-results</link><guid isPermaLink="false">post-2</guid><description>Petrel took the cup.</description></item>
<item><title>Dredging starts – på kaia</title><link>https://example.org/dredging-starts</link><guid isPermaLink="false">post-1</guid><description>The east channel closes.</description></item>
<item><title>Mooring fees – på kaia</title><link>https://example.org/mooring-fees</link><guid isPermaLink="false">post-0</guid><description>Rates rise by two percent.</description></item>
</channel>
</rss>
