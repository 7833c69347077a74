<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Winter storage</title><link>https://example.org/winter-storage</link><guid isPermaLink="false">4-4</guid><pubDate>{{RFC822:-24h}}</pubDate><description>Yard places are open. Advert 4</description></item>
<item><title>New fuel berth</title><link>https://example.org/new-fuel-berth</link><guid isPermaLink="false">4-3</guid><pubDate>{{RFC822:-28h}}</pubDate><description>Diesel from pontoon C. Advert 4</description></item>
<item><title>Regatta results</title><link>https://example.org/regatta-results</link><guid isPermaLink="false">4-2</guid><pubDate>{{RFC822:-32h}}</pubDate><description>Petrel took the cup. Advert 4</description></item>
</channel>
</rss>
