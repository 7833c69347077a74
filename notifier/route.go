package notifier

import (
	"fmt"
	"slices"

	"github.com/feedlatch/feedlatch/store"
)

// A router decides which webhooks are owed which events. It looks only at the
// webhooks that follow an event's feed, however many others there are.
//
// A webhook's standing plays no part: one that is not being sent to keeps
// collecting deliveries. A router is for one goroutine at a time.
type router struct {
	subscribers map[interest][]*subscriber
	turn        int64 // counts the events routed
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
	store.Webhook
	batch  int
	filter filter
	turn   int64 // the last in which it was considered, since it may follow a feed by id and by tags
}

func newRouter(webhooks []store.WebhookInfo) *router {
	r := &router{subscribers: map[interest][]*subscriber{}}
	for _, w := range webhooks {
		s := &subscriber{Webhook: w.Webhook, batch: formatOf(w.Webhook).batch, filter: newFilter(w.Webhook)}
		for _, in := range interestsOf(w.Webhook) {
			r.subscribers[in] = append(r.subscribers[in], s)
		}
	}
	return r
}

func interestsOf(w store.Webhook) []interest {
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
func interestsIn(e *store.Event) []interest {
	if e.Type == store.WebhookFailing {
		return []interest{{user: e.UserID, webhooks: true}}
	}
	return appendTags([]interest{{user: e.UserID, allFeeds: true}, {user: e.UserID, feed: e.FeedID}}, e.UserID, e.Feed.Tags)
}

func appendTags(interests []interest, user int64, tags []string) []interest {
	for _, tag := range tags {
		interests = append(interests, interest{user: user, tag: foldCase(tag)})
	}
	return interests
}

// route returns the deliveries that events cause, in the order of their first
// events. The routes point into events.
func (r *router) route(events []store.Event) []store.Route {
	type batch struct {
		webhook, feed, poll int64
		kind                store.EventType
	}
	var routes []store.Route
	open := map[batch]int{} // positions in routes

	for i := range events {
		e := &events[i]
		r.turn++
		entry := &candidate{event: e}
		for _, in := range interestsIn(e) {
			for _, s := range r.subscribers[in] {
				if s.turn == r.turn || s.declines(e) != "" {
					continue
				}
				s.turn = r.turn
				if !s.filter.passes(entry) {
					continue
				}
				if s.batch > 1 && isEntryEvent(e.Type) {
					key := batch{s.ID, e.FeedID, e.Poll, e.Type}
					if at, ok := open[key]; ok && len(routes[at].Events) < s.batch {
						routes[at].Events = append(routes[at].Events, e)
						continue
					}
					open[key] = len(routes)
				}
				routes = append(routes, store.Route{Webhook: s.ID, Events: []*store.Event{e}})
			}
		}
	}
	return routes
}

const unwantedType = "the webhook does not ask for this type of event"

// declines says why an event is not for s whatever its feed and its text, or "".
func (s *subscriber) declines(e *store.Event) string {
	switch {
	case e.Test:
		return "the event is a test, which goes only to the webhook being tested"
	case e.Number != 0 && e.Number <= s.After:
		return "the webhook was created after the event"
	case !s.Wants(e.Type):
		return unwantedType
	case e.Type == store.WebhookFailing && e.Alert.WebhookID == s.ID:
		return "the alert is about this webhook, so it goes to the owner's others"
	}
	return ""
}

// Withheld says why a webhook, as it is now set up, does not get an event, or
// returns "" if it does. To ask about an entry that has no stored event, leave
// Number and UserID zero.
//
// It does not know of Dedupe, which depends on what was announced before.
func Withheld(w store.Webhook, e store.Event) string {
	if e.UserID == 0 {
		e.UserID = w.UserID
	}
	if e.UserID != w.UserID {
		return "the event belongs to another user"
	}
	s := subscriber{Webhook: w}
	if reason := s.declines(&e); reason == unwantedType {
		return fmt.Sprintf("%s (%s)", reason, e.Type)
	} else if reason != "" {
		return reason
	}
	touched := interestsIn(&e)
	if !slices.ContainsFunc(interestsOf(w), func(in interest) bool { return slices.Contains(touched, in) }) {
		return fmt.Sprintf("the webhook does not follow feed %q", e.Feed.Name)
	}
	return newFilter(w).explain(&candidate{event: &e})
}
