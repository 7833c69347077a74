package poller

import (
	"fmt"
	"net/http"
	"runtime"
	"testing"

	"github.com/feedlatch/feedlatch/internal/lease"
)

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
	check(b, r.Poll(b.Context(), Request{FeedIDs: ids}, nil))
	return r, ids
}

// BenchmarkNotModified is a 304 from queue to agenda, without net/http's transport.
func BenchmarkNotModified(b *testing.B) {
	r, ids := polledFeeds(b, 1000)
	r.settings.Load().client.Network = unguarded{notModified{}}
	c := &call{ctx: b.Context(), results: make(chan Result, 1)}
	check(b, r.startSlot(&lease.Lease{Context: b.Context()}))
	for i := 0; b.Loop(); i++ {
		r.mu.Lock()
		id := ids[i%len(ids)]
		r.submit([]*job{{call: c, feedID: id}}, false)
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
		check(b, p.startSlot(&lease.Lease{Context: b.Context()}))
	}
	b.ReportMetric((heap()-before)/feeds, "B/feed")
	runtime.KeepAlive(p)
}
