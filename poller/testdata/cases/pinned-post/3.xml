<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Buoy moved</title><link>https://example.org/buoy-moved</link><guid isPermaLink="false">post-6</guid><pubDate>{{RFC822:-16h}}</pubDate><description>It now marks the spit.</description></item>
<item><title>Ferry times</title><link>https://example.org/ferry-times</link><guid isPermaLink="false">post-5</guid><pubDate>{{RFC822:-20h}}</pubDate><description>Sailings are hourly.</description></item>
<item><title>Winter storage</title><link>https://example.org/winter-storage</link><guid isPermaLink="false">post-4</guid><pubDate>{{RFC822:-24h}}</pubDate><description>Yard places are open.</description></item>
</channel>
</rss>
