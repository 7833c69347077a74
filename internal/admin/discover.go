package admin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/feedguess"
	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxGuessing is for all the usual addresses of one page together.
const maxGuessing = 20 * time.Second

// A discovery is a feed's document, with the URL at which it was found.
type discovery struct {
	url   string
	blank bool // it is a page on which the selectors find no entries
	poller.Document
}

// blankAdvice ends the refusal of a blank page that is not followed yet.
const blankAdvice = "; if the page just has no entries yet, use force to add it, and its first ones will be announced"

// discover reads f or, if f is a page, the feed that belongs to it. The caller has
// charged c for one request, and discover charges for each guess after that.
// With an unreadable_feed error, the result still has the URL to add by force.
func (a *Admin) discover(ctx context.Context, c Caller, f model.Feed) (discovery, error) {
	found, err := a.search(ctx, c, f)
	_, refused := errors.AsType[*wire.Error](err)
	switch {
	case ctx.Err() != nil:
		return discovery{}, ctx.Err()
	case err != nil && !refused:
		return found, errUnreadable(err)
	}
	return found, err
}

func (a *Admin) search(ctx context.Context, c Caller, f model.Feed) (discovery, error) {
	if f.Select.Item != "" {
		return a.readAt(ctx, f, f.URL)
	}
	if known := feedguess.Known(f.URL); known != "" {
		found, err := a.readAt(ctx, f, known)
		if err == nil || asksForPause(err) {
			return found, err
		}
		if err := a.spend(c, 1); err != nil {
			return discovery{}, err
		}
	}
	found, err := a.readAt(ctx, f, f.URL)
	page, isPage := errors.AsType[*feedguess.PageError](err)
	switch {
	case !isPage:
		return found, err
	case len(page.Feeds) == 0:
		return a.tryUsual(ctx, c, f)
	}
	return a.followLink(ctx, f, page.Feeds)
}

// readAt reads a URL with f's other settings.
func (a *Admin) readAt(ctx context.Context, f model.Feed, url string) (discovery, error) {
	f.URL = url
	doc, err := a.poller.Preview(ctx, f)
	_, blank := errors.AsType[*poller.BlankError](err)
	return discovery{url, blank, doc}, err
}

func (a *Admin) followLink(ctx context.Context, f model.Feed, advertised []feedguess.Link) (discovery, error) {
	links := feedguess.Narrow(f.URL, advertised)
	if len(links) > 1 || !mayFollow(f, links[0].URL) {
		return discovery{}, errChoose(links)
	}
	k := validate.New(a.settings.Load().Rules, f.UserID, 0)
	url := k.URL(links[0].URL, k.Permit(f.AllowPrivate, false))
	if err := k.Err(); err != nil {
		return discovery{}, err
	}
	found, err := a.readAt(ctx, f, url)
	if err != nil {
		err = fmt.Errorf("the page links to %s, but %w", redact.Strictly(url), err)
	}
	return found, err
}

// tryUsual asks for the usual addresses, one at a time, until one is a feed.
func (a *Admin) tryUsual(ctx context.Context, c Caller, f model.Feed) (discovery, error) {
	ctx, cancel := context.WithTimeout(ctx, maxGuessing)
	defer cancel()
	for _, guess := range feedguess.Usual(f.URL) {
		if err := a.spend(c, 1); err != nil {
			return discovery{}, err
		}
		found, err := a.readAt(ctx, f, guess)
		if err == nil {
			return found, nil
		}
		if ctx.Err() != nil || asksForPause(err) {
			break
		}
	}
	return discovery{url: f.URL}, failField(wire.CodeUnreadableFeed, "url",
		"this is a web page, and no feed was found for it; to follow the page itself, say with select which parts are its entries")
}

func asksForPause(err error) bool {
	var answer interface{ AsksForPause() }
	return errors.As(err, &answer)
}

// needsDiscovery reports whether an edit gives a feed an address that may be a
// page's: a new one, or one that is no longer read with selectors.
func needsDiscovery(old, changed model.Feed) bool {
	return changed.URL != old.URL || old.Select.Item != "" && changed.Select.Item == ""
}

