package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/lib/opml"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// A file is imported in pieces, so that there is progress to show. Each piece
// costs the server a pass over the user's feeds, so there are only a few.
const (
	importPieces  = 20
	smallestPiece = 100
)

// alikeProblems is how many problems with one message are printed, so that they do not crowd out the others.
const alikeProblems = 10

// listedOutlines is how many of those that were added or skipped are printed.
const listedOutlines = 30

func (a *app) feedsImport() *cobra.Command {
	var tags []string
	var allowPrivate bool
	var since wire.Moment
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Follow the feeds of an OPML file",
		Long: `Follow the feeds of an OPML file, or - for standard input. Folders become tags,
and a file from 'feeds export' restores each feed's settings. If some of its feeds
have allow_private, they need --allow-private, which then applies to those alone.

Nothing is fetched now. Each feed's first poll announces only the entries dated
after the import, or after --announce-since. That is a duration, or a time in UTC
unless it has an offset.

A feed that you follow already, or that the file lists twice, is skipped, even if
its address is spelt another way. An outline that cannot be imported is reported
with its line and gives exit status 1, and the others are kept.`,
		Example: `  feedlatch feeds import subscriptions.opml
  feedlatch feeds import team.opml --tag team --announce-since 2026-03-02T08:15Z`,
		RunE: func(cmd *cobra.Command, args []string) error {
			query := url.Values{"tag": tags}
			if allowPrivate {
				query.Set("allowPrivate", "true")
			}
			if since != (wire.Moment{}) {
				query.Set("announceSince", since.String())
			}
			result, err := a.importFile(cmd.Context(), args[0], query)
			if err != nil {
				if result.Added > 0 {
					a.warn("the import stopped after adding " + count(result.Added, "feed") + "; run it again to add the rest")
				}
				return err
			}
			err = a.report(result, func(out *printer) { a.printImport(out, args[0], result) })
			if result.Added > 0 {
				from := model.Moment(since).Time(time.Now())
				a.hint("The first poll of each announces only the entries dated after %s.", exact(wire.At(from)))
				a.sayIfIdle("nothing is polled")
			}
			return cmp.Or(err, when(len(result.Problems) > 0, errReported))
		},
	}
	cmd.Flags().Var(appendTo(&tags, words), "tag", "give every feed that is added this `TAG` too (repeatable)")
	cmd.Flags().Var(parseInto(&since, wire.ParseMoment), "announce-since", wire.FeedSettings.Named("announceSince").Flag.Usage)
	cmd.Flags().BoolVar(&allowPrivate, "allow-private", false, "let the feeds be on this machine or a private network")
	return cmd
}

func (a *app) importFile(ctx context.Context, path string, query url.Values) (wire.ImportResult, error) {
	total := wire.ImportResult{Problems: []wire.ImportProblem{}, Outlines: []wire.ImportOutline{}, Warnings: []string{}}
	data, err := a.readFile(path, wire.MaxOPML)
	if err != nil {
		return total, err
	}
	feeds, unread, err := opml.Parse(data)
	if err != nil {
		return total, usagef("%s: %w", path, err)
	}
	for _, p := range unread {
		total.Problems = append(total.Problems, wire.ImportProblem(p))
	}
	bar := a.progress("Importing", len(feeds))
	defer bar.Clear() //nolint:errcheck // only decoration
	for piece := range slices.Chunk(feeds, max(smallestPiece, len(feeds)/importPieces)) {
		result, err := a.importPiece(ctx, piece, query)
		if err != nil {
			return total, err
		}
		total.Added += result.Added
		total.Existing += result.Existing
		total.Problems = append(total.Problems, result.Problems...)
		total.Outlines = append(total.Outlines, result.Outlines...)
		total.Warnings = append(total.Warnings, result.Warnings...)
		_ = bar.Add(len(piece))
	}
	slices.Sort(total.Warnings)
	total.Warnings = slices.Compact(total.Warnings) // Each piece repeats those about the whole import.
	slices.SortStableFunc(total.Problems, func(a, b wire.ImportProblem) int { return cmp.Compare(a.Line, b.Line) })
	slices.SortStableFunc(total.Outlines, func(a, b wire.ImportOutline) int { return cmp.Compare(a.Line, b.Line) })
	return total, nil
}

