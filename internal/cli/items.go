package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const feedOutEntries = 100 // as the routes give

// feedOutPaths are the routes of the values of --format.
var feedOutPaths = map[string]string{"atom": "/v1/items.atom", "jsonfeed": "/v1/items.json"}

func (a *app) itemsCommand() *cobra.Command {
	return a.managing(group(&cobra.Command{
		Use:        "items",
		SuggestFor: []string{"item", "entries", "search"},
		Short:      "Search the entries that have arrived, or write them as a feed",
		Long:       "Each new entry is stored for delivery.retention or until storage runs out, whether or not a webhook got it.",
		Example:    "  feedlatch items list --search openssl --since 7d",
	}, a.itemsList()))
}

func (a *app) itemsList() *cobra.Command {
	var query wire.ItemQuery
	var limit int
	var format string
	cmd := &cobra.Command{
		Use:        "list",
		SuggestFor: []string{"ls", "search"},
		Short:      "List stored entries with where they went, newest first",
		Long: `List the stored entries, newest first, each with the webhooks that it went to.
A TIME is how long ago (2d), a date, or an RFC 3339 time, and goes by when an
entry arrived. --format writes the newest as a feed, each entry once.

` + ruleHelp,
		Example: `  feedlatch items list --search title:openssl --since 7d
  feedlatch items list --webhook chat
  feedlatch items list --tag security --format atom > security.xml`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if format != "" {
				if !cmd.Flags().Changed("limit") {
					limit = feedOutEntries
				}
				return a.writeFeedOut(cmd.Context(), format, query, limit)
			}
			if query.Title != "" {
				return usagef("--title is for a feed; add --format atom or --format jsonfeed")
			}
			query.Order, query.Deliveries = cmp.Or(query.Order, wire.OrderNewest), true
			items, err := a.searchItems(cmd.Context(), query, limit)
			if err != nil {
				return err
			}
			if items.Gap {
				a.warnAll([]string{"Some entries after that cursor were deleted to keep within your storage quota."})
			}
			return a.report(items, func(out *printer) { a.printItems(out, items) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(single(&query.Search), "search", "only those that match this `RULE`")
	flags.Var(single(&query.Feed), "feed", "only those from this `FEED`")
	flags.Var(single(&query.Tag), "tag", "only those from the feeds with this `TAG`")
	flags.Var(single(&query.Webhook), "webhook", "only those that the present settings of this `WEBHOOK` pass")
	flags.Var(required(&query.Since), "since", "only those that arrived since this `TIME`")
	flags.Var(required(&query.Until), "until", "only those that arrived before this `TIME`, or up to the end of this date")
	flags.Var(required(&query.Order), "order", "list them in this `ORDER`: newest (the default) or oldest first")
	limitFlag(cmd, &limit, 50, "list at most `N`, or all with 0; a feed has 100, and at most 1000")
	flags.StringVar(&query.After, "after", "", "go on from this `CURSOR`, which the page before gave")
	flags.Var(required(&format), "format", "write a feed in this `FORMAT`: atom or jsonfeed")
	flags.Var(required(&query.Title), "title", "give the feed this `TITLE`")
	cmd.MarkFlagsMutuallyExclusive("format", "order")
	completeFlag(cmd, "webhook", a.webhookNames)
	completeFlag(cmd, "feed", a.feedNames)
	completeFlag(cmd, "order", oneOf(wire.OrderNewest, wire.OrderOldest))
	completeFlag(cmd, "format", oneOf("atom", "jsonfeed"))
	return cmd
}

// searchItems follows the pages until it has limit items, or all if limit is zero.
func (a *app) searchItems(ctx context.Context, query wire.ItemQuery, limit int) (wire.Items, error) {
	all := wire.Items{List: wire.List[wire.Item]{Data: []wire.Item{}}}
	work, period := a.longWork("Searching"), time.Duration(0)
	defer work.close()
	for began := time.Now(); ; {
		query.Limit = wire.MaxPageSize
		if limit > 0 {
			query.Limit = min(query.Limit, limit-len(all.Data))
		}
		page, err := call[wire.Items](ctx, a, get("/v1/items", query.Values()))
		all.Data, all.Next, all.ReadTo = append(all.Data, page.Data...), page.Next, cmp.Or(page.ReadTo, all.ReadTo)
		all.Gap = all.Gap || page.Gap
		if err != nil || page.Next == "" || len(all.Data) == limit && limit > 0 {
			return all, err
		}
		query.After = string(page.Next)
		if period == 0 {
			period = began.Sub(a.oldestItem(ctx, query.Since))
		}
		share := float64(began.Sub(page.ReadTo.Time)) / float64(period)
		if !strings.EqualFold(query.Order, wire.OrderNewest) {
			share = 1 - share
		}
		work.show(min(max(share, 0), 1))
	}
}

// oldestItem returns when the oldest stored item from since on arrived, or zero. It serves only to show progress.
func (a *app) oldestItem(ctx context.Context, since string) time.Time {
	first, _ := call[wire.Items](ctx, a, get("/v1/items", wire.ItemQuery{Since: since, Page: wire.Page{Limit: 1}}.Values()))
	return first.ReadTo.Time
}

func (a *app) printItems(out *printer, items wire.Items) {
	if len(items.Data) == 0 {
		a.hint("No stored entry matches. What a feed lists at its first poll is not stored; for that, try %s", a.suggest("explain FEED"))
		return
	}
	t := newTable("ARRIVED", "FEED", "TITLE", "WENT TO")
	for _, item := range items.Data {
		shown := item.Shown()
		title := eventTitle(item.Type, shown.Entry.Title, shown.Entry.URL)
		t.add(relative(item.CreatedAt), shown.Feed.Name, cuttable(title), wentTo(item.Deliveries))
	}
	out.table(t)
	if items.Next != "" {
		a.hint("For more, add %s", accent("--after "+string(items.Next)))
	}
}

// eventTitle names an item event in a list.
func eventTitle(eventType, title, link string) string {
	return when(eventType != "item.created", "[update] ") + cmp.Or(title, link, "(no title)")
}

func wentTo(deliveries []wire.ItemDelivery) span {
	if len(deliveries) == 0 {
		return faint("nowhere")
	}
	return cuttable(strings.Join(each(deliveries, func(d wire.ItemDelivery) string {
		var notes []string
		if d.AtEdit {
			notes = append(notes, "at an edit")
		}
		if d.Cancelled {
			notes = append(notes, "cancelled")
		} else if d.Status != wire.StatusSuccess {
			notes = append(notes, d.Status)
		}
		return d.Webhook + when(notes != nil, " ("+strings.Join(notes, ", ")+")")
	}), ", "))
}

func (a *app) writeFeedOut(ctx context.Context, format string, query wire.ItemQuery, limit int) error {
	path := feedOutPaths[strings.ToLower(format)]
	switch {
	case path == "":
		return usagef("--format takes atom or jsonfeed")
	case a.json:
		return usagef("give --format or --json, not both; --format jsonfeed writes a feed in JSON")
	}
	query.Limit, query.Standalone = cmp.Or(limit, wire.MaxPageSize), true
	feed, err := a.readReply(ctx, get(path, query.Values()))
	if err != nil {
		return err
	}
	return a.report(nil, func(out *printer) { _, _ = out.Write(feed) }) // The printer keeps its own error.
}
