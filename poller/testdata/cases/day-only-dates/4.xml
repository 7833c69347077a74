<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Ferry times</title><link>https://example.org/ferry-times</link><guid isPermaLink="false">post-5</guid><pubDate>{{RFC822:-1d}}</pubDate><description>See the notice board.</description></item>
<item><title>Winter storage</title><link>https://example.org/winter-storage</link><guid isPermaLink="false">post-4</guid><pubDate>{{RFC822:-1d}}</pubDate><description>See the notice board.</description></item>
<item><title>New fuel berth</title><link>https://example.org/new-fuel-berth</link><guid isPermaLink="false">post-3</guid><pubDate>{{RFC822:-1d}}</pubDate><description>See the notice board.</description></item>
</channel>
</rss>
