<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>New fuel berth</title><link>https://example.org/new-fuel-berth</link><pubDate>{{RFC822:-28h}}</pubDate><description>Comments</description></item>
<item><title>Regatta results (2019)</title><link>https://example.org/regatta-results</link><pubDate>{{RFC822:-32h}}</pubDate><description>Comments</description></item>
</channel>
</rss>
