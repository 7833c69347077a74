// Package route decides which webhooks are owed which events: by their owner,
// feeds, types and filters. It does no I/O. Dedupe depends on what is stored,
// so the store applies it to the routes.
package route

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Router decides which webhooks are owed which events. It looks only at the
// webhooks that follow an event's feed, however many others there are.
//
// A webhook that is paused or disabled is routed to like any other, and collects
// its deliveries. A Router is for one goroutine at a time.
type Router struct {
	subscribers map[interest][]*subscriber
	routed      int64 // counts the events
}

// An interest is something of one user's that webhooks follow.
type interest struct {
	user     int64
	webhooks bool
	allFeeds bool
	feed     int64
	tag      string // folded
}

// A subscriber is a webhook made ready for routing.
type subscriber struct {
	model.Webhook
	batch  int
	filter filter
	seenAt int64 // Router.routed when it was last considered, since it may follow a feed by id and by tags
}

// New returns a router for webhooks.
func New(webhooks []model.WebhookInfo) *Router {
	r := &Router{subscribers: map[interest][]*subscriber{}}
	for _, w := range webhooks {
		s := &subscriber{Webhook: w.Webhook, batch: format.Of(w.Webhook).Batch, filter: newFilter(w.Webhook)}
		for _, in := range interestsOf(w.Webhook) {
			r.subscribers[in] = append(r.subscribers[in], s)
		}
	}
	return r
}

func interestsOf(w model.Webhook) []interest {
	interests := []interest{{user: w.UserID, webhooks: true}}
	if w.AllFeeds {
		return append(interests, interest{user: w.UserID, allFeeds: true})
	}
	for _, id := range w.FeedIDs {
		interests = append(interests, interest{user: w.UserID, feed: id})
	}
	return appendTags(interests, w.UserID, w.Tags)
}

// interestsIn returns the interests that an event touches.
func interestsIn(e *model.Event) []interest {
	if e.Type == model.WebhookFailing {
		return []interest{{user: e.UserID, webhooks: true}}
	}
	return appendTags([]interest{{user: e.UserID, allFeeds: true}, {user: e.UserID, feed: e.FeedID}}, e.UserID, e.Feed.Tags)
}

func appendTags(interests []interest, user int64, tags []string) []interest {
	for _, tag := range tags {
		interests = append(interests, interest{user: user, tag: text.Fold(tag)})
	}
	return interests
}

// Route returns the deliveries that events cause, in the order of their first
// events. The routes point into events.
//
// Each user's filters get one slice of work. If they need more, or the user is
// already in deferred, the rest of that user's entries are left to
// [Router.RouteDeferred].
func (r *Router) Route(events []model.Event, deferred []int64) model.Routing {
	var out routes
	meters, stopped := map[int64]*meter{}, map[int64]bool{}
	for i := range events {
		e := &events[i]
		if e.Test || stopped[e.UserID] && format.IsEntryEvent(e.Type) {
			continue
		}
		if meters[e.UserID] == nil {
			meters[e.UserID] = &meter{pause: func() error { return errSliceUsed }}
		}
		behind := format.IsEntryEvent(e.Type) && slices.Contains(deferred, e.UserID)
		if behind || r.routeEvent(&out, e, meters[e.UserID]) != nil {
			stopped[e.UserID] = true
			out.Deferred = append(out.Deferred, e)
		}
	}
	return out.Routing
}

// RouteDeferred routes the first few of one user's events, at least one, and
// says how many. It may take long, but it asks interrupted many times a second,
// and returns its error at once.
func (r *Router) RouteDeferred(events []model.Event, interrupted func() error) (_ model.Routing, count int, _ error) {
	const enough = 20 * sliceSteps // so that the first entries do not wait for the last
	m, done := costlyMeter(interrupted)
	defer done()
	var out routes
	for ; count < len(events) && m.total < enough; count++ {
		if err := r.routeEvent(&out, &events[count], m); err != nil {
			return model.Routing{}, 0, err
		}
	}
	return out.Routing, count, nil
}

