<rss version="2.0"><channel><title>Harbour notices</title>
<item><link>www.example.org/a</link></item>
<item><link><![CDATA[https://example.org/a?b=1&amp;c=2]]></link></item>
<item><link>/100%-off</link></item>
<item><description>&lt;![CDATA[The weir gates are open.]]&gt;</description></item>
<item><enclosure xml:base="https://cdn.example.org/" url="1.mp3"/></item>
<item><title>Tides</title><guid>t1</guid><pubDate>Wed, 02 Sep 2026 15:00:00 JST</pubDate></item>
<item><title>Orario</title><pubDate>lun, 04 dic 2023 09:00:00 +0100</pubDate></item>
<!-- NEW -->
</channel></rss>
