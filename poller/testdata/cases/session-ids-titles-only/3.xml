<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
<channel>
<title>Example feed</title>
<link>https://example.org/</link>
<item><title>Winter storage</title><link>https://example.org/topic;jsessionid=S4?t=4</link></item>
<item><title>New fuel berth</title><link>https://example.org/topic;jsessionid=S4?t=3</link></item>
<item><title>Regatta results</title><link>https://example.org/topic;jsessionid=S4?t=2</link></item>
</channel>
</rss>
