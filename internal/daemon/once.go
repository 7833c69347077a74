package daemon

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Round is what [Daemon.Once] did. It is the JSON output of `feedlatch once`.
type Round struct {
	Feeds          int   `json:"feeds"`
	FailedFeeds    int   `json:"failedFeeds"`
	NewEntries     int   `json:"newEntries"`
	Delivered      int   `json:"delivered"`
	FailedAttempts int   `json:"failedAttempts"`
	Pending        int64 `json:"pending"`
	Gaps           int   `json:"gaps"` // feeds that may have missed posts
	Lost           int   `json:"lost"` // deliveries that failed without an attempt, as by expiring

	// FailingFor is how long the oldest of the round's failures has lasted.
	FailingFor time.Duration `json:"-"`
}

// forGood is the FailingFor of a failure that no later round will mend.
const forGood = time.Duration(math.MaxInt64)

// Once polls every active feed now, and then delivers what is due.
func (d *Daemon) Once(ctx context.Context) (r Round, err error) {
	var ids []int64
	oldErrors := map[int64]string{}
	if err := d.store.EachFeed(func(f model.FeedInfo) {
		if f.Active() {
			ids = append(ids, f.ID)
			oldErrors[f.ID] = f.Status.Error
		}
	}); err != nil {
		return r, err
	}
	if err := d.poller.Poll(ctx, poller.Request{FeedIDs: ids}, func(p poller.Result) {
		if errors.Is(p.Err, model.ErrNotFound) { // It was removed meanwhile.
			return
		}
		r.Feeds++
		r.NewEntries += p.Verdicts[model.VerdictNew]
		if p.Gap {
			r.Gaps++
		}
		if p.Outcome == poller.Failed || p.Overdue {
			r.FailedFeeds++
			f, err := d.store.Feed(p.FeedID)
			if err != nil {
				r.FailingFor = forGood
				return
			}
			d.logRepeatedFailure(f, oldErrors[f.ID])
			r.FailingFor = max(r.FailingFor, pollFailingFor(f))
		}
	}); err != nil {
		return r, err
	}
	var mu sync.Mutex
	options := d.notifierOptions(d.current)
	options.OnAttempt = func(result model.Result) {
		if result.Status != model.Success {
			mu.Lock()
			defer mu.Unlock()
			r.FailingFor = max(r.FailingFor, d.deliveryFailingFor(result))
		}
	}
	if err := d.notifier.Configure(options); err != nil {
		return r, err
	}
	sent, err := d.notifier.Drain(ctx)
	if err != nil {
		return r, err
	}
	stats, err := d.store.Stats()
	r.Delivered, r.FailedAttempts, r.Pending = sent.Succeeded, sent.Failed, stats.Pending
	r.Lost = sent.Lost
	return r, err
}

// logRepeatedFailure logs an error that is the same as the feed's last, which the
// poller does not. Each round has a log of its own, which must say why it failed.
func (d *Daemon) logRepeatedFailure(f model.FeedInfo, oldError string) {
	if oldError != "" && f.Status.Error == oldError {
		d.log.Warn("poll failed again", "feed", f.Name, "failures", f.Status.Failures, "error", oldError)
	}
}

func pollFailingFor(f model.FeedInfo) time.Duration {
	if f.Disabled != "" || f.Status.Error == "" { // There is no error if the poll could not be saved.
		return forGood
	}
	return time.Since(f.Status.FailingSince)
}

func (d *Daemon) deliveryFailingFor(result model.Result) time.Duration {
	job, log, err := d.store.Delivery(result.ID)
	if err != nil || result.Status == model.Failed || result.Disable != "" {
		return forGood
	}
	// It may have waited for a digest before its first attempt, or been retried since.
	for _, attempt := range log {
		if !attempt.At.Before(job.QueuedAt) {
			return time.Since(attempt.At)
		}
	}
	return 0
}