// routeEvent adds all of an event's routes or, if m ends the work, none.
func (r *Router) routeEvent(out *routes, e *model.Event, m *meter) error {
	r.routed++
	var passed, undecided []*subscriber
	entry := &candidate{event: e, meter: m}
	for _, in := range interestsIn(e) {
		for _, s := range r.subscribers[in] {
			if s.seenAt == r.routed || s.declines(e) != "" {
				continue
			}
			s.seenAt = r.routed
			switch ruled, err := s.filter.apply(entry); {
			case errors.Is(err, errTooCostly):
				undecided = append(undecided, s)
			case err != nil:
				return err
			case ruled.passes:
				passed = append(passed, s)
			}
		}
	}
	for _, s := range passed {
		out.add(s, e)
	}
	for _, s := range undecided {
		out.Undecided = append(out.Undecided, model.Route{Webhook: s.ID, Events: []*model.Event{e}})
		out.Reason = errTooCostly.Error()
	}
	return nil
}

// declines says why an event is not for s whatever its feed and its text, or "".
func (s *subscriber) declines(e *model.Event) string {
	switch {
	case e.Test:
		return "the event is a test, which goes only to the webhook being tested"
	case e.Number != 0 && e.Number <= s.After:
		return "the webhook was created after the event"
	case !s.Wants(e.Type):
		return "the webhook does not ask for this type of event (" + string(e.Type) + ")"
	case e.Type == model.WebhookFailing && e.Alert.WebhookID == s.ID:
		return "the alert is about this webhook, so it goes to the owner's others"
	}
	return ""
}

// WhyWithheld says why a webhook does not get an event, or returns "". If ctx ends
// before the filters do, it returns ctx's error.
func WhyWithheld(ctx context.Context, w model.Webhook, e model.Event) (string, error) {
	if reason := whyNotFollowed(w, e); reason != "" {
		return reason, nil
	}
	if !format.IsEntryEvent(e.Type) || len(w.Include)+len(w.Exclude) == 0 {
		return "", nil
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	m, done := costlyMeter(ctx.Err)
	defer done()
	f := newFilter(w)
	reason := f.explain(&candidate{event: &e, meter: m})
	if m.err != nil {
		return "", m.err
	}
	return reason, nil
}

// whyNotFollowed is WhyWithheld without the filters.
func whyNotFollowed(w model.Webhook, e model.Event) string {
	if e.UserID == 0 {
		e.UserID = w.UserID
	}
	if e.UserID != w.UserID {
		return "the event belongs to another user"
	}
	s := subscriber{Webhook: w}
	if reason := s.declines(&e); reason != "" {
		return reason
	}
	touched := interestsIn(&e)
	if !slices.ContainsFunc(interestsOf(w), func(in interest) bool { return slices.Contains(touched, in) }) {
		return fmt.Sprintf("the webhook does not follow feed %q", e.Feed.Name)
	}
	return ""
}

// routes collects routes, and joins the entries that a format sends together.
type routes struct {
	model.Routing
	open map[batchKey]openBatch
}

// A batchKey is what the entries of a batch have in common.
type batchKey struct {
	webhook, feed, poll int64
	kind                model.EventType
}

type openBatch struct {
	index int // in routes.Routes
	bytes int
}

func (rs *routes) add(s *subscriber, e *model.Event) {
	if s.batch > 1 && format.IsEntryEvent(e.Type) {
		if rs.open == nil {
			rs.open = map[batchKey]openBatch{}
		}
		key, size := batchKey{s.ID, e.FeedID, e.Poll, e.Type}, format.Size([]model.Event{*e})
		b, found := rs.open[key]
		if found && len(rs.Routes[b.index].Events) < s.batch && b.bytes+size <= format.MaxSize {
			rs.Routes[b.index].Events = append(rs.Routes[b.index].Events, e)
			rs.open[key] = openBatch{b.index, b.bytes + size}
			return
		}
		rs.open[key] = openBatch{len(rs.Routes), size}
	}
	rs.Routes = append(rs.Routes, model.Route{Webhook: s.ID, Events: []*model.Event{e}})
}