// rediscover gives an edited feed the URL that adding it would. One that cannot
// be read now is kept, with a warning, since an edit has no force.
func (a *Admin) rediscover(ctx context.Context, c Caller, f *model.Feed) (warnings []string, err error) {
	found, err := a.discover(ctx, c, *f)
	refused, ok := errors.AsType[*wire.Error](err)
	switch {
	case ok && refused.Code == wire.CodeUnreadableFeed:
		warnings = []string{"It was saved, though " + refused.Message + "."}
	case err != nil:
		return nil, err
	}
	f.URL = found.url
	return warnings, nil
}

// mayFollow keeps a page from sending f's credentials, or its permission to reach
// private addresses, to another origin than the one they were given for.
func mayFollow(f model.Feed, link string) bool {
	if len(f.Headers) == 0 && f.Username == "" && f.Password == "" && !f.AllowPrivate {
		return true
	}
	return sameOrigin(f.URL, link)
}

func errUnreadable(cause error) error {
	return failField(wire.CodeUnreadableFeed, "url", "the feed cannot be read: %v", redact.Error(cause))
}

func errChoose(links []feedguess.Link) error {
	err := failField(wire.CodeChooseFeed, "url", "this is a web page that links to %s; give the URL of the one you want",
		count(len(links), "feed on another site", "feeds"))
	err.Candidates = each(links, func(l feedguess.Link) wire.FeedLink { return wire.FeedLink(l) })
	return err
}

// Preview returns what would be read from a feed, or from the one that
// belongs to a page. It stores nothing.
func (a *Admin) Preview(ctx context.Context, c Caller, in wire.FeedInput) (wire.Preview, error) {
	f, err := a.prepareFetch(ctx, c, in)
	if err != nil {
		return wire.Preview{}, err
	}
	return a.preview(ctx, c, f)
}

// PreviewEdit is [Admin.Preview] for one of c's feeds, as a patch would leave it.
func (a *Admin) PreviewEdit(ctx context.Context, c Caller, ref string, patch wire.FeedPatch) (wire.Preview, error) {
	old, err := a.findFeed(c, ref)
	if err != nil {
		return wire.Preview{}, err
	}
	f, err := a.patchFeed(ctx, c, old.Feed, patch)
	if err != nil {
		return wire.Preview{}, err
	}
	if err := a.spend(c, 1); err != nil {
		return wire.Preview{}, err
	}
	return a.preview(ctx, c, f)
}

func (a *Admin) preview(ctx context.Context, c Caller, f model.Feed) (wire.Preview, error) {
	found, err := a.discover(ctx, c, f)
	if refused, ok := errors.AsType[*wire.Error](err); ok && found.blank && f.ID == 0 {
		refused.Message += blankAdvice
	}
	if err != nil {
		return wire.Preview{}, err
	}
	preview := viewDocument(found.Document)
	preview.URL, preview.Discovered = wire.NullString(redact.URL(found.url)), found.url != f.URL
	preview.Warnings = validate.FeedWarnings(found.url)
	return preview, nil
}

// PreviewFile is [Admin.Preview] for the contents of a file.
func PreviewFile(data []byte) (wire.Preview, error) {
	doc, err := poller.Read(data)
	if err != nil {
		return wire.Preview{}, errUnreadable(err)
	}
	return viewDocument(doc), nil
}

func viewDocument(doc poller.Document) wire.Preview {
	return wire.Preview{
		Format: doc.Format, Title: doc.Title, SiteURL: wire.NullString(redact.URL(doc.SiteURL)),
		Entries: each(doc.Entries, viewEntry), Warnings: []string{},
	}
}

func viewEntry(e model.Entry) wire.Entry {
	return wire.Entry{
		ExternalID: wire.NullString(e.GUID), Title: e.Title, URL: wire.NullString(e.URL), Author: wire.NullString(e.Author),
		Summary: e.Summary, PublishedAt: wire.At(e.PublishedAt), Categories: orEmpty(e.Categories),
		Media: each(e.Media, func(m model.Media) wire.Media {
			return wire.Media{URL: m.URL, Type: wire.NullString(m.Type), Length: wire.NullInt(m.Length)}
		}),
	}
}
