<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Mooring fees</title><link>https://example.org/mooring-fees</link><guid isPermaLink="false">post-0</guid><pubDate>{{RFC822:-90d}}</pubDate><description>Rates rise by two percent.</description></item>
<item><title>Ferry times</title><link>https://example.org/ferry-times</link><guid isPermaLink="false">post-5</guid><pubDate>{{RFC822:-20h}}</pubDate><description>Sailings are hourly.</description></item>
<item><title>Winter storage</title><link>https://example.org/winter-storage</link><guid isPermaLink="false">post-4</guid><pubDate>{{RFC822:-24h}}</pubDate><description>Yard places are open.</description></item>
<item><title>New fuel berth</title><link>https://example.org/new-fuel-berth</link><guid isPermaLink="false">post-3</guid><pubDate>{{RFC822:-28h}}</pubDate><description>Diesel from pontoon C.</description></item>
</channel>
</rss>
