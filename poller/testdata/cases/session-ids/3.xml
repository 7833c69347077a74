<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Ferry times</title><link>https://example.org/topic?t=5&amp;sid=s5</link><description>Sailings are hourly.</description></item>
<item><title>Winter storage</title><link>https://example.org/topic?t=4&amp;sid=s5</link><description>Yard places are open.</description></item>
<item><title>New fuel berth</title><link>https://example.org/topic?t=3&amp;sid=s5</link><description>Diesel from pontoon C.</description></item>
<item><title>Regatta results</title><link>https://example.org/topic?t=2&amp;sid=s5</link><description>Petrel took the cup.</description></item>
</channel>
</rss>
