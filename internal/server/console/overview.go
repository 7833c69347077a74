package console

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// How much of each list the overview shows.
const (
	overviewWebhooks   = 8
	overviewTroubles   = 5
	overviewDeliveries = 3
)

type overviewPage struct {
	wire.Status
	Chart chart
	Hooks []wire.Webhook
}

func (r *request) overview() error {
	status, statusErr := r.admin.Status(r.caller)
	webhooks, webhooksErr := r.admin.BusyWebhooks(r.caller, overviewWebhooks)
	if err := cmp.Or(statusErr, webhooksErr); err != nil {
		return err
	}
	return r.show("overview", overviewPage{status, drawChart(status.Activity, r.zone()), webhooks})
}

// ReloadRefused is false for all but admin, whose status alone has the server's.
func (p overviewPage) ReloadRefused() bool {
	return p.Server != nil && !p.Server.ReloadRefusedAt.IsZero()
}

// FeedCounts returns what to say below the number of feeds.
func (p overviewPage) FeedCounts() []state {
	return counted(
		tally{bad, wire.Total{Count: p.Feeds.Failing}, "failing"},
		tally{warn, p.Totals.HeldFeeds, "throttled"},
		tally{warn, wire.Total{Count: p.Gaps}, "with a gap"},
		tally{idle, wire.Total{Count: p.Feeds.Paused}, "paused"},
	)
}

// WebhookCounts is the same for webhooks.
func (p overviewPage) WebhookCounts() []state {
	tallies := []tally{{bad, wire.Total{Count: p.Webhooks.Failing}, "failing"}}
	for _, behind := range p.Totals.Behind {
		tallies = append(tallies, tally{warn, behind.Total, string(behind.Health)})
	}
	return counted(append(tallies,
		tally{warn, p.Totals.TestFailedWebhooks, "failed a test"},
		tally{warn, p.Totals.WarnedWebhooks, "with a warning"},
		tally{idle, wire.Total{Count: p.Webhooks.Paused}, "paused"},
	)...)
}

type tally struct {
	tone  tone
	total wire.Total
	kind  string
}

// counted words the tallies that are not zero.
func counted(tallies ...tally) (words []state) {
	for _, t := range tallies {
		if t.total.Count > 0 {
			words = append(words, state{t.tone, t.total.String() + " " + t.kind})
		}
	}
	return words
}

// A trouble is the start of one list of what needs attention, and the way to the rest.
type trouble[T any] struct {
	Shown      []T
	Rest, Path string // Rest is empty if all are shown
}

func troubleOf[T any](list []T, room int, total wire.Total, kind, path string) trouble[T] {
	t := trouble[T]{Shown: first(list, room), Path: path}
	if rest := total.Rest(len(t.Shown)); rest != "" {
		t.Rest = capital(rest) + " " + kind
	}
	return t
}

// WebhookTroubles returns the lists of webhooks that need attention for their state.
func (p overviewPage) WebhookTroubles() []trouble[wire.Webhook] {
	return []trouble[wire.Webhook]{
		troubleOf(p.FailingWebhooks, overviewTroubles, wire.Total{Count: p.Webhooks.Failing}, "failing", "webhooks"),
		troubleOf(p.DelayedWebhooks, overviewTroubles, p.Totals.DelayedWebhooks, "behind", "webhooks"),
		troubleOf(p.TestFailedWebhooks, overviewTroubles, p.Totals.TestFailedWebhooks, "whose test failed", "webhooks"),
	}
}

// FeedTroubles is the same for feeds.
func (p overviewPage) FeedTroubles() []trouble[wire.Feed] {
	return []trouble[wire.Feed]{
		troubleOf(p.FailingFeeds, overviewTroubles, wire.Total{Count: p.Feeds.Failing}, "failing", "feeds?failing=true"),
		troubleOf(p.HeldFeeds, overviewTroubles, p.Totals.HeldFeeds, "throttled", "feeds"),
	}
}

// Warned returns the webhooks that have warnings.
func (p overviewPage) Warned() trouble[wire.Webhook] {
	return troubleOf(p.WarnedWebhooks, overviewTroubles, p.Totals.WarnedWebhooks, "with a warning", "webhooks")
}

// WithGap returns the feeds that may have missed posts.
func (p overviewPage) WithGap() trouble[wire.Feed] {
	return troubleOf(p.GapFeeds, overviewTroubles, wire.Total{Count: p.Gaps}, "with a gap", "feeds?gap=true")
}

// Failures returns the failed deliveries that are not dismissed.
func (p overviewPage) Failures() trouble[wire.Delivery] {
	total := wire.Total{Count: int(p.Deliveries.Undismissed())}
	return troubleOf(p.FailedDeliveries, overviewDeliveries, total, "failed", "deliveries?status=failed&undismissed=true")
}

func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }

func withQuery(path string, query url.Values) string {
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

func feedPath(id int64) string { return fmt.Sprint("feeds/", id) }

func webhookPath(id int64) string { return fmt.Sprint("webhooks/", id) }
