package admin

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/feedlatch/feedlatch/internal/opml"
	"github.com/feedlatch/feedlatch/internal/redact"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
)

// importers is how many feeds are added at once, and so may share a commit.
const importers = 512

// ImportOptions apply to every feed of an import.
type ImportOptions struct {
	Tags         []string
	AllowPrivate bool
}

// Import adds the feeds of an OPML file that c does not follow yet. It fetches
// nothing, and each feed's first poll is silent. If it is interrupted, what was
// added stays, and importing again adds the rest.
func (a *Admin) Import(ctx context.Context, c Caller, data []byte, o ImportOptions) (wire.ImportResult, error) {
	if len(data) > wire.MaxOPML {
		return wire.ImportResult{}, fail(wire.CodeTooLarge, "an OPML file may have at most %d MB; split it", wire.MaxOPML>>20)
	}
	k := a.checker(c)
	k.private(o.AllowPrivate)
	k.tags(o.Tags)
	if err := k.err(); err != nil {
		return wire.ImportResult{}, err
	}
	outlines, unread, err := opml.Parse(data)
	if err != nil {
		return wire.ImportResult{}, fail(wire.CodeInvalid, "%v", err)
	}
	followed, taken := map[string]bool{}, map[string]bool{"": true}
	err = a.eachFeed(c, func(f store.FeedInfo) {
		followed[f.URL], followed[redact.URL(f.URL)], taken[fold(f.Name)] = true, true, true
	})
	if err != nil {
		return wire.ImportResult{}, err
	}

	var added atomic.Int64
	refusals := make([]*wire.Error, len(outlines))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(importers)
	for i, outline := range outlines {
		if running.Err() != nil {
			break
		}
		if followed[outline.URL] {
			continue
		}
		f := k.feed(wire.FeedInput{
			Name: outline.Name, URL: outline.URL, Schedule: outline.Schedule, Identity: outline.Identity,
			Tags: slices.Concat(outline.Tags, o.Tags), AllowPrivate: o.AllowPrivate,
		})
		if errors.As(k.err(), &refusals[i]) {
			continue
		}
		// Names are claimed here, in the file's order, and not by a race.
		names := append([]string{f.Name, titleName(outline.Title)}, urlNames("feed", f.URL)...)
		for len(names) > 1 && taken[fold(names[0])] {
			names = names[1:]
		}
		taken[fold(names[0])] = true
		group.Go(func() error {
			_, err := a.addFeed(c, f, names)
			if err == nil {
				added.Add(1)
			} else if !errors.As(err, &refusals[i]) {
				return err
			}
			return nil
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return wire.ImportResult{}, err
	}
	return importResult(outlines, refusals, unread, int(added.Load())), nil
}

func importResult(outlines []opml.Feed, refusals []*wire.Error, problems []opml.Problem, added int) wire.ImportResult {
	existing := len(outlines) - added
	for i, r := range refusals {
		if r != nil && (r.Code != wire.CodeConflict || r.Field != "url") {
			existing--
			problems = append(problems, opml.Problem{Line: outlines[i].Line, Title: outlines[i].Title, Message: r.Message})
		}
	}
	slices.SortStableFunc(problems, func(a, b opml.Problem) int { return cmp.Compare(a.Line, b.Line) })
	return wire.ImportResult{
		Added: added, Existing: existing,
		Problems: each(problems, func(p opml.Problem) wire.ImportProblem {
			return wire.ImportProblem{Line: p.Line, Title: withoutSecrets(p.Title), Message: p.Message}
		}),
	}
}

// Export writes c's feeds as OPML, without headers or passwords. Secrets in
// their URLs are masked, unless c is local and could read the database anyway.
func (a *Admin) Export(c Caller, w io.Writer) error {
	var feeds []opml.Feed
	err := a.eachFeed(c, func(f store.FeedInfo) {
		outline := opml.Feed{
			Title: f.Status.Title, URL: f.URL, SiteURL: redact.URL(f.Status.SiteURL), Tags: f.Tags, Name: f.Name, Schedule: f.Schedule,
		}
		if f.ByGUID {
			outline.Identity = identityGUID
		}
		if !c.Local {
			outline.URL = redact.URL(f.URL)
		}
		feeds = append(feeds, outline)
	})
	if err != nil {
		return err
	}
	return opml.Write(w, feeds)
}