// importPiece sends some of a file's feeds. The lines that it reports are
// those of the user's file, not of what was sent.
func (a *app) importPiece(ctx context.Context, piece []opml.Feed, query url.Values) (wire.ImportResult, error) {
	var body bytes.Buffer
	if err := opml.Write(&body, piece, ""); err != nil {
		return wire.ImportResult{}, err
	}
	r := post("/v1/opml", opmlBody(body.Bytes()))
	r.query = query
	result, err := call[wire.ImportResult](ctx, a, r)
	if err != nil {
		return result, err
	}
	sent, _, err := opml.Parse(body.Bytes())
	keyOf := func(f opml.Feed) string { return f.Name() + " " + f.URL } // masked URLs can be equal
	keyAt, byKey, byTitle := map[int]string{}, map[string]opml.Feed{}, map[string]opml.Feed{}
	for _, f := range sent {
		keyAt[f.Line] = keyOf(f)
	}
	for _, f := range piece {
		byKey[keyOf(f)], byTitle[f.Title] = f, f
	}
	original := func(line int, title string) opml.Feed {
		if f, ok := byKey[keyAt[line]]; ok {
			return f
		}
		// A URL with a character that XML forbids does not come back as it was.
		return byTitle[title]
	}
	for i, p := range result.Problems {
		result.Problems[i].Line = original(p.Line, p.Title).Line
	}
	for i, o := range result.Outlines {
		f := original(o.Line, o.Title)
		result.Outlines[i].Line = f.Line
		result.Outlines = append(result.Outlines, admin.RepeatedOutlines(f, o.Feed)...)
	}
	return result, err
}

func (a *app) printImport(out *printer, path string, r wire.ImportResult) {
	for _, o := range r.Outlines[:min(len(r.Outlines), listedOutlines)] {
		outcome := "added as " + o.Feed
		if o.Skipped != "" {
			outcome = fmt.Sprintf("skipped: %s (%s)", o.Skipped, o.Feed)
		}
		a.stderr.line("%s %s", faint(fmt.Sprintf("%s:%d:", path, o.Line)), when(o.Title != "", o.Title+": ")+outcome)
	}
	if more := len(r.Outlines) - listedOutlines; more > 0 {
		a.stderr.line("  and %d more; --json lists them all", more)
	}
	total, seen := map[string]int{}, map[string]int{}
	for _, p := range r.Problems {
		total[p.Message]++
	}
	for _, p := range r.Problems {
		seen[p.Message]++
		if seen[p.Message] > alikeProblems {
			continue
		}
		a.stderr.line("%s %s", bad(fmt.Sprintf("%s:%d:", path, p.Line)), when(p.Title != "", p.Title+": ")+p.Message)
		if more := total[p.Message] - alikeProblems; more > 0 && seen[p.Message] == alikeProblems {
			a.stderr.line("  and %d more with this problem; --json lists them all", more)
		}
	}
	a.warnAll(r.Warnings)
	summary := "Added " + count(r.Added, "feed")
	if r.Existing > 0 {
		summary += fmt.Sprintf("; %d already followed", r.Existing)
	}
	if n := r.Repeated(); n > 0 {
		summary += fmt.Sprintf("; %d listed again", n)
	}
	if len(r.Problems) > 0 {
		summary += "; " + count(len(r.Problems), "problem")
	}
	out.line("%s.", summary)
}

func (a *app) feedsExport() *cobra.Command {
	var wholeURLs bool
	cmd := &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write the feeds as OPML",
		Long: `Write your feeds as OPML, to standard output or a file. It holds their settings
and whether they are paused, but not backfill and announce_since, which would
announce old entries again.

The secrets in URLs, passwords, tls, and headers other than User-Agent, Accept and
Accept-Language are masked; 'feedlatch backup' keeps those. With --server, so are
all headers.`,
		Example: `  feedlatch feeds export > feeds.opml
  feedlatch feeds export --user alice alice.opml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.json {
				return usagef("an export is OPML; for JSON, use: feedlatch feeds list --json")
			}
			query := url.Values{}
			if wholeURLs {
				query.Set("wholeUrls", "true")
			}
			body, err := a.send(cmd.Context(), get("/v1/opml", query))
			if err != nil {
				return err
			}
			data, err := io.ReadAll(body)
			err = cmp.Or(err, body.Close(), a.disconnect())
			if err != nil {
				return err
			}
			feeds, _, err := opml.Parse(data)
			if err != nil {
				return err
			}
			if warning := admin.ExportWarning(feeds); warning != "" {
				a.warn(warning)
			}
			if len(args) > 0 && args[0] != "-" {
				return os.WriteFile(args[0], data, 0o600) // URLs may hold tokens
			}
			_, err = a.stdout.Write(data)
			return err
		},
	}
	cmd.Flags().BoolVar(&wholeURLs, "whole-urls", false, "keep the passwords and tokens in URLs, as another reader needs them")
	return cmd
}
