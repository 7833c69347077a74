<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>New fuel berth</title><link>https://example.org/topic?t=3&amp;sid=s3</link><description>Diesel from pontoon C.</description></item>
<item><title>Regatta results</title><link>https://example.org/topic?t=2&amp;sid=s3</link><description>Petrel took the cup.</description></item>
<item><title>Dredging starts</title><link>https://example.org/topic?t=1&amp;sid=s3</link><description>The east channel closes.</description></item>
<item><title>Mooring fees</title><link>https://example.org/topic?t=0&amp;sid=s3</link><description>Rates rise by two percent.</description></item>
</channel>
</rss>
