<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Melding 2</title><link>https://example.org/no/2</link><guid isPermaLink="false">post-2</guid><pubDate>{{RFC822:-32h}}</pubDate><description>Tekst 2</description></item>
<item><title>Melding 1</title><link>https://example.org/no/1</link><guid isPermaLink="false">post-1</guid><pubDate>{{RFC822:-36h}}</pubDate><description>Tekst 1</description></item>
<item><title>Melding 0</title><link>https://example.org/no/0</link><guid isPermaLink="false">post-0</guid><pubDate>{{RFC822:-40h}}</pubDate><description>Tekst 0</description></item>
</channel>
</rss>
