package admin

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/redact"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store"
)

// bareSite matches a site's address as people say it, without a scheme.
var bareSite = regexp.MustCompile(`^[\pL\d-]+(\.[\pL\d-]+)*\.\pL{2,}(/|$)`)

// AddFeed follows a feed, or the one that a site's page links to, and polls it
// for its baseline. Unless in.Force, one that cannot be read now is refused.
func (a *Admin) AddFeed(ctx context.Context, c Caller, in wire.AddFeed) (wire.AddedFeed, error) {
	f, err := a.prepareFetch(ctx, c, in.FeedInput)
	if err != nil {
		return wire.AddedFeed{}, err
	}
	found, err := a.discover(ctx, f)
	unreadable, ok := errors.AsType[*wire.Error](err)
	switch ok = ok && unreadable.Code == wire.CodeUnreadableFeed; {
	case ok && !in.Force:
		unreadable.Message += "; to add it all the same, use force"
		return wire.AddedFeed{}, unreadable
	case err != nil && !ok:
		return wire.AddedFeed{}, err
	}

	names := []string{f.Name}
	if f.Name == "" {
		names = slices.Insert(urlNames("feed", found.url), 1, titleName(found.Title))
	}
	added := wire.AddedFeed{Discovered: found.url != f.URL}
	f.URL = found.url
	if f, err = a.addFeed(c, f, names); err != nil {
		return wire.AddedFeed{}, err
	}

	// The feed exists from here on, and its status tells how the poll went. The
	// schedule may have polled it first, so this poll's verdicts say nothing.
	if unreadable == nil {
		if err := a.poller.Poll(ctx, []int64{f.ID}, func(poller.Result) {}); err != nil {
			return wire.AddedFeed{}, err
		}
	}
	if added.Feed, err = a.Feed(c, fmt.Sprint(f.ID)); err != nil {
		return wire.AddedFeed{}, err
	}
	if unreadable != nil {
		added.Warnings = append(added.Warnings, "It was added by force, though "+unreadable.Message+".")
	}
	distinct := min(added.Entries, len(found.Entries))
	added.Announced = min(f.Backfill, distinct)
	added.Baseline = distinct - added.Announced
	return added, nil
}

// addFeed stores f under the first of the names that is free.
func (a *Admin) addFeed(c Caller, f store.Feed, names []string) (store.Feed, error) {
	quota := a.quota(c).MaxFeeds
	added, err := addNamed(names, func(name string) (store.Feed, error) {
		f.Name = name
		return a.store.AddFeed(f, quota)
	})
	return added, refusal("feed", quota, err)
}

// Preview returns what would be read from a feed, or from the one that a
// site's page links to. It stores nothing.
func (a *Admin) Preview(ctx context.Context, c Caller, in wire.FeedInput) (wire.Preview, error) {
	f, err := a.prepareFetch(ctx, c, in)
	if err != nil {
		return wire.Preview{}, err
	}
	found, err := a.discover(ctx, f)
	if err != nil {
		return wire.Preview{}, err
	}
	preview := viewDocument(found.Document)
	preview.URL, preview.Discovered = wire.NullString(redact.URL(found.url)), found.url != f.URL
	return preview, nil
}

// PreviewFile is [Admin.Preview] for the contents of a file.
func PreviewFile(data []byte) (wire.Preview, error) {
	doc, err := poller.Read(data, "")
	if err != nil {
		return wire.Preview{}, errUnreadable(err)
	}
	return viewDocument(doc), nil
}

// prepareFetch checks a feed that is about to be fetched, and charges c for it.
func (a *Admin) prepareFetch(ctx context.Context, c Caller, in wire.FeedInput) (store.Feed, error) {
	if in.URL = strings.TrimSpace(in.URL); bareSite.MatchString(in.URL) {
		in.URL = "https://" + in.URL
	}
	k := a.checker(c)
	f := k.feed(in)
	if err := k.vet(ctx, f.URL, k.permit(f.AllowPrivate, false)); err != nil {
		return f, err
	}
	return f, a.spend(c, 1)
}

// A discovery is a feed's document, with the URL at which it was found.
type discovery struct {
	url string
	poller.Document
}

