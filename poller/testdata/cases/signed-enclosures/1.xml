<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Regatta results</title><pubDate>{{RFC822:-32h}}</pubDate><description>Petrel took the cup.</description><enclosure url="https://example.org/2.mp3?sig=2" type="audio/mpeg"/></item>
<item><title>Dredging starts</title><pubDate>{{RFC822:-36h}}</pubDate><description>The east channel closes.</description><enclosure url="https://example.org/1.mp3?sig=2" type="audio/mpeg"/></item>
<item><title>Mooring fees</title><pubDate>{{RFC822:-40h}}</pubDate><description>Rates rise by two percent.</description><enclosure url="https://example.org/0.mp3?sig=2" type="audio/mpeg"/></item>
</channel>
</rss>
