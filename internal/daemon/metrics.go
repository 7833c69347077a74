package daemon

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/lib/version"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store/model"
)

// metrics counts what happens. No label grows with the number of feeds or webhooks.
type metrics struct {
	polls, verdicts, attempts *prometheus.CounterVec
	lag, commits, requests    prometheus.Histogram
}

// outcomes names an attempt by what it made of its delivery.
var outcomes = map[model.Status]string{model.Success: "succeeded", model.Pending: "retried", model.Failed: "failed"}

func newMetrics() *metrics {
	return &metrics{
		polls: counter("polls_total", "Polls, by outcome.", "outcome",
			poller.Changed, poller.Unchanged, poller.Failed, poller.Held),
		verdicts: counter("verdicts_total", "Entries classified, by verdict.", "verdict",
			model.VerdictNew, model.VerdictUpdated, model.VerdictUnchanged, model.VerdictDuplicate, model.VerdictBaseline, model.VerdictOld),
		attempts: counter("attempts_total", "Delivery attempts, by what became of the delivery.", "outcome",
			outcomes[model.Success], outcomes[model.Pending], outcomes[model.Failed]),
		lag:      histogram("schedule_lag_seconds", "How late polls began.", .01, .1, .25, 1, 5, 30, 120, 900),
		commits:  histogram("commit_duration_seconds", "How long commits took, with their fsync.", .001, .0025, .01, .025, .1, .25, 1, 10),
		requests: histogram("attempt_duration_seconds", "How long delivery attempts took.", .01, .05, .25, 1, 2.5, 10, 30),
	}
}

// counter starts each series at zero, so that its first increase shows as one.
func counter[T ~string](name, help, label string, values ...T) *prometheus.CounterVec {
	c := prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: "feedlatch", Name: name, Help: help}, []string{label})
	for _, v := range values {
		c.WithLabelValues(string(v))
	}
	return c
}

func histogram(name, help string, buckets ...float64) prometheus.Histogram {
	return prometheus.NewHistogram(prometheus.HistogramOpts{Namespace: "feedlatch", Name: name, Help: help, Buckets: buckets})
}

func (m *metrics) committed(took time.Duration) { m.commits.Observe(took.Seconds()) }

func (m *metrics) polled(r poller.Result) {
	m.polls.WithLabelValues(string(r.Outcome)).Inc()
	m.lag.Observe(r.Lag.Seconds())
	for kind, n := range r.Verdicts {
		m.verdicts.WithLabelValues(string(kind)).Add(float64(n))
	}
}

func (m *metrics) attempted(r model.Result) {
	m.attempts.WithLabelValues(outcomes[r.Status]).Inc()
	m.requests.Observe(r.Attempt.Duration.Seconds())
}

func (d *Daemon) metricsHandler() http.Handler {
	m, registry := d.metrics, prometheus.NewRegistry()
	registry.MustRegister(m.polls, m.verdicts, m.attempts, m.lag, m.commits, m.requests,
		gauges{d},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// gauges are read from the store at each scrape. They are not described in
// advance, so a reload can add some.
type gauges struct{ *Daemon }

type gaugeFunc func(name, help string, value float64, labels prometheus.Labels)

func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("feedlatch_"+name, help, nil, labels), prometheus.GaugeValue, value)
	}
	g.collectTotals(gauge)
	g.collectFeeds(out)
	g.collectNodes(gauge)
}

func (d *Daemon) collectTotals(gauge gaugeFunc) {
	c, err := d.count()
	var healthy, oldest float64
	if err == nil && d.health() == nil {
		healthy = 1
	}
	if !c.OldestPending.IsZero() {
		oldest = max(time.Since(c.OldestPending).Seconds(), 0)
	}
	gauge("build_info", "The running build.", 1, prometheus.Labels{"version": version.Version(), "commit": version.Commit()})
	gauge("healthy", "1 if the store can write and no loop has stalled.", healthy, nil)
	gauge("feeds", "Feeds of all users.", float64(c.feeds.Total), nil)
	gauge("failing_feeds", "Feeds that are disabled, silent, or whose last poll failed.", float64(c.feeds.Failing), nil)
	gauge("gap_feeds", "Feeds that may have missed posts, unless that is dismissed.", float64(c.feeds.Gaps), nil)
	gauge("webhooks", "Webhooks of all users.", float64(c.webhooks), nil)
	gauge("failing_webhooks", "Webhooks that are disabled, or whose last attempt failed.", float64(c.failingWebhooks), nil)
	gauge("pending_deliveries", "Deliveries that wait in the queues.", float64(c.Pending), nil)
	gauge("oldest_pending_delivery_age_seconds", "How long the oldest pending delivery has waited.", oldest, nil)
	gauge("database_size_bytes", "Size of the database, with its free pages.", float64(c.Size), nil)
}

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
	users, err := d.store.UsersByName("", 0)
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

// collectNodes gives nothing unless the database is shared and can be reached.
func (d *Daemon) collectNodes(gauge gaugeFunc) {
	table := d.store.Leases()
	if table == nil {
		return
	}
	nodes, err := table.Nodes()
	if err != nil {
		return
	}
	gauge("nodes", "Nodes that share the database.", float64(len(nodes)), nil)
	for _, kind := range lease.Kinds {
		owned, free := 0, kind.Slots()
		for _, n := range nodes {
			free -= n.Slots[kind]
			if n.IsSelf {
				owned = n.Slots[kind]
			}
		}
		labels := prometheus.Labels{"kind": string(kind)}
		gauge("owned_slots", "Slots whose lease this node has.", float64(owned), labels)
		gauge("free_slots", "Slots whose work no node does.", float64(free), labels)
	}
}
