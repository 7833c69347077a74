package admin

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestAllowanceReturnsWithTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l allowances
		if wait := l.take("ann", 6, 1000); wait != 0 {
			t.Fatalf("more than a minute's worth must pass on a full allowance; told to wait %v", wait)
		}
		for range 3 {
			if wait := l.take("ann", 6, 1).Round(time.Second); wait != 10*time.Second {
				t.Fatalf("told to wait %v; a refusal must spend nothing", wait)
			}
		}
		if l.take("bob", 6, 1) != 0 {
			t.Error("one user spent another's allowance")
		}
		time.Sleep(11 * time.Second)
		if l.take("ann", 6, 1) != 0 || l.take("ann", 6, 1) == 0 {
			t.Error("want exactly one request after 11 seconds")
		}
	})
}

func TestNodesShareAUsersAllowances(t *testing.T) {
	long.Only(t)
	t.Cleanup(pgtest.Stop)
	url := pgtest.URL(t)
	node := func() *Admin {
		s, err := store.Open(store.Options{Dir: t.TempDir(), URL: url})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { s.Close() })
		return New(Options{Store: s, Settings: Settings{Quota: wire.Quota{RequestsPerMinute: 2, MaxFeeds: 1}}})
	}
	one, other, ann := node(), node(), Caller{UserID: 2}
	expect := func(what string, err error, refused bool) {
		t.Helper()
		if (err != nil) != refused {
			t.Errorf("%s: got %v, want refused = %v", what, err, refused)
		}
	}
	expect("the first request", one.spend(ann, 1), false)
	expect("the second, at another node", other.spend(ann, 1), false)
	expect("the third", one.spend(ann, 1), true)
	expect("another user's", one.spend(Caller{UserID: 3}, 1), false)
	expect("an import", one.spendOnImport(ann, 1), false)
	expect("an import at another node", other.spendOnImport(ann, 1), true)
	if got := node().spending.spent(requestsKey(ann.UserID)); got != 2 {
		t.Errorf("a third node counts %d requests, want 2", got)
	}

	one.store.Close()
	expect("without the database", one.spend(ann, 2), false)
	expect("past the node's own allowance", one.spend(ann, 1), true)
}

func TestLoginsAreCountedByNetwork(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"192.0.2.1:1", "[::ffff:192.0.2.1]:2", true},
		{"192.0.2.1:1", "192.0.2.2:1", false},
		{"[2001:db8::1]:1", "[2001:db8::2]:1", true},
		{"[2001:db8::1]:1", "[2001:db8:0:1::1]:1", false},
	} {
		if (network(c.a) == network(c.b)) != c.same {
			t.Errorf("%s and %s: want same = %v", c.a, c.b, c.same)
		}
	}
}

func TestWebhookHealth(t *testing.T) {
	now := time.Now()
	failed := model.Health{LastAttemptedAt: now, LastError: "HTTP 500"}
	for want, w := range map[wire.Health]model.WebhookInfo{
		wire.HealthNew:       {},
		wire.HealthOK:        {Health: model.Health{LastAttemptedAt: now, Lane: model.Lane{HoldUntil: now.Add(-time.Second)}}},
		wire.HealthFailing:   {Health: failed},
		wire.HealthDown:      {Health: model.Health{Lane: model.Lane{DownSince: now}}},
		wire.HealthThrottled: {Health: model.Health{Lane: model.Lane{HoldUntil: now.Add(time.Second)}}},
		wire.HealthPaused:    {Health: failed, Webhook: model.Webhook{Standing: model.Standing{Paused: true}}},
		wire.HealthDisabled:  {Health: failed, Webhook: model.Webhook{Standing: model.Standing{Disabled: "410"}}},
		wire.HealthRetired:   {Webhook: model.Webhook{Standing: model.Standing{RetiredAt: now, Paused: true}}},
	} {
		if got, detail := healthOfRecord(w, now); got != want || detail == "" {
			t.Errorf("got %s, %q; want %s", got, detail, want)
		}
	}
}

func TestParseTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		morning := time.Date(2026, 3, 2, 8, 15, 0, 0, time.UTC)
		for in, want := range map[string]time.Time{
			"2026-03-02T08:15:00.000Z": morning, "2026-03-02t09:15:00+01:00": morning, " 2026-03-02 08:15 ": morning,
			"2026-03-02": morning.Truncate(24 * time.Hour), "2d": time.Now().Add(-48 * time.Hour), "": {},
		} {
			if got, err := parseTime("since", in); err != nil || !got.Equal(want) {
				t.Errorf("%q: got %v, %v; want %v", in, got, err, want)
			}
		}
		if _, err := parseTime("since", "01/02/2026"); err == nil {
			t.Error("an ambiguous date was accepted")
		}
	})
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	const page = "https://example.org/blog"
	for _, f := range []model.Feed{{Password: "p"}, {Headers: map[string]string{"X-Key": "k"}}, {AllowPrivate: true}} {
		f.URL = page
		if !mayFollow(f, "https://Example.org/feed") || mayFollow(f, "http://example.org/feed") || mayFollow(f, "https://example.net/feed") {
			t.Errorf("%+v must follow links to its own origin, and no others", f)
		}
	}
	if !mayFollow(model.Feed{URL: page}, "https://example.net/feed") {
		t.Error("a feed with nothing to lose may follow any link")
	}
}

func TestADryRunSaysWhatItHadNoTimeToTry(t *testing.T) {
	w := model.Webhook{AllFeeds: true, Exclude: []model.Rule{{Match: "sponsored"}}}
	events := []model.Event{{Type: model.ItemCreated, Entry: model.Entry{Title: "Tides"}}}
	if got, _ := new(Admin).tryFilters(t.Context(), w, events); !got[0].Passes {
		t.Errorf("with time: got %+v", got)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if got, _ := new(Admin).tryFilters(ended, w, events); got[0].Passes || !strings.Contains(string(got[0].Reason), "too long") {
		t.Errorf("without time: got %+v", got)
	}
}
