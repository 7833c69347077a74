package main

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// episodes make a document of about 45 MB.
const episodes = 9000

// podcast measures the memory that a very large feed takes when it gains an episode.
func (b *bench) podcast(ctx context.Context) ([]row, error) {
	var newest, size atomic.Int64
	newest.Store(int64(b.size(episodes)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Compressed as it is sent, so that its length is not known ahead.
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Type", "application/rss+xml; charset=utf-8")
		compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		defer compressed.Close()
		size.Store(int64(writePodcast(compressed, "http://"+r.Host, int(newest.Load()))))
	}))
	defer server.Close()
	f, err := newFarm(1, 0)
	if err != nil {
		return nil, err
	}
	f.origins = []string{server.URL}
	r, err := b.rigFor(ctx, f, oneWebhook)
	if err != nil {
		return nil, err
	}
	defer r.close()
	first, err := r.memory("VmHWM")
	if err != nil {
		return nil, err
	}
	if err := r.restart(ctx, onDemand); err != nil { // to leave the first poll's heap behind
		return nil, err
	}
	peak := sync.OnceValue(r.watchMemory())
	defer peak()
	for range b.rounds {
		r.expect(0, []post{{0, int(newest.Add(1))}})
		if err := r.pollAll(ctx); err != nil {
			return nil, err
		}
		if err := r.delivered(ctx, 0); err != nil {
			return nil, err
		}
	}
	name := "Podcast of " + (megabytes(size.Load()) / 1e6).String() + ": "
	return []row{
		atMost(name+"new episode, peak anonymous memory", peak(), 150),
		plain(name+"first poll, peak resident memory", first),
	}, nil
}

// writePodcast lists every episode up to the newest, and returns the bytes written.
func writePodcast(w io.Writer, origin string, newest int) (size int) {
	write := func(format string, args ...any) {
		n, _ := fmt.Fprintf(w, format, args...) // The reader's loss fails its poll.
		size += n
	}
	write(`<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd" xmlns:content="http://purl.org/rss/1.0/modules/content/">
<channel><title>Podcast</title><link>%s/</link><lastBuildDate>%s</lastBuildDate>
`, origin, time.Now().Format(time.RFC1123Z))
	for n := newest; n > 0; n-- {
		at := n * 7 % (len(passages) - 15)
		write(`<item>
<title>%[1]s0.%[3]d: %[4]s</title>
<link>%[2]s/episodes/%[3]d</link>
<guid isPermaLink="false">episode-%[3]d</guid>
<pubDate>%[5]s</pubDate>
<enclosure url="%[2]s/audio/%[3]d.mp3" length="48000000" type="audio/mpeg"/>
<itunes:duration>50:00</itunes:duration>
<description>%[6]s</description>
<content:encoded><![CDATA[<p>%[7]s</p>]]></content:encoded>
</item>
`, titlePrefix, origin, n, headlines[n%len(headlines)], firstPublished.Add(time.Duration(n)*time.Second).Format(time.RFC1123Z),
			strings.Join(passages[at:at+6], ". "), strings.Join(passages[at:at+10], "</p><p>"))
	}
	write("</channel></rss>\n")
	return size
}
