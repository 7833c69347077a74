package daemon

import (
	"context"

	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store"
)

// A Round is what [Daemon.Once] did. It is the JSON output of `feedlatch once`.
type Round struct {
	Feeds          int   `json:"feeds"`
	FailedFeeds    int   `json:"failedFeeds"`
	NewEntries     int   `json:"newEntries"`
	Delivered      int   `json:"delivered"`
	FailedAttempts int   `json:"failedAttempts"`
	Pending        int64 `json:"pending"`
}

// Once polls every active feed now, and then delivers what is due.
func (d *Daemon) Once(ctx context.Context) (r Round, err error) {
	var ids []int64
	if err := d.store.EachFeed(func(f store.FeedInfo) {
		if f.Active() {
			ids = append(ids, f.ID)
		}
	}); err != nil {
		return r, err
	}
	if err := d.poller.Poll(ctx, ids, func(p poller.Result) {
		r.Feeds++
		r.NewEntries += p.Verdicts[store.VerdictNew]
		if p.Outcome == poller.Failed {
			r.FailedFeeds++
		}
	}); err != nil {
		return r, err
	}
	sent, err := d.notifier.Drain(ctx)
	if err != nil {
		return r, err
	}
	stats, err := d.store.Stats()
	r.Delivered, r.FailedAttempts, r.Pending = sent.Succeeded, sent.Failed, stats.Pending
	return r, err
}
