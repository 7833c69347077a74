<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Build passed</title><link>https://example.org/builds/3</link><guid isPermaLink="false">build-3</guid><pubDate>{{RFC822:-28h}}</pubDate><description>All checks are green.</description></item>
<item><title>Build passed</title><link>https://example.org/builds/2</link><guid isPermaLink="false">build-2</guid><pubDate>{{RFC822:-32h}}</pubDate><description>All checks are green.</description></item>
<item><title>Build passed</title><link>https://example.org/builds/1</link><guid isPermaLink="false">build-1</guid><pubDate>{{RFC822:-36h}}</pubDate><description>All checks are green.</description></item>
<item><title>Build passed</title><link>https://example.org/builds/0</link><guid isPermaLink="false">build-0</guid><pubDate>{{RFC822:-40h}}</pubDate><description>All checks are green.</description></item>
</channel>
</rss>
