<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>New fuel berth</title><link>https://example.org/topic;jsessionid=S3?t=3</link></item>
<item><title>Regatta results</title><link>https://example.org/topic;jsessionid=S3?t=2</link></item>
<item><title>Dredging starts</title><link>https://example.org/topic;jsessionid=S3?t=1</link></item>
</channel>
</rss>
