package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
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
	webhooks, webhooksErr := r.admin.Webhooks(r.caller)
	if err := cmp.Or(statusErr, webhooksErr); err != nil {
		return err
	}
	status.FailingWebhooks = first(status.FailingWebhooks, overviewTroubles)
	status.FailingFeeds = first(status.FailingFeeds, overviewTroubles)
	status.FailedDeliveries = first(status.FailedDeliveries, overviewDeliveries)
	slices.SortStableFunc(webhooks.Data, func(a, b wire.Webhook) int {
		return cmp.Compare(b.Deliveries.Pending, a.Deliveries.Pending)
	})
	return r.show("overview", overviewPage{status, drawChart(status.Activity), first(webhooks.Data, overviewWebhooks)})
}

func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }

// why leads from whatever the user has at hand to the page that explains it: a
// delivery's id, part of a feed's name or address, or the link of a post.
func (r *request) why() error {
	search := r.form.trimmed("search")
	if d, err := r.admin.Delivery(r.caller, "", search); err == nil {
		return r.redirect("deliveries/" + d.ID)
	}
	query := url.Values{"webhook": r.form.Values["webhook"]}
	if f, err := r.admin.Feed(r.caller, search); err == nil {
		return r.redirect(withQuery(feedPath(f.ID), query))
	}
	feeds, err := r.admin.Feeds(r.caller, wire.FeedQuery{Search: search, Page: wire.Page{Limit: 2}})
	if post, parseErr := url.Parse(search); err == nil && len(feeds.Data) == 0 && parseErr == nil && post.Host != "" {
		// A link as it was shared may differ from the feed's in its scheme and query.
		search = strings.TrimPrefix(post.Host, "www.")
		query.Set("search", strings.TrimSuffix(post.EscapedPath(), "/"))
		feeds, err = r.admin.Feeds(r.caller, wire.FeedQuery{Search: search, Page: wire.Page{Limit: 2}})
	}
	if err != nil {
		return err
	}
	if len(feeds.Data) == 1 {
		return r.redirect(withQuery(feedPath(feeds.Data[0].ID), query))
	}
	return r.redirect(withQuery("feeds", url.Values{"search": {search}}))
}

func withQuery(path string, query url.Values) string {
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

func feedPath(id int64) string { return fmt.Sprint("feeds/", id) }

func webhookPath(id int64) string { return fmt.Sprint("webhooks/", id) }
