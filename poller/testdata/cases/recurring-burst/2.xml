<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Build passed</title><link>https://example.org/builds/6</link><guid isPermaLink="false">build-6</guid><pubDate>{{RFC822:-16h}}</pubDate><description>All checks are green.</description></item>
<item><title>Build passed</title><link>https://example.org/builds/5</link><guid isPermaLink="false">build-5</guid><pubDate>{{RFC822:-20h}}</pubDate><description>All checks are green.</description></item>
<item><title>Build passed</title><link>https://example.org/builds/4</link><guid isPermaLink="false">build-4</guid><pubDate>{{RFC822:-24h}}</pubDate><description>All checks are green.</description></item>
<item><title>Build passed</title><link>https://example.org/builds/3</link><guid isPermaLink="false">build-3</guid><pubDate>{{RFC822:-28h}}</pubDate><description>All checks are green.</description></item>
</channel>
</rss>
