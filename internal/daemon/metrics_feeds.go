package daemon

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/feedlatch/feedlatch/store/model"
)

var (
	feedLabels = []string{"user", "feed"}

	lastSuccess = prometheus.NewDesc("feedlatch_feed_last_success_timestamp_seconds",
		"When a poll of the feed last worked, or 0.", feedLabels, nil)
	lastNewEntry = prometheus.NewDesc("feedlatch_feed_last_new_entry_timestamp_seconds",
		"When the feed last had a new entry or took its baseline, or 0.", feedLabels, nil)
)

// collectFeeds reads every feed, if metrics.per_feed asks for that. Those that
// were stopped on purpose are left out, so that they raise no alert.
func (d *Daemon) collectFeeds(out chan<- prometheus.Metric) {
	if !d.perFeedMetrics.Load() {
		return
	}
	users, err := d.store.Users()
	names := map[int64]string{}
	for _, u := range users {
		names[u.ID] = u.Name
	}
	if err == nil {
		err = d.store.EachFeed(func(f model.FeedInfo) {
			user, known := names[f.UserID]
			if !known || f.Paused || f.Suspended || !f.RetiredAt.IsZero() {
				return
			}
			s := f.Status
			worked := s.LastPollAt
			if s.Error != "" {
				worked = s.WorkedAt
			}
			out <- prometheus.MustNewConstMetric(lastSuccess, prometheus.GaugeValue, seconds(worked), user, f.Name)
			out <- prometheus.MustNewConstMetric(lastNewEntry, prometheus.GaugeValue, max(seconds(s.LastNewAt), seconds(s.BaselineAt)), user, f.Name)
		})
	}
	if err != nil {
		d.log.Warn("the metrics for each feed are incomplete", "error", err)
	}
}

func seconds(t time.Time) float64 { return float64(max(t.Unix(), 0)) }

// An unchecked collector describes nothing in advance, so a reload can turn it on.
type unchecked func(chan<- prometheus.Metric)

func (unchecked) Describe(chan<- *prometheus.Desc)       {}
func (u unchecked) Collect(out chan<- prometheus.Metric) { u(out) }
