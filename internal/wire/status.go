package wire

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// Status is the reply of GET /v1/status. But for Server, it is about the
// caller's own feeds and webhooks.
type Status struct {
	Version   string     `json:"version"`
	Running   bool       `json:"running"` // false if no daemon runs on the database, so that nothing is polled or sent
	StartedAt Time       `json:"startedAt"`
	Healthy   bool       `json:"healthy"` // as /healthz says
	Problem   NullString `json:"problem"` // why not
	User      string     `json:"user"`

	Feeds      Counts         `json:"feeds"`
	Gaps       int            `json:"gaps"` // feeds with a gap that is not dismissed
	Webhooks   Counts         `json:"webhooks"`
	Deliveries DeliveryCounts `json:"deliveries"`
	Activity   []Hour         `json:"activity"` // the last 24, oldest first

	// What needs attention: at most ten of each.
	FailingFeeds       []Feed     `json:"failingFeeds"`
	GapFeeds           []Feed     `json:"gapFeeds"`  // that may have missed posts
	HeldFeeds          []Feed     `json:"heldFeeds"` // throttled by their site; of the first 1,000 by name
	FailingWebhooks    []Webhook  `json:"failingWebhooks"`
	DelayedWebhooks    []Webhook  `json:"delayedWebhooks"`    // that are behind: retrying, throttled, delayed, or paused or retired with a queue
	WarnedWebhooks     []Webhook  `json:"warnedWebhooks"`     // with a setting that does not do what it seems to, such as a tag that no feed has
	TestFailedWebhooks []Webhook  `json:"testFailedWebhooks"` // whose last attempt was a test that failed
	FailedDeliveries   []Delivery `json:"failedDeliveries"`
	Totals             Totals     `json:"totals"`

	Quota  *Quota  `json:"quota"` // null for admin
	Usage  Usage   `json:"usage"`
	Server *Server `json:"server"` // null for other users
}

// NeedsAttention reports whether any list of s has something to name.
func (s Status) NeedsAttention() bool {
	t := s.Totals
	feeds := s.Feeds.Failing + s.Gaps + t.HeldFeeds.Count
	webhooks := s.Webhooks.Failing + t.DelayedWebhooks.Count + t.WarnedWebhooks.Count + t.TestFailedWebhooks.Count
	return feeds+webhooks > 0 || s.Deliveries.Undismissed() > 0
}

// Totals say how long those lists of a [Status] would be for which it has no other count.
type Totals struct {
	HeldFeeds          Total `json:"heldFeeds"`
	DelayedWebhooks    Total `json:"delayedWebhooks"`
	WarnedWebhooks     Total `json:"warnedWebhooks"`
	TestFailedWebhooks Total `json:"testFailedWebhooks"`

	Behind []HealthTotal `json:"behind"` // those of DelayedWebhooks that are not stopped, by their health
}

// A HealthTotal counts the webhooks that have one health.
type HealthTotal struct {
	Health Health `json:"health"`
	Total
}

// ArePartial reports whether a status may have missed something.
func (t Totals) ArePartial() bool {
	return t.HeldFeeds.AtLeast || t.DelayedWebhooks.AtLeast || t.WarnedWebhooks.AtLeast || t.TestFailedWebhooks.AtLeast
}

// A Total counts what a status has found.
type Total struct {
	Count   int  `json:"count"`
	AtLeast bool `json:"atLeast"` // there were too many to look at, so there may be more
}

// Rest words what a list of the first n leaves out, or returns "" if that is known to be nothing.
func (t Total) Rest(n int) string {
	switch rest := (Total{t.Count - n, t.AtLeast}); {
	case rest.Count > 0:
		return "and " + rest.String() + " more"
	case t.AtLeast && n > 0:
		return "and perhaps more"
	}
	return ""
}

func (t Total) String() string {
	if t.AtLeast {
		return "at least " + humanize.Comma(int64(t.Count))
	}
	return humanize.Comma(int64(t.Count))
}

// Counts counts feeds or webhooks.
type Counts struct {
	Total   int `json:"total"`
	Failing int `json:"failing"`
	Paused  int `json:"paused"`
}

// An Hour counts the attempts of one hour by their outcome.
type Hour struct {
	Start     Time  `json:"start"`
	Succeeded int64 `json:"succeeded"`
	Retried   int64 `json:"retried"`
	Failed    int64 `json:"failed"`
}

// A Quota limits each user other than admin.
type Quota struct {
	MaxFeeds          int      `json:"maxFeeds"`
	MaxWebhooks       int      `json:"maxWebhooks"`
	MinSchedule       Duration `json:"minSchedule"`
	RequestsPerMinute int      `json:"requestsPerMinute"` // polls, previews, tests, retries and the edits that cause one
	MaxStorage        Size     `json:"maxStorage"`
}

// Server is the state of the whole daemon, over all users.
type Server struct {
	ConfigFile      NullString `json:"configFile"`
	Users           int        `json:"users"`
	Feeds           int        `json:"feeds"`
	Pending         int64      `json:"pending"`
	OldestPendingAt Time       `json:"oldestPendingAt"`
	DatabaseBytes   int64      `json:"databaseBytes"`
	Nodes           []Node     `json:"nodes"` // empty unless the database is PostgreSQL

	ReloadRefusedAt Time `json:"reloadRefusedAt"` // null unless the last reload of the daemon that answers was refused
}

// Healthy is the reply of GET /healthz while all is well.
type Healthy struct {
	Status string `json:"status"` // "ok"
}

// A ReloadResult is the reply of POST /v1/reload.
type ReloadResult struct {
	Changes      []Change `json:"changes"`
	Settings     []string `json:"settings"`     // the keys whose new values are in force
	NeedsRestart []string `json:"needsRestart"` // the keys whose new values wait for a restart
	Warnings     []string `json:"warnings"`
}

// A Change is what a reload did to one feed or webhook.
type Change struct {
	Kind   string `json:"kind"` // feed or webhook
	Name   string `json:"name"`
	Action string `json:"action"` // added, changed, restored or retired
}

// A Node is one of the processes that share a PostgreSQL database.
type Node struct {
	Name      string `json:"name"` // its host and process id
	Version   string `json:"version"`
	Self      bool   `json:"self"` // it gave this reply
	StartedAt Time   `json:"startedAt"`
	RenewedAt Time   `json:"renewedAt"` // when it last renewed its leases

	Sites   int  `json:"sites"` // how many of the 256 slots of sites it polls
	Lanes   int  `json:"lanes"` // how many of the 256 slots of webhooks it sends to
	FanOut  bool `json:"fanOut"`
	Pruning bool `json:"pruning"`
}

// Work says in words what the node has.
func (n Node) Work() string {
	percent := func(slots int) int { return (slots*100 + 128) / 256 }
	work := fmt.Sprintf("%d%% of sites, %d%% of webhooks", percent(n.Sites), percent(n.Lanes))
	if n.FanOut {
		work += ", fan-out"
	}
	if n.Pruning {
		work += ", pruning"
	}
	return work
}
