package console

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// whyFeeds is how many feeds the page offers for their name, title or address.
const whyFeeds = 10

type whyPage struct {
	wire.Explanations
	Found   []feedEntries        // exact titles first, so a feed may come twice
	Similar wire.List[wire.Feed] // whose name, title or address matches, but for the one that is named
	Host    string               // of the link, which SiteFeeds are of
	LeftOut bool                 // some webhooks are
}

type feedEntries struct {
	wire.Explanation
	Entries []entry
}

// feedChoices are feeds to go on to, with the id of a webhook or "".
type feedChoices struct {
	Feeds   []wire.Feed
	Webhook string
}

// why explains whatever the user has at hand: a delivery's id, the link or
// title of a post, or part of a feed's name, title or address. It leads
// straight to the delivery or feed if there is only one that can be meant.
func (r *request) why() error {
	q := r.explainQuery()
	if d, err := r.admin.Delivery(r.caller, "", q.Search); err == nil || wire.DigestIn(err) != "" {
		return r.redirect(deliveryPath(cmp.Or(wire.DigestIn(err), d.ID)))
	}
	page, err := r.searchEverywhere(q)
	if err != nil {
		return r.showForm("why", nil, err)
	}
	feed, sure := page.onlyFeed()
	if !sure || q.After != "" {
		return r.show("why", page)
	}
	query := url.Values{"webhook": r.form.Values["webhook"], "allWebhooks": r.form.Values["allWebhooks"]}
	if len(page.Feeds) > 0 {
		query.Set("search", q.Search)
	}
	return r.redirect(withQuery(feedPath(feed.ID), query))
}

// onlyFeed returns the feed that is meant, if the search has seen all that could be and found no other.
func (p whyPage) onlyFeed() (_ wire.Feed, sure bool) {
	switch {
	case !p.Complete, p.Next != "":
	case len(p.Feeds) == 0 && len(p.Named) == 1:
		return p.Named[0], true
	case len(p.Feeds) == 0 && len(p.Similar.Data) == 1:
		return p.Similar.Data[0], true
	case len(p.Feeds) == 1 && len(p.Named)+len(p.Similar.Data) == 0:
		return p.Feeds[0].Feed, true
	}
	return wire.Feed{}, false
}

func (r *request) searchEverywhere(q wire.ExplainQuery) (whyPage, error) {
	explained, err := r.admin.ExplainAll(r.Context(), r.caller, q)
	if err != nil {
		return whyPage{}, err
	}
	link, _ := weburl.Parse(q.Search)
	page := whyPage{Explanations: explained, Host: link.Host}
	exact, others := explained.ByExactness()
	for _, e := range append(exact, others...) {
		page.Found = append(page.Found, feedEntries{e, r.entries(e)})
		page.LeftOut = page.LeftOut || e.LeftOut > 0
	}
	page.Similar, err = r.admin.Feeds(r.caller, wire.FeedQuery{Search: q.Search, Page: wire.Page{Limit: whyFeeds}})
	page.Similar.Data = slices.DeleteFunc(page.Similar.Data, func(f wire.Feed) bool {
		return slices.ContainsFunc(page.Named, func(other wire.Feed) bool { return other.ID == f.ID })
	})
	return page, err
}
