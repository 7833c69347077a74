package poller

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/schedule"
	"github.com/feedlatch/feedlatch/poller/internal/sites"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/websub"
	"github.com/feedlatch/feedlatch/store/model"
)

// hideStatusFor is how long a user's feed shows no outcome of subscribing. One that
// came at once would reveal that another user had subscribed before.
const hideStatusFor = time.Minute

// WebSub returns the handler of the callbacks that hubs are given. It must get
// the requests for /websub/ below [Options].PublicURL, with that path.
func (p *Poller) WebSub() http.Handler { return p.subscriber }

// Push says how a feed's WebSub subscription stands.
type Push struct {
	Hub    string    // empty if the feed is not active or names none, or WebSub is off
	Active bool      // the hub has confirmed a lease that is in force
	Error  string    // why not; empty while the hub is being asked
	LastAt time.Time // when a push last had the feed polled
}

// Push returns the state of f's subscription.
func (p *Poller) Push(f model.FeedInfo) Push {
	s, _ := stateOf(&f)
	target := p.targetOf(&f.Feed, &s)
	if target.Hub == "" {
		return Push{}
	}
	push := Push{Hub: target.Hub}
	if s.note.hints.pushedAt != 0 {
		push.LastAt = time.Unix(s.note.hints.pushedAt, 0)
	}
	subscribedFor := min(time.Since(f.Status.BaselineAt), time.Since(p.subscriber.JoinedAt(f.ID)))
	if target.Permit.Admin || subscribedFor >= hideStatusFor {
		push.Active, push.Error = p.subscriber.Status(target)
	}
	return push
}

func (p *Poller) newSubscriber() *websub.Subscriber {
	return websub.New(websub.Env{
		Store: p.store, Sites: p.sites, Poll: p.pollPushed, Send: p.sendToHub, Wants: p.wants,
		Settings: func() websub.Settings {
			s := p.settings.Load()
			return websub.Settings{PublicURL: s.PublicURL, Client: s.client, Logger: s.Logger}
		},
	})
}

// targetOf returns what a feed is to be subscribed to, or the zero target.
func (p *Poller) targetOf(f *model.Feed, s *state) websub.Target {
	if s.note.hints.hub == "" || !f.Active() || p.settings.Load().PublicURL == "" {
		return websub.Target{}
	}
	permit := netguard.Permit{Admin: permitOf(f).Admin, Private: f.AllowPrivate} // without the TLS settings, which are for the feed's own server
	return websub.Target{Feed: f.URL, Hub: s.note.hints.hub, Topic: s.note.hints.topic, Permit: permit}
}

func (p *Poller) wants(feedID int64, target websub.Target) (bool, error) {
	f, err := p.store.Feed(feedID)
	if errors.Is(err, model.ErrNotFound) {
		return false, nil
	}
	s, _ := stateOf(&f)
	return p.targetOf(&f.Feed, &s) == target, err
}

func (p *Poller) sendToHub(ctx context.Context, hub *url.URL, feedIDs []int64, request func() error) error {
	var who requesters
	p.mu.Lock()
	for _, id := range feedIDs {
		if f := p.feeds[id]; f != nil {
			who.users = append(who.users, f.user)
		}
	}
	p.mu.Unlock()
	return p.send(ctx, hub, &who, func(*sites.Slot) error { return request() })
}

// pollPushed polls the feeds that a push was for, and reports whether each found something.
func (p *Poller) pollPushed(ctx context.Context, feedIDs []int64, refresh bool) (found bool) {
	found = true
	err := p.Poll(ctx, Request{FeedIDs: feedIDs, Refresh: refresh, ActiveOnly: true, pushed: true}, func(r Result) {
		if !errors.Is(r.Err, errPushPutOff) {
			found = found && r.Verdicts[model.VerdictNew]+r.Verdicts[model.VerdictUpdated] > 0
		}
	})
	return found && err == nil
}

var errPushPutOff = errors.New("the push is followed when the owner's minSchedule allows")

// putOffPush reports whether a push comes too soon for the feed's owner, who may run the
// hub too. If so, it plans the poll for when that is allowed. It needs mu.
func (p *Poller) putOffPush(f *trackedFeed) bool {
	info, now := f.info.expand(), wallClock()
	if !schedule.Earliest(info.Status.LastPollAt, p.quotaOf(f.user).MinSchedule, now).After(now) {
		return false
	}
	f.pushed = true
	p.plan(f, info, now)
	return true
}

// keepHub notes the hub that a document, or its headers, name.
func (r *report) keepHub(response *fetch.Response, h source.Hints) {
	r.note.hints.hub, r.note.hints.topic, r.note.hubChecked = "", "", r.webSub
	if !r.webSub || r.feed.MaskedURL != "" { // Its topic would hold the token, and be stored.
		return
	}
	if r.feed.AllowPrivate && !sameHost(r.feed.URL, response.URL.String()) {
		return // That permission must not pass to a hub which another host names.
	}
	r.note.hints.hub, r.note.hints.topic = websub.Discover(response.URL, response.Header, h.Hub, h.Self)
}
