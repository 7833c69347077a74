package console

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// whyFeeds is how many feeds the page offers for their name, title or address.
const whyFeeds = 10

type whyPage struct {
	wire.Explanations
	Found []feedEntries
	Feeds wire.List[wire.Feed] // whose name, title or address matches
	Host  string               // what Feeds were sought by, if the search was a link
}

type feedEntries struct {
	Feed    wire.Feed
	Entries []entry
}

// why explains whatever the user has at hand: a delivery's id, the link or
// title of a post, or part of a feed's name, title or address. It leads
// straight to the delivery or feed if there is only one that can be meant.
func (r *request) why() error {
	search := r.form.trimmed("search")
	if d, err := r.admin.Delivery(r.caller, "", search); err == nil {
		return r.redirect("deliveries/" + d.ID)
	}
	query := url.Values{"webhook": r.form.Values["webhook"]}
	if f, err := r.admin.Feed(r.caller, search); err == nil {
		return r.redirect(withQuery(feedPath(f.ID), query))
	}
	page, err := r.searchEverywhere(search)
	switch {
	case err != nil:
		return r.showForm("why", nil, err)
	case len(page.Found) == 1 && len(page.Feeds.Data) == 0:
		query.Set("search", search)
		return r.redirect(withQuery(feedPath(page.Found[0].Feed.ID), query))
	case len(page.Found) == 0 && len(page.Feeds.Data) == 1 && page.Host == "":
		return r.redirect(withQuery(feedPath(page.Feeds.Data[0].ID), query))
	}
	return r.show("why", page)
}

func (r *request) searchEverywhere(search string) (whyPage, error) {
	explained, err := r.admin.ExplainAll(r.Context(), r.caller, search, recentEntries)
	if err != nil {
		return whyPage{}, err
	}
	page := whyPage{Explanations: explained}
	for _, e := range explained.Feeds {
		page.Found = append(page.Found, feedEntries{e.Feed, r.entries(e)})
	}
	feeds := wire.FeedQuery{Search: search, Page: wire.Page{Limit: whyFeeds}}
	page.Feeds, err = r.admin.Feeds(r.caller, feeds)
	link, isLink := weburl.Parse(search)
	if err != nil || !isLink || len(page.Found)+len(page.Feeds.Data) > 0 {
		return page, err
	}
	// No feed has listed the post, but those of its site may yet.
	page.Host, feeds.Search = link.Host, link.Host
	page.Feeds, err = r.admin.Feeds(r.caller, feeds)
	return page, err
}

// entries condenses an explanation, to the webhook that the query names if it names one.
func (r *request) entries(e wire.Explanation) []entry {
	var entries []entry
	for _, v := range e.Entries {
		entries = append(entries, condense(v, r.form.Get("webhook")))
	}
	return entries
}

// These keep a feed's page short however many webhooks there are.
const (
	linesPerEntry = 6
	namesPerLine  = 5
)

// An entry is a verdict whose fates are gathered into a few lines.
type entry struct {
	wire.Verdict
	Fates []fateLine
	More  bool
}

// A fateLine names the webhooks at which an entry fared alike.
type fateLine struct {
	Status, Reason string
	Shown          []wire.Fate
	More           int
	All            bool // no webhook got it, all for this reason
}

// fateOrder puts first what the reader is most likely to have come for.
var fateOrder = []string{wire.StatusFailed, wire.StatusPending, wire.StatusSuccess, statusCancelled, wire.StatusNone}

// statusCancelled stands in for the status of a cancelled delivery, which is failed.
const statusCancelled = "cancelled"

// condense tells of one webhook, or of all if webhookID is empty.
func condense(v wire.Verdict, webhookID string) entry {
	var lines []fateLine
	position := map[[2]string]int{}
	for _, f := range v.Webhooks {
		if webhookID != "" && fmt.Sprint(f.WebhookID) != webhookID {
			continue
		}
		// The status stands beside the reason, and the time of a success is on its own page.
		f.Reason = strings.TrimPrefix(f.Reason, f.Status+": ")
		if f.Cancelled {
			f.Status = statusCancelled
		}
		if f.Status == wire.StatusSuccess || f.Cancelled {
			f.Reason = ""
		}
		kind := [2]string{f.Status, f.Reason}
		if _, seen := position[kind]; !seen {
			position[kind] = len(lines)
			lines = append(lines, fateLine{Status: f.Status, Reason: f.Reason})
		}
		line := &lines[position[kind]]
		if len(line.Shown) < namesPerLine {
			line.Shown = append(line.Shown, f)
		} else {
			line.More++
		}
	}
	if len(lines) == 1 && lines[0].Status == wire.StatusNone && webhookID == "" {
		lines[0].All = true
	}
	slices.SortStableFunc(lines, func(a, b fateLine) int {
		return slices.Index(fateOrder, a.Status) - slices.Index(fateOrder, b.Status)
	})
	return entry{v, first(lines, linesPerEntry), len(lines) > linesPerEntry}
}
