<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Winter storage</title><link>https://example.org/topic?t=4&amp;sid=s4</link><description>Yard places are open.</description></item>
<item><title>New fuel berth</title><link>https://example.org/topic?t=3&amp;sid=s4</link><description>Diesel from pontoon C.</description></item>
<item><title>Regatta results</title><link>https://example.org/topic?t=2&amp;sid=s4</link><description>Petrel took the cup.</description></item>
<item><title>Dredging starts</title><link>https://example.org/topic?t=1&amp;sid=s4</link><description>The east channel closes.</description></item>
</channel>
</rss>
