<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>New fuel berth</title><pubDate>{{RFC822:-28h}}</pubDate><description>Diesel from pontoon C.</description><enclosure url="https://example.org/3.mp3?sig=3" type="audio/mpeg"/></item>
<item><title>Regatta results</title><pubDate>{{RFC822:-32h}}</pubDate><description>Petrel took the cup.</description><enclosure url="https://example.org/2.mp3?sig=3" type="audio/mpeg"/></item>
<item><title>Dredging starts</title><pubDate>{{RFC822:-36h}}</pubDate><description>The east channel closes.</description><enclosure url="https://example.org/1.mp3?sig=3" type="audio/mpeg"/></item>
</channel>
</rss>
