<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Regatta results</title><link>https://example.org/news</link><guid isPermaLink="false">1</guid><description>Petrel took the cup.</description></item>
<item><title>Dredging starts</title><link>https://example.org/news</link><guid isPermaLink="false">2</guid><description>The east channel closes.</description></item>
<item><title>Mooring fees</title><link>https://example.org/news</link><guid isPermaLink="false">3</guid><description>Rates rise by two percent.</description></item>
</channel>
</rss>
