package poller

import (
	"bytes"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mmcdole/gofeed"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/store"
)

// window returns a feed of about 22 KB, with the 20 entries that end at newest.
func window(newest int) []byte {
	var items strings.Builder
	for n := newest; n > newest-20; n-- {
		fmt.Fprintf(&items, `<item><title>Post %[1]d</title><link>https://example.org/%[1]d</link><guid>post-%[1]d</guid>`+
			`<pubDate>%[2]s</pubDate><description><![CDATA[%[3]s %[1]d]]></description></item>`,
			n, time.Unix(epoch+int64(n), 0).UTC().Format(time.RFC1123Z),
			strings.Repeat(`<p>The harbour is open at high tide, and <a href="/tides">the tables</a> say when.</p>`, 11))
	}
	return []byte(channel(items.String()))
}

func BenchmarkGofeed(b *testing.B) {
	data := window(20)
	for b.Loop() {
		_, err := gofeed.NewParser().Parse(bytes.NewReader(data))
		check(b, err)
	}
}

// BenchmarkDigest is all between the body and the commit, for one new entry of 20.
func BenchmarkDigest(b *testing.B) {
	for _, remembered := range []int{0, 20, maxDeparted} {
		b.Run(fmt.Sprint("remembered=", remembered), func(b *testing.B) {
			digest := func(stored, data []byte) []byte {
				m, err := unpackMemory(stored)
				check(b, err)
				doc, err := parse(data, "", testBase, m)
				check(b, err)
				(&report{feed: &store.Feed{}}).record(doc, classify(m, doc.entries, policy{}, epoch), false)
				return m.pack()
			}
			var stored []byte
			for n := 20; n <= remembered; n += 20 {
				stored = digest(stored, window(n))
			}
			for data := window(remembered + 1); b.Loop(); {
				digest(stored, data)
			}
		})
	}
}

func BenchmarkClassifySharedKeys(b *testing.B) {
	for _, n := range []int{500, 5000, maxEntries} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			before, after := sharing(linkKey|guidKey, 0, n), sharing(linkKey|guidKey, n/2, n)
			for b.Loop() {
				m := &memory{}
				classify(m, before, policy{}, epoch)
				classify(m, after, policy{}, epoch)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/entry")
		})
	}
}

type notModified struct{}

func (notModified) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusNotModified, Body: http.NoBody}, nil
}

func polledFeeds(b *testing.B, n int) (*rig, []int64) {
	r := newRig(b, Options{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("ETag", `"5f3c-1a2b3c4d"`)
		w.Header().Set("Last-Modified", "Mon, 02 Mar 2026 08:00:00 GMT")
		fmt.Fprint(w, rssOf("a"))
	})
	ids := r.addMany(n, "https://site%d.test/blog/feed.xml", "")
	check(b, r.Poll(b.Context(), ids, nil))
	return r, ids
}

// BenchmarkNotModified is a 304 from queue to agenda, without net/http's transport.
func BenchmarkNotModified(b *testing.B) {
	r, ids := polledFeeds(b, 1000)
	r.settings.Load().transport = func(netguard.Permit) http.RoundTripper { return notModified{} }
	c := &caller{ctx: b.Context(), work: r.poll, results: make(chan Result, 1)}
	r.setRunner(c)
	for i := 0; b.Loop(); i++ {
		r.mu.Lock()
		r.enqueue(&job{feed: r.feeds[ids[i%len(ids)]], caller: c}, false)
		r.mu.Unlock()
		if result := <-c.results; result.Outcome != Unchanged {
			b.Fatal(result)
		}
	}
}

// BenchmarkLoad reports the memory of a feed that has a site to itself.
func BenchmarkLoad(b *testing.B) {
	const feeds = 10_000
	r, _ := polledFeeds(b, feeds)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // and what the pools held
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	var p *Poller
	before := heap()
	for b.Loop() {
		p, _ = New(r.store, r.options)
		check(b, p.load())
		p.setRunner(&caller{})
	}
	b.ReportMetric((heap()-before)/feeds, "B/feed")
	runtime.KeepAlive(p)
}
