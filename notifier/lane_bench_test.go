package notifier

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// BenchmarkBacklog sends a queue to one webhook with fsync on, and reports the
// rate as a share of that of a loop that posts the same body and keeps nothing.
func BenchmarkBacklog(b *testing.B) {
	for _, concurrency := range []int{1, 8} {
		b.Run(fmt.Sprint(concurrency), func(b *testing.B) {
			server := serveLoopback(b, func(_ http.ResponseWriter, req *http.Request) { _, _ = io.Copy(io.Discard, req.Body) })
			r := newRig(b, Options{Logger: slog.New(slog.NewTextHandler(io.Discard, nil))})
			id := r.addWebhook(model.Webhook{URL: server.URL, AllowPrivate: true, Concurrency: concurrency})
			for left := b.N; left > 0; left -= 1000 {
				r.publish(min(left, 1000))
			}
			r.must(r.FanOut(b.Context()))
			job, _ := r.delivery(id, r.newest)
			sample, err := Render(r.webhook(id).Webhook, job)
			r.must(err)
			floor := plainPosts(b, sample, concurrency)

			var commits atomic.Int64
			r.mu.Lock()
			r.onCommit = func() { commits.Add(1) }
			r.mu.Unlock()
			b.ReportAllocs()
			b.ResetTimer()
			r.drain(Summary{Succeeded: b.N})
			b.ReportMetric(float64(floor)/float64(b.Elapsed()), "of-plain-rate")
			b.ReportMetric(float64(commits.Load())/float64(b.N), "commits/op")
		})
	}
}

func plainPosts(b *testing.B, sample format.Request, concurrency int) time.Duration {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: concurrency}}
	defer client.CloseIdleConnections()
	began := time.Now()
	var senders sync.WaitGroup
	for range concurrency {
		senders.Go(func() {
			for range b.N / concurrency {
				resp, err := client.Post(sample.URL, "application/json", bytes.NewReader(sample.Body))
				if err != nil {
					b.Error(err)
					return
				}
				resp.Body.Close()
			}
		})
	}
	senders.Wait()
	return time.Since(began)
}
