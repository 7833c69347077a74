// Package route decides which webhooks are owed which events: by their owner,
// feeds, types and filters, and by what each has had. It does no I/O. Dedupe depends on what is stored,
// so the store applies it to the routes.
package route

import (
	"maps"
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
	byID        map[int64]*subscriber
	hasFallback bool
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
	r := &Router{subscribers: map[interest][]*subscriber{}, byID: map[int64]*subscriber{}}
	for _, w := range webhooks {
		s := &subscriber{Webhook: w.Webhook, batch: format.Of(w.Webhook).Batch, filter: newFilter(w.Webhook)}
		r.byID[w.ID] = s
		r.hasFallback = r.hasFallback || w.Fallback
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

// One call of [Router.Route] does about this much, so that its commit is short,
// and the first entries do not wait for the last.
const (
	enoughSteps = 20 * sliceSteps
	enoughPicks = 2000            // A pick is one event for one webhook.
	MostPicks   = 5 * enoughPicks // It goes on to this many to keep a batch whole.
)

// Route returns the deliveries that the first few of one user's events cause, in the
// order of their first events, and says how many it routed. The routes point into
// events. earlier has the stored versions that their edits name as Previous.
//
// Costly filters make it take long, and it then asks interrupted many times a second.
// It returns that error at once, with what it has routed. Otherwise count is at least one.
func (r *Router) Route(events []model.Event, earlier map[int64]model.Version, interrupted func() error) (_ model.Routing, count int, _ error) {
	m := &meter{interrupted: interrupted}
	defer m.rest()
	out := newRoutes(earlier)
	for ; count < len(events) && m.total < enoughSteps && !out.endsBefore(&events[count]); count++ {
		m.user = events[count].UserID
		if err := r.routeEvent(out, &events[count], m); err != nil {
			return out.Routing, count, err
		}
	}
	return out.Routing, count, nil
}

// routeEvent adds all of an event's routes or, if m ends the work, none.
func (r *Router) routeEvent(out *routes, e *model.Event, m *meter) error {
	if e.Test {
		return nil
	}
	earlier := out.versions[e.Previous]
	choices, err := r.choose(new(newTrial(e, earlier, m)))
	if err != nil {
		return err
	}
	var routed []int64
	for _, c := range choices {
		out.PassesOver = out.PassesOver || c.passedOver != nil
		if c.As != "" {
			out.add(c, e)
			routed = append(routed, c.ID)
		}
	}
	out.amend(e, earlier, routed)
	return nil
}

// routes collects routes, and joins the entries that a format sends together.
type routes struct {
	model.Routing
	open     map[batchKey]openBatch
	versions map[int64]model.Version // those that edits name as Previous
	picks    int
}

// endsBefore reports whether the routes are enough for one commit without e.
func (rs *routes) endsBefore(e *model.Event) bool {
	return rs.picks >= MostPicks || rs.picks >= enoughPicks && (len(rs.open) == 0 || e.StartsBatch())
}

func newRoutes(earlier map[int64]model.Version) *routes {
	return &routes{Routing: model.Routing{Amendments: map[int64]model.Amendment{}}, open: map[batchKey]openBatch{}, versions: maps.Clone(earlier)}
}

// amend notes what the entry's next edit must know of e and the versions before it:
// for the store, and for an edit that is routed along with e.
func (rs *routes) amend(e *model.Event, earlier model.Version, routed []int64) {
	slices.Sort(routed)
	isRouted := model.Version{Had: routed}.Reached
	a := model.Amendment{Previous: e.Previous, First: earlier.First, HadBy: slices.DeleteFunc(slices.Clone(earlier.Had), isRouted)}
	if e.Unlisted && earlier.Event.Unlisted && !earlier.Delivered {
		a.Drops, a.Previous = e.Previous, earlier.Event.Previous
	}
	if len(a.HadBy) > 0 || a.Drops != 0 || a.First != e.First {
		rs.Amendments[e.Number] = a
	}

	v, isFollowed := rs.versions[e.Number]
	if !isFollowed {
		return
	}
	v.Had = slices.Sorted(slices.Values(slices.Concat(a.HadBy, routed)))
	v.Delivered, v.Event.Previous = len(routed) > 0, a.Previous
	if a.First != e.First { // The version before was pruned after the poll.
		v.First = a.First
	}
	rs.versions[e.Number] = v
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

func (rs *routes) add(c Choice, e *model.Event) {
	rs.picks++
	route := model.Route{Webhook: c.ID, Events: []*model.Event{e}}
	if c.As != e.Type {
		route.Events[0], route.FirstMatches = new(e.AsCreated()), []int64{e.Number}
	}
	if c.Undecided {
		rs.Undecided, rs.Reason = append(rs.Undecided, route), errTooCostly.Error()
		return
	}
	if c.batch > 1 && format.IsEntryEvent(e.Type) {
		key, size := batchKey{c.ID, e.FeedID, e.Poll, c.As}, format.Size([]model.Event{*e})
		b, found := rs.open[key]
		if found && len(rs.Routes[b.index].Events) < c.batch && b.bytes+size <= format.MaxSize {
			batch := &rs.Routes[b.index]
			batch.Events = append(batch.Events, route.Events...)
			batch.FirstMatches = append(batch.FirstMatches, route.FirstMatches...)
			rs.open[key] = openBatch{b.index, b.bytes + size}
			return
		}
		rs.open[key] = openBatch{len(rs.Routes), size}
	}
	rs.Routes = append(rs.Routes, route)
}
