package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/daemon"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// maxFeedFile is the default limit of a feed's body.
const maxFeedFile = 50 << 20

func (a *app) feedsPoll() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "poll [FEED]",
		Short: "Poll a feed now, and wait for the result",
		Long: `Poll one feed, or with --all every active one, whatever its schedule says.
Of several, the table leaves out those that are unchanged.
The exit status is 1 if a poll fails, or if its site has asked for a pause.`,
		Example: `  feedlatch feeds poll go-blog
  feedlatch feeds poll --all`,
		Args:              asUsed,
		ValidArgsFunction: firstArg(a.feedNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			if all == (len(args) > 0) {
				return usagef("give either a FEED or --all")
			}
			if all {
				list, err := call[wire.List[wire.PollResult]](cmd.Context(), a, post("/v1/poll", nil))
				if err != nil {
					return err
				}
				return a.reportPolls(list, list.Data)
			}
			result, err := call[wire.PollResult](cmd.Context(), a, post(at("feeds", args[0])+"/poll", nil))
			if err != nil {
				return err
			}
			return a.reportPolls(result, []wire.PollResult{result})
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "poll every active feed")
	return cmd
}

func (a *app) reportPolls(reply any, results []wire.PollResult) error {
	var fresh, failed, unchanged int
	t := newTable("FEED", "OUTCOME", "ENTRIES OR ERROR")
	for _, r := range results {
		detail := plain(tally(r.Verdicts))
		if r.Outcome == "failed" || r.Outcome == "held" {
			failed++
			detail = bad(string(r.Error))
		}
		fresh += r.Verdicts.New
		if r.Outcome == "unchanged" && len(results) > 1 {
			unchanged++
			continue
		}
		t.add(r.Feed, state(r.Outcome), detail)
	}
	err := a.report(reply, func(out *printer) {
		if len(results) == 0 {
			a.hint("No feed is active. To follow one: %s", a.suggest("feeds add URL"))
			return
		}
		listed := unchanged < len(results)
		if listed {
			out.table(t)
		}
		if len(results) > 1 {
			if listed {
				out.line("")
			}
			out.line("Polled %s: %s, %d failed, %d unchanged.", count(len(results), "feed"), count(fresh, "new entry"), failed, unchanged)
		}
	})
	if fresh > 0 {
		a.sayIfIdle("the new entries wait")
	}
	return cmp.Or(err, when(failed > 0, errReported))
}

func tally(v wire.Verdicts) string {
	counts := []int{v.New, v.Updated, v.Duplicate, v.Old, v.Baseline, v.Unchanged}
	var parts []string
	for i, class := range []string{"new", "updated", "duplicate", "old", "baseline", "unchanged"} {
		if counts[i] > 0 {
			parts = append(parts, fmt.Sprint(counts[i], " ", class))
		}
	}
	return strings.Join(parts, ", ")
}

func (a *app) feedsPreview() *cobra.Command {
	var in wire.FeedPatch
	cmd := &cobra.Command{
		Use:   "preview URL|FILE",
		Short: "Show what would be read from a feed, and store nothing",
		Long: `Show the entries that feedlatch reads from a URL, a file, or - for standard
input. Nothing is stored or announced. --json adds each entry's id, author,
summary, categories and media.`,
		Example: `  feedlatch feeds preview https://go.dev/blog/feed.atom
  feedlatch feeds preview public/index.xml --json`,
		Args:              asUsed,
		ValidArgsFunction: firstArg(anyFile),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var preview wire.Preview
			if strings.Contains(args[0], "://") {
				in.URL = wire.Set(args[0])
				preview, err = a.previewURL(cmd.Context(), in)
			} else {
				preview, err = a.previewFile(args[0])
			}
			if err != nil {
				return err
			}
			return a.report(preview, func(out *printer) { printPreview(out, preview) })
		},
	}
	a.fetchFlags(cmd, &in)
	return cmd
}

// previewURL leaves the data directory alone unless a daemon answers there, or
// the user to act as must be looked up in it.
func (a *app) previewURL(ctx context.Context, in wire.FeedPatch) (wire.Preview, error) {
	dir, _ := a.source().Dir() // connecting reports what is wrong
	if a.link.server == "" && a.link.user == "" && !daemon.Listens(ctx, dir) {
		scratch, err := os.MkdirTemp("", "feedlatch-")
		if err != nil {
			return wire.Preview{}, err
		}
		defer os.RemoveAll(scratch)
		defer a.disconnect() //nolint:errcheck // the database is thrown away
		a.dataDir = scratch
	}
	return call[wire.Preview](ctx, a, post("/v1/preview", in))
}

func (a *app) previewFile(path string) (wire.Preview, error) {
	data, err := a.readFile(path, maxFeedFile)
	if errors.Is(err, fs.ErrNotExist) {
		return wire.Preview{}, usagef("there is no file %q; if it is an address, start it with https://", path)
	}
	if err != nil {
		return wire.Preview{}, err
	}
	return admin.PreviewFile(data)
}

func printPreview(out *printer, p wire.Preview) {
	out.line("%s", strong(cmp.Or(p.Title, "(no title)")))
	var s sheet
	s.add("URL", p.URL, when(p.Discovered, faint("linked from the page you gave")))
	s.add("Site", p.SiteURL)
	s.add("Format", p.Format)
	s.add("Entries", len(p.Entries))
	out.sheet(s)
	if len(p.Entries) == 0 {
		return
	}
	t := newTable("PUBLISHED", "TITLE", "LINK")
	for _, e := range p.Entries {
		t.add(relative(e.PublishedAt), loose(e.Title), loose(e.URL))
	}
	out.line("")
	out.table(t)
	if slices.ContainsFunc(p.Entries, func(e wire.Entry) bool { return e.ExternalID == "" && e.URL == "" }) {
		out.line("\nSome entries have neither an id nor a link, so only their text tells them apart.")
	}
}
