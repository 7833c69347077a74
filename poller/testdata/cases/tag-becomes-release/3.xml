<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<title>Example feed</title>
<entry><id>tag:example.org,2008:Repository/7/v1.3</id><updated>{{RFC3339:-1h}}</updated><link rel="alternate" type="text/html" href="https://example.org/releases/tag/v1.3"/><title>Spring release</title><content type="html">No content.</content></entry>
<entry><id>tag:example.org,2008:Repository/7/v1.2</id><updated>{{RFC3339:-32h}}</updated><link rel="alternate" type="text/html" href="https://example.org/releases/tag/v1.2"/><title>v1.2</title><content type="html">No content.</content></entry>
<entry><id>tag:example.org,2008:Repository/7/v1.1</id><updated>{{RFC3339:-36h}}</updated><link rel="alternate" type="text/html" href="https://example.org/releases/tag/v1.1"/><title>v1.1</title><content type="html">No content.</content></entry>
</feed>
