package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/feedlatch/feedlatch/internal/lib/opml"
	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// importers is how many feeds are added at once, and so may share a commit.
const importers = 512

// ImportOptions apply to every feed of an import.
type ImportOptions struct {
	Tags          []string
	AllowPrivate  bool
	AnnounceSince string // as it was typed
}

// Import adds the feeds of an OPML file that c does not follow yet in any
// spelling. It fetches nothing. If it is interrupted, what was added stays, and
// importing again adds the rest.
func (a *Admin) Import(ctx context.Context, c Caller, data []byte, o ImportOptions) (wire.ImportResult, error) {
	if len(data) > wire.MaxOPML {
		return wire.ImportResult{}, fail(wire.CodeTooLarge, "an OPML file may have at most %d MB; split it", wire.MaxOPML>>20)
	}
	since, err := parseMoment("announceSince", o.AnnounceSince)
	if err != nil {
		return wire.ImportResult{}, err
	}
	k := a.checker(c)
	k.AnnounceSince(since)
	k.Private(o.AllowPrivate)
	k.Tags(o.Tags)
	if err := k.Err(); err != nil {
		return wire.ImportResult{}, err
	}
	outlines, unread, err := opml.Parse(data)
	if err != nil {
		return wire.ImportResult{}, fail(wire.CodeInvalid, "%v", err)
	}
	followed, taken := map[string]string{}, map[string]bool{"": true}
	room := a.quota(c).MaxFeeds
	err = a.eachFeed(c, func(f model.FeedInfo) {
		room--
		followed[weburl.Key(f.URL)] = f.Name
		followed[weburl.Key(redact.URL(f.URL))] = f.Name
		taken[fold(f.Name)] = true
	})
	if err != nil {
		return wire.ImportResult{}, err
	}

	outcomes := make([]importOutcome, len(outlines))
	unfollowed := 0
	for i, outline := range outlines {
		outcomes[i].feed = followed[weburl.Key(outline.URL)]
		if outcomes[i].feed == "" {
			unfollowed++
		}
	}
	if err := a.spendOnImport(c, min(unfollowed, max(room, 0))); err != nil {
		return wire.ImportResult{}, err
	}

	group, running := errgroup.WithContext(ctx)
	group.SetLimit(importers)
	for i, outline := range outlines {
		if running.Err() != nil {
			break
		}
		outcome := &outcomes[i]
		if outcome.feed != "" {
			continue
		}
		f := k.Feed(wire.FeedInput{
			Feed: model.Feed{
				Name: outline.Name, URL: outline.URL, Schedule: outline.Schedule,
				Tags: slices.Concat(outline.Tags, o.Tags), AllowPrivate: o.AllowPrivate, AnnounceSince: since,
			},
			Identity: outline.Identity,
		})
		if errors.As(k.Err(), &outcome.refusal) {
			continue
		}
		// Names are chosen before the feeds are added at once, so that the file's order decides.
		names := append([]string{f.Name, validate.TitleName(outline.Title)}, validate.URLNames("feed", f.URL)...)
		for len(names) > 1 && taken[fold(names[0])] {
			names = names[1:]
		}
		taken[fold(names[0])] = true
		group.Go(func() error {
			added, err := a.addFeed(c, f, names)
			if err == nil {
				outcome.feed, outcome.added = added.Name, true
			} else if !errors.As(err, &outcome.refusal) {
				return err
			}
			return nil
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return wire.ImportResult{}, err
	}
	result := importResult(outlines, outcomes, unread)
	if result.Added > 0 && !since.IsZero() {
		result.Warnings = append(result.Warnings, a.warnIfNoWebhook(c)...)
	}
	return result, nil
}

// An importOutcome is what became of one feed of a file.
type importOutcome struct {
	feed    string // the name under which it is followed
	added   bool
	refusal *wire.Error
}

func importResult(outlines []opml.Feed, outcomes []importOutcome, problems []opml.Problem) wire.ImportResult {
	r := wire.ImportResult{Outlines: []wire.ImportOutline{}, Warnings: []string{}}
	for i, f := range outlines {
		outcome := outcomes[i]
		line := wire.ImportOutline{Line: f.Line, Title: validate.WithoutSecrets(f.Title), Feed: outcome.feed}
		switch refusal := outcome.refusal; {
		case outcome.added:
			r.Added++
			for _, warning := range validate.FeedWarnings(f.URL) {
				r.Warnings = append(r.Warnings, outcome.feed+": "+warning)
			}
		case refusal == nil || refusal.Code == wire.CodeConflict && refusal.Field == "url":
			r.Existing++
			line.Skipped = "you follow it already"
		default:
			problems = append(problems, opml.Problem{Line: f.Line, Title: f.Title, Message: refusal.Message})
			continue
		}
		r.Outlines = append(r.Outlines, line)
		r.Outlines = append(r.Outlines, RepeatedOutlines(f, outcome.feed)...)
	}
	slices.SortStableFunc(r.Outlines, func(a, b wire.ImportOutline) int { return cmp.Compare(a.Line, b.Line) })
	slices.SortStableFunc(problems, func(a, b opml.Problem) int { return cmp.Compare(a.Line, b.Line) })
	r.Problems = each(problems, func(p opml.Problem) wire.ImportProblem {
		return wire.ImportProblem{Line: p.Line, Title: validate.WithoutSecrets(p.Title), Message: p.Message}
	})
	return r
}

// RepeatedOutlines reports the later outlines of f, which is followed under name.
func RepeatedOutlines(f opml.Feed, name string) []wire.ImportOutline {
	why := wire.NullString(fmt.Sprint("it is the same feed as on line ", f.Line))
	return each(f.Repeats, func(r opml.Repeat) wire.ImportOutline {
		return wire.ImportOutline{Line: r.Line, Title: validate.WithoutSecrets(r.Title), Feed: name, Skipped: why}
	})
}

// Export writes c's feeds as OPML, without headers or passwords. Secrets in
// their URLs are masked, unless c is local and could read the database anyway.
func (a *Admin) Export(c Caller, w io.Writer) error {
	var feeds []opml.Feed
	err := a.eachFeed(c, func(f model.FeedInfo) {
		f = a.maskTokens(f)
		outline := opml.Feed{
			Title: f.Status.Title, URL: f.URL, SiteURL: redact.URL(f.Status.SiteURL), Tags: f.Tags, Name: f.Name, Schedule: f.Schedule,
			Partial: f.Select.Item != "" || f.FullText,
		}
		if f.ByGUID {
			outline.Identity = wire.IdentityGUID
		}
		if !c.Local {
			outline.URL = redact.Setting(f.URL, f.MaskedURL)
		}
		feeds = append(feeds, outline)
	})
	if err != nil {
		return err
	}
	return opml.Write(w, feeds)
}
