<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Winter storage</title><pubDate>{{RFC822:-24h}}</pubDate><description>Yard places are open.</description><enclosure url="https://example.org/4.mp3?sig=4" type="audio/mpeg"/></item>
<item><title>New fuel berth</title><pubDate>{{RFC822:-28h}}</pubDate><description>Diesel from pontoon C.</description><enclosure url="https://example.org/3.mp3?sig=4" type="audio/mpeg"/></item>
<item><title>Regatta results</title><pubDate>{{RFC822:-32h}}</pubDate><description>Petrel took the cup.</description><enclosure url="https://example.org/2.mp3?sig=4" type="audio/mpeg"/></item>
</channel>
</rss>
