package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) explainCommand() *cobra.Command {
	var q wire.ExplainQuery
	var everywhere bool
	cmd := &cobra.Command{
		Use:   "explain FEED [TEXT]",
		Short: "Say why an entry was or was not announced",
		Long: `Show how each version of a feed's recent entries was classified and why, and what
became of it at the webhooks that follow the feed or have had the entry. TEXT
chooses the entries that have had it in their title, link or guid.

Give a post's link or whole title in place of FEED, or TEXT alone with
--all-feeds, to look for it in every feed.`,
		Example: `  feedlatch explain go-blog
  feedlatch explain go-blog "Go 1.26"
  feedlatch explain https://go.dev/blog/go1.26
  feedlatch explain --all-feeds "Go 1.26"`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 && strings.TrimSpace(args[1]) == "" {
				args = args[:1] // every entry contains the empty text
			}
			return asUsed(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			isLink := strings.Contains(args[0], "/") // which no name has
			switch {
			case len(args) == 1 && (everywhere || isLink):
				q.Search = args[0]
				return a.explainEverywhere(cmd.Context(), q)
			case everywhere:
				return usagef("with --all-feeds give only the TEXT, in quotes if it has spaces")
			case len(args) == 1 && !a.json: // JSON keeps to one shape.
				return a.explainFeedOrTitle(cmd.Context(), args[0], q)
			}
			q.Search = strings.Join(args[1:], "")
			return ask(cmd.Context(), a, explainFeedRequest(args[0], q), func(out *printer, e wire.Explanation) {
				a.printFeedExplanation(out, e, q)
				a.hintAtTheRest(q, e)
			})
		},
	}
	limitFlag(cmd, &q.Limit, 20, "explain at most `N` entries, or all that are on record with 0")
	cmd.Flags().BoolVar(&everywhere, "all-feeds", false, "take the only argument as TEXT, and look for it in every feed")
	cmd.Flags().BoolVar(&q.AllWebhooks, "all-webhooks", false, "also show the webhooks that neither follow the feed nor have had the entry")
	return a.managing(cmd)
}

// explainRequest asks for one page. In q, a limit of zero means all.
func explainRequest(path string, q wire.ExplainQuery) request {
	q.Limit = min(cmp.Or(q.Limit, wire.MaxPageSize), wire.MaxPageSize)
	return get(path, q.Values())
}

// explainFeedRequest needs no second page, since a feed keeps fewer verdicts than one can hold.
func explainFeedRequest(feed string, q wire.ExplainQuery) request {
	return explainRequest(at("feeds", feed)+"/explain", q)
}

func (a *app) explainEverywhere(ctx context.Context, q wire.ExplainQuery) error {
	all, err := a.collectExplanations(ctx, q)
	if err != nil {
		return err
	}
	return a.report(all, func(out *printer) { a.printExplanations(out, all, q) })
}

// collectExplanations follows the pages until it has q.Limit entries, or all if that is zero.
func (a *app) collectExplanations(ctx context.Context, q wire.ExplainQuery) (wire.Explanations, error) {
	all, err := call[wire.Explanations](ctx, a, explainRequest("/v1/explain", q))
	for err == nil && all.Next != "" && (q.Limit == 0 || entriesIn(all.Feeds) < q.Limit) {
		rest := q
		rest.After, rest.Limit = string(all.Next), max(q.Limit-entriesIn(all.Feeds), 0)
		var page wire.Explanations
		page, err = call[wire.Explanations](ctx, a, explainRequest("/v1/explain", rest))
		all.Feeds, all.Next = joinByFeed(all.Feeds, page.Feeds), page.Next
	}
	return all, err
}

func entriesIn(feeds []wire.Explanation) (n int) {
	for _, e := range feeds {
		n += len(e.Timelines)
	}
	return n
}

func joinByFeed(feeds, more []wire.Explanation) []wire.Explanation {
	for _, e := range more {
		i := slices.IndexFunc(feeds, func(known wire.Explanation) bool { return known.Feed.ID == e.Feed.ID })
		if i < 0 {
			feeds = append(feeds, e)
			continue
		}
		feeds[i].Timelines = append(feeds[i].Timelines, e.Timelines...)
		feeds[i].Entries = append(feeds[i].Entries, e.Entries...)
		feeds[i].LeftOut = max(feeds[i].LeftOut, e.LeftOut)
	}
	return feeds
}

// explainFeedOrTitle shows all that a lone argument can mean: the feed with that
// name or id, and the posts with that very title.
func (a *app) explainFeedOrTitle(ctx context.Context, text string, q wire.ExplainQuery) error {
	feed, feedErr := call[wire.Explanation](ctx, a, explainFeedRequest(text, q))
	if refusal, ok := errors.AsType[*wire.Error](feedErr); feedErr != nil && (!ok || refusal.Code != wire.CodeNotFound) {
		return feedErr
	}
	byTitle := wire.ExplainQuery{Search: text, AllWebhooks: q.AllWebhooks, Page: wire.Page{Limit: 1}} // No limit cuts off an exact title.
	all, err := a.collectExplanations(ctx, byTitle)
	titled, _ := all.ByExactness()
	if feedErr != nil && len(titled) == 0 {
		return feedErr
	}
	if err != nil {
		a.warn("posts with this title could not be looked for: " + err.Error())
	}
	return a.report(feed, func(out *printer) {
		if feedErr == nil {
			a.printFeedExplanation(out, feed, q)
		}
		if feedErr == nil && len(titled) > 0 {
			out.line("\nPosts titled \"%s\":\n", text)
		}
		a.printEntriesOf(out, titled, q)
		a.hintAtTheRest(q, append(titled, feed)...)
	})
}
