<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Harbour bulletin</title><link>https://example.org/bulletin</link><guid isPermaLink="false">b4</guid><description>Yard places are open.</description></item>
<item><title>Harbour bulletin</title><link>https://example.org/bulletin</link><guid isPermaLink="false">b3</guid><description>Diesel from pontoon C.</description></item>
<item><title>Harbour bulletin</title><link>https://example.org/bulletin</link><guid isPermaLink="false">b2</guid><description>Petrel took the cup.</description></item>
</channel>
</rss>
