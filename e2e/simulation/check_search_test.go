package simulation

import (
	"encoding/json"
	"encoding/xml"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// searchAll follows the pages of a search, in either order, and checks that each item is u's and comes once.
func (s *sim) searchAll(u *user, q wire.ItemQuery) (items []wire.Item) {
	q.Order, q.Limit = oneOf(s, wire.OrderOldest, wire.OrderNewest), oneOf(s, 1, 2, 7, 20)
	last := int64(0)
	for pages := 0; pages == 0 || q.After != ""; pages++ {
		if pages > len(s.arrivals)+1 {
			s.failf("the pages of %q do not end", q.Values().Encode())
		}
		var page wire.Items
		s.ask(request{as: u, route: "GET /v1/items?" + q.Values().Encode(), reply: &page})
		for _, item := range page.Data {
			number := s.numberOf(item)
			if last != 0 && (number == last || number < last != (q.Order == wire.OrderNewest)) {
				s.failf("%q gives the event %d after %d", q.Values().Encode(), number, last)
			}
			if !slices.ContainsFunc(s.feeds, func(f *feed) bool { return f.id == item.Shown().FeedID && f.owner == u }) {
				s.failf("%s finds %s, which is of no feed of theirs", u, item.Data)
			}
			last = number
		}
		items, q.After = append(items, page.Data...), string(page.Next)
		q.Limit += pages / 10 // A long history costs too much in the smallest pages.
	}
	s.count("searches of several pages, "+q.Order+" first", len(items) > q.Limit)
	return items
}

func mentionsFound(items []wire.Item) (all []mention) {
	for _, item := range items {
		all = append(all, mention{item.Shown().Entry.Title, item.Type == "item.updated"})
	}
	return all
}

func (s *sim) checkSearch(u *user, q wire.ItemQuery, selected []*arrival) {
	var want []mention
	open := map[string]bool{}
	for _, a := range selected {
		want = append(want, mention{a.title, a.update})
		open[a.post()] = open[a.post()] || a.inDoubt
	}
	if diff := differences(mentionsFound(s.searchAll(u, q)), want, open); diff != "" {
		s.failf("a search of %s for %q is wrong: %s", u, q.Values().Encode(), diff)
	}
	s.count("searches against what is stored", slices.ContainsFunc(selected, func(a *arrival) bool { return !open[a.post()] }))
}

// An entryOut is an entry of an Atom feed or a JSON Feed.
type entryOut struct {
	ID    string `xml:"id"`
	Title string `xml:"title"`
}

// A pageOut is a page of an Atom feed or a JSON Feed.
type pageOut struct {
	Items []entryOut `xml:"entry"`
	Next  string     `json:"next_url"`
	Links []struct {
		Rel  string `xml:"rel,attr"`
		Href string `xml:"href,attr"`
	} `xml:"link"`
}

func (p pageOut) next() string {
	for _, link := range p.Links {
		if link.Rel == "next" {
			return link.Href
		}
	}
	return p.Next
}

// takeFeedOut follows all pages of a feed out, in either format.
func (s *sim) takeFeedOut(u *user) (entries []entryOut) {
	name, decode := "items.json", json.Unmarshal
	if s.chance(2) {
		name, decode = "items.atom", xml.Unmarshal
	}
	next := "/v1/" + name + "?limit=" + oneOf(s, "3", "20", "1000")
	for next != "" && len(entries) <= len(s.arrivals) {
		status, body, err := s.exchange(request{as: u, route: "GET " + next}, "")
		s.must(err)
		if status != http.StatusOK {
			s.failf("%s gets %d %s", next, status, body)
		}
		var page pageOut
		s.must(decode(body, &page))
		s.count("pages of a feed out after the first", len(entries) > 0 && len(page.Items) > 0)
		entries, next = append(entries, page.Items...), strings.TrimPrefix(page.next(), publicURL)
	}
	return entries
}

// checkFeedOut checks that each post that was news is there once for each feed, as it was last stored, under the id that it had.
func (s *sim) checkFeedOut(u *user) {
	entries := s.takeFeedOut(u)
	lastOf, open, shared := map[*arrival]*arrival{}, map[string]bool{}, s.sharedTrails()
	for _, a := range s.arrivalsOf(u) {
		if a.trail.first != nil {
			lastOf[a.trail.first] = a
		}
		open[a.post()] = open[a.post()] || a.inDoubt || shared[a.trail]
	}
	var got, want []mention
	edited := false
	for first, last := range lastOf {
		want = append(want, mention{title: last.title})
		edited = edited || last != first && first.at.Before(u.feedOutAt) && last.at.After(u.feedOutAt)
	}
	ids := map[string]string{}
	for _, e := range entries {
		got = append(got, mention{title: e.Title})
		if ids[e.ID] != "" {
			s.failf("the feed out of %s has the id %s twice", u, e.ID)
		}
		ids[e.ID] = postName(e.Title)
	}
	if diff := differences(got, want, open); diff != "" {
		s.failf("the feed out of %s is wrong: %s", u, diff)
	}
	for id, post := range u.entryIDs {
		if ids[id] != post {
			s.failf("the id %s named %s in the feed out of %s, and now names %q", id, post, u, ids[id])
		}
	}
	u.entryIDs, u.feedOutAt = ids, time.Now()
	s.count("feeds out against what is stored", len(want) > 0)
	s.count("feeds out with a post edited since the last", edited)
}
