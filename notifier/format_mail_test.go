package notifier

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/testkit/memnet"
	"github.com/feedlatch/feedlatch/internal/testkit/smtptest"
	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

// A fakeRelay takes one mail in a second and thirty in a minute, as SES and Microsoft do.
type fakeRelay struct {
	mu         sync.Mutex
	refusal    error // of each message
	times      []time.Time
	recipients []string
	throttled  int
}

func (f *fakeRelay) refuse(with error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refusal = with
}

func (f *fakeRelay) take(m smtptest.Mail) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := len(f.times)
	switch {
	case f.refusal != nil:
		return f.refusal
	case n >= 1 && time.Since(f.times[n-1]) < time.Second, n >= 30 && time.Since(f.times[n-30]) < time.Minute:
		f.throttled++
		return smtptest.Throttling
	}
	f.times = append(f.times, time.Now())
	f.recipients = append(f.recipients, m.To[0])
	return nil
}

// serveMail returns a relay, and the context in which the notifier reaches it.
func (r *rig) serveMail() (*fakeRelay, context.Context) {
	network, fake := memnet.New(r.t), &fakeRelay{}
	var relay *smtptest.Relay
	relay = smtptest.Serve(r.t, network.Listen("localhost"), smtptest.Options{Answer: func(command string, _ net.Conn) error {
		if command != "DATA" {
			return nil
		}
		return fake.take(<-relay.Mails)
	}})
	r.configure(Options{MailRelay: "smtp://localhost", MailFrom: "feeds@example.org", UserMailDomains: []string{"example.org"}})
	return fake, netguard.WithNetwork(context.Background(), network)
}

func (r *rig) startWithMail() *fakeRelay {
	relay, ctx := r.serveMail()
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan error)
	go func() { done <- r.Run(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		r.must(<-done)
	})
	return relay
}

func (r *rig) addInboxes(count int) {
	for i := range count {
		r.addWebhook(model.Webhook{Name: fmt.Sprint("inbox", i), Format: "mail", URL: fmt.Sprintf("mailto:%d@example.org", i)})
	}
}

func TestAllMailKeepsOnePaceAndUsersTakeTurns(t *testing.T) {
	inBubble(t, nil, func(t *testing.T, r *rig) {
		r.addInboxes(20)
		ada, err := r.store.AddUser("ada")
		r.must(err)
		feed, err := r.store.AddFeed(model.Feed{UserID: ada.ID, Name: "blog", URL: "https://blog.test/feed"}, 0)
		r.must(err)
		r.addWebhook(model.Webhook{UserID: ada.ID, Format: "mail", URL: "mailto:ada@example.org"})
		r.publish(2)
		relay := r.startWithMail()
		r.pass(time.Second)
		e := formattest.Event()
		e.UserID, e.FeedID = ada.ID, feed.ID
		r.must(r.store.RecordPoll(model.Poll{FeedID: feed.ID, Events: []model.Event{e, e, e}}))
		r.pass(100 * time.Second)
		r.stop()
		r.equal("mails, and those told to slow down", []int{len(relay.recipients), relay.throttled}, []int{43, 0})
		if slices.Contains(relay.recipients[8:], "ada@example.org") {
			t.Errorf("ada waited for another's backlog: %v", relay.recipients)
		}
	})
}

func TestDrainWaitsForTheTurnOfEveryInbox(t *testing.T) {
	inBubble(t, nil, func(_ *testing.T, r *rig) {
		r.addInboxes(20)
		r.publish(1)
		relay, ctx := r.serveMail()
		_, err := r.Drain(ctx)
		r.must(err)
		r.equal("mails, and those told to slow down", []int{len(relay.recipients), relay.throttled}, []int{20, 0})
	})
}

func TestTheAccountsTroubleKeepsTheMail(t *testing.T) {
	for name, c := range map[string]struct {
		refusal  error
		alerts   int
		disabled bool
	}{
		"throttling": {smtptest.Throttling, 0, false},
		"quota":      {smtptest.QuotaSpent, 1, false},
		"unverified": {smtptest.Unverified, 1, true},
		"send as":    {smtptest.SendAsDenied, 1, true},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, nil, func(_ *testing.T, r *rig) {
				id := r.addWebhook(model.Webhook{Format: "mail", URL: "mailto:team@example.org", Retries: []time.Duration{}})
				pager := r.addPager()
				relay := r.startWithMail()
				relay.refuse(c.refusal)
				r.publish(3)
				r.pass(2 * time.Minute)
				w := r.webhook(id)
				r.equal("pending, alerts, disabled", []any{w.Health.Pending, len(r.sent(pager)), w.Disabled != ""}, []any{int64(3), c.alerts, c.disabled})
				relay.refuse(nil)
				if c.disabled {
					r.edit(id, func(w *model.Webhook) { w.Disabled = "" })
				}
				r.pass(90 * time.Second)
				r.equal("mails", r.webhook(id).Health.Succeeded, int64(3))
			})
		})
	}
}