// discover reads f or, if f is a page that links to one feed, that feed.
func (a *Admin) discover(ctx context.Context, f store.Feed) (discovery, error) {
	doc, err := a.poller.Preview(ctx, f)
	if page, ok := errors.AsType[*poller.PageError](err); ok && len(page.Feeds) > 0 {
		if len(page.Feeds) > 1 || !mayFollow(f, page.Feeds[0].URL) {
			return discovery{}, errChoose(page.Feeds)
		}
		k := checker{rules: a.settings.Load().Rules, userID: f.UserID}
		f.URL = k.url(page.Feeds[0].URL, k.permit(f.AllowPrivate, false))
		if err := k.err(); err != nil {
			return discovery{}, err
		}
		doc, err = a.poller.Preview(ctx, f)
	}
	switch {
	case ctx.Err() != nil:
		return discovery{}, ctx.Err()
	case err != nil:
		return discovery{url: f.URL}, errUnreadable(err)
	}
	return discovery{f.URL, doc}, nil
}

// mayFollow keeps a page from sending f's credentials, or its leave to reach
// private addresses, to another origin than the one they were given for.
func mayFollow(f store.Feed, link string) bool {
	if len(f.Headers) == 0 && f.Username == "" && f.Password == "" && !f.AllowPrivate {
		return true
	}
	from, _ := url.Parse(f.URL)
	to, err := url.Parse(link)
	return err == nil && to.Scheme == from.Scheme && strings.EqualFold(to.Host, from.Host)
}

func errUnreadable(cause error) error {
	return failField(wire.CodeUnreadableFeed, "url", "the feed cannot be read: %v", redact.Error(cause))
}

func errChoose(links []poller.Link) error {
	err := failField(wire.CodeChooseFeed, "url", "this is a web page that links to %s; give the URL of the one you want",
		count(len(links), "feed on another site", "feeds"))
	err.Candidates = each(links, func(l poller.Link) wire.FeedLink { return wire.FeedLink{URL: l.URL, Title: l.Title} })
	return err
}

// PollFeed polls a feed now, active or not, and waits for the result.
func (a *Admin) PollFeed(ctx context.Context, c Caller, ref string) (wire.PollResult, error) {
	f, err := a.findFeed(c, ref)
	if err != nil {
		return wire.PollResult{}, err
	}
	results, err := a.poll(ctx, c, []wire.PollResult{{FeedID: f.ID, Feed: f.Name}})
	if err != nil {
		return wire.PollResult{}, err
	}
	return results[0], nil
}

// PollAll polls c's active feeds now, and returns the results by name.
func (a *Admin) PollAll(ctx context.Context, c Caller) (wire.List[wire.PollResult], error) {
	results := []wire.PollResult{}
	err := a.eachFeed(c, func(f store.FeedInfo) {
		if f.Active() {
			results = append(results, wire.PollResult{FeedID: f.ID, Feed: f.Name})
		}
	})
	if err == nil {
		results, err = a.poll(ctx, c, results)
	}
	return wire.List[wire.PollResult]{Data: results}, err
}

// poll fills in results that name only their feeds.
func (a *Admin) poll(ctx context.Context, c Caller, results []wire.PollResult) ([]wire.PollResult, error) {
	if err := a.spend(c, len(results)); err != nil {
		return nil, err
	}
	ids, byID := make([]int64, len(results)), map[int64]*wire.PollResult{}
	for i := range results {
		ids[i], byID[results[i].FeedID] = results[i].FeedID, &results[i]
	}
	return results, a.poller.Poll(ctx, ids, func(r poller.Result) {
		result, n := byID[r.FeedID], r.Verdicts
		result.Outcome = string(r.Outcome)
		result.Verdicts = wire.Verdicts{
			New: n[store.VerdictNew], Updated: n[store.VerdictUpdated], Unchanged: n[store.VerdictUnchanged],
			Duplicate: n[store.VerdictDuplicate], Baseline: n[store.VerdictBaseline], Old: n[store.VerdictOld],
		}
		if r.Err != nil {
			result.Error = wire.NullString(redact.Error(r.Err).Error())
		}
	})
}

func viewDocument(doc poller.Document) wire.Preview {
	return wire.Preview{Format: doc.Format, Title: doc.Title, SiteURL: wire.NullString(redact.URL(doc.SiteURL)), Entries: each(doc.Entries, viewEntry)}
}

func viewEntry(e store.Entry) wire.Entry {
	return wire.Entry{
		ExternalID: wire.NullString(e.GUID), Title: e.Title, URL: wire.NullString(e.URL), Author: wire.NullString(e.Author),
		Summary: e.Summary, PublishedAt: wire.At(e.PublishedAt), Categories: orEmpty(e.Categories),
		Media: each(e.Media, func(m store.Media) wire.Media {
			return wire.Media{URL: m.URL, Type: wire.NullString(m.Type), Length: wire.NullInt(m.Length)}
		}),
	}
}
