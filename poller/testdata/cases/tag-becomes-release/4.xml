<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<title>Example feed</title>
<entry><id>tag:example.org,2008:Repository/7/v1.6</id><updated>{{RFC3339:-16h}}</updated><link rel="alternate" type="text/html" href="https://example.org/releases/tag/v1.6"/><title>v1.6</title><content type="html">No content.</content></entry>
<entry><id>tag:example.org,2008:Repository/7/v1.5</id><updated>{{RFC3339:-20h}}</updated><link rel="alternate" type="text/html" href="https://example.org/releases/tag/v1.5"/><title>v1.5</title><content type="html">No content.</content></entry>
<entry><id>tag:example.org,2008:Repository/7/v1.4</id><updated>{{RFC3339:-24h}}</updated><link rel="alternate" type="text/html" href="https://example.org/releases/tag/v1.4"/><title>v1.4</title><content type="html">No content.</content></entry>
<entry><id>tag:example.org,2008:Repository/7/v1.3</id><updated>{{RFC3339:-28h}}</updated><link rel="alternate" type="text/html" href="https://example.org/releases/tag/v1.3"/><title>v1.3</title><content type="html">No content.</content></entry>
</feed>
