<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Mooring fees</title><link>https://example.org/mooring-fees</link><guid isPermaLink="false">build0</guid><pubDate>{{RFC822:-40h}}</pubDate><description>Rates rise by two percent.</description></item>
</channel>
</rss>
