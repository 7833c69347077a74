<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Inshore forecast</title><link>https://example.org/forecast</link><guid isPermaLink="false">f2</guid><pubDate>{{RFC822:-32h}}</pubDate><description>West force 2.</description></item>
</channel>
</rss>
