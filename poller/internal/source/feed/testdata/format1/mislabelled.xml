<?xml version="1.0" encoding="ISO-8859-1"?>
<rss version="2.0"><channel>
<item><title>Café opens</title></item>
<item><description>Fête on the quay</description></item>
<!-- NEW -->
</channel></rss>
