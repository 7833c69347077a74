<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Mooring fees</title><link>https://example.org/mooring-fees</link><pubDate>{{RFC822:-40h}}</pubDate><description>Comments</description></item>
<item><title>Winter storage</title><link>https://example.org/winter-storage</link><pubDate>{{RFC822:-24h}}</pubDate><description>Comments</description></item>
<item><title>New fuel berth</title><link>https://example.org/new-fuel-berth</link><pubDate>{{RFC822:-28h}}</pubDate><description>Comments</description></item>
</channel>
</rss>
