package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

// maxPossible is how many of a page's links that may be to a feed are tried.
const maxPossible = 4

// A discovery is a feed's document, with the URL at which it was found.
type discovery struct {
	url        string
	blank      bool // it is a page on which the selectors find no entries
	advertised bool // by the page that was given
	warnings   []string
	poller.Document
}

// blankAdvice ends the refusal of a blank page that is not followed yet.
const blankAdvice = "; if it just has no entries yet, set may_be_empty in select, and its first ones will be announced"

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
		return found, withSuggestions(errUnreadable(err), err)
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
	found, asPage := a.readAt(ctx, f, f.URL)
	if index, ok := errors.AsType[*feedguess.IndexError](asPage); ok {
		return discovery{}, errChooseSitemap(index)
	}
	links, isPage := errors.AsType[*feedguess.PageError](asPage)
	if !isPage {
		return found, asPage
	}
	page := feedguess.Page{URL: f.URL, Canonical: links.Canonical}
	if suggesting, ok := errors.AsType[*poller.SuggestingError](asPage); ok {
		page.Entries = linksOf(suggesting.Best)
	}
	found, err := a.feedOf(ctx, c, f, page, links)
	return found, withSuggestions(err, asPage)
}

// readAt reads a URL with f's other settings.
func (a *Admin) readAt(ctx context.Context, f model.Feed, url string) (discovery, error) {
	f.URL = url
	doc, err := a.poller.Preview(ctx, f)
	_, blank := errors.AsType[*poller.BlankError](err)
	found := discovery{url: url, blank: blank, Document: doc}
	if err == nil {
		found.warnings = selectWarnings(f.Select, doc)
	}
	return found, err
}

// feedOf reads the feed that a page advertises. If there is none that belongs to the page, it
// tries the page's other links, and then the usual addresses.
func (a *Admin) feedOf(ctx context.Context, c Caller, f model.Feed, page feedguess.Page, links *feedguess.PageError) (discovery, error) {
	var feeds []discovery
	if len(links.Feeds) > 0 {
		found, err := a.followLink(ctx, f, links.Feeds)
		if err != nil || found.belongsTo(page) {
			return found, err
		}
		feeds = append(feeds, found)
	}
	ctx, cancel := context.WithTimeout(ctx, maxGuessing)
	defer cancel()
	var guesses []string
	for _, link := range feedguess.Narrow(f.URL, links.Possible) {
		if len(guesses) < maxPossible && mayFollow(f, link.URL) {
			guesses = append(guesses, link.URL)
		}
	}
	possible := len(guesses)
	guesses = append(guesses, feedguess.Usual(f.URL)...)
	for i, guess := range guesses {
		if i >= possible && slices.ContainsFunc(feeds, func(d discovery) bool { return d.isOnSiteOf(page) }) {
			break
		}
		if slices.Contains(guesses[:i], guess) || slices.ContainsFunc(feeds, func(d discovery) bool { return d.url == guess }) {
			continue
		}
		if err := a.spend(c, 1); err != nil {
			return discovery{}, err
		}
		found, err := a.readLink(ctx, f, guess)
		if err == nil && found.Format != poller.FormatSitemap {
			feeds = append(feeds, found)
		}
		if ctx.Err() != nil || asksForPause(err) {
			break
		}
	}
	return choose(page, feeds)
}

func (a *Admin) followLink(ctx context.Context, f model.Feed, advertised []feedguess.Link) (discovery, error) {
	links := feedguess.Narrow(f.URL, advertised)
	if len(links) > 1 || !mayFollow(f, links[0].URL) {
		return discovery{}, errChoose(links)
	}
	found, err := a.readLink(ctx, f, links[0].URL)
	found.advertised = true
	if _, refused := errors.AsType[*wire.Error](err); err != nil && !refused {
		err = errUnreadable(fmt.Errorf("the page links to %s, but %w", redact.Strictly(found.url), err))
	}
	return found, err
}

// readLink is readAt for an address that its user has not given.
func (a *Admin) readLink(ctx context.Context, f model.Feed, link string) (discovery, error) {
	k := validate.New(a.settings.Load().Rules, f.UserID, 0)
	url := k.URL(link, k.Permit(f.AllowPrivate, false))
	if err := k.Err(); err != nil {
		return discovery{}, err
	}
	return a.readAt(ctx, f, url)
}

func (d discovery) belongsTo(page feedguess.Page) bool {
	return feedguess.Belongs(page, feedguess.Feed{URL: d.url, SiteURL: d.SiteURL, Entries: linksOf(d.Document)})
}

// isOnSiteOf is false for a feed that a page only mentions, as in a list of other blogs.
func (d discovery) isOnSiteOf(page feedguess.Page) bool {
	return d.advertised || feedguess.SameHost(d.url, page.URL) || feedguess.SameHost(d.SiteURL, page.URL)
}

func linksOf(doc poller.Document) []string {
	return each(doc.Entries, func(e model.Entry) string { return e.URL })
}

// choose returns the feed to follow for a page. One that is only its site's will do, with
// a warning, unless the page has a list of its own.
func choose(page feedguess.Page, feeds []discovery) (discovery, error) {
	own := slices.DeleteFunc(slices.Clone(feeds), func(d discovery) bool { return !d.belongsTo(page) })
	sites := slices.DeleteFunc(feeds, func(d discovery) bool { return !d.isOnSiteOf(page) })
	asLink := func(d discovery) feedguess.Link { return feedguess.Link{URL: d.url, Title: d.Title} }
	switch {
	case len(own) == 1:
		return own[0], nil
	case len(own) > 1:
		return discovery{}, errChoose(each(own, asLink))
	case len(sites) == 0:
		return discovery{url: page.URL}, failField(wire.CodeUnreadableFeed, "url",
			"this is a web page, and no feed was found for it; to follow the page itself, say with select which parts are its entries")
	case len(page.Entries) > 0:
		err := failField(wire.CodeUnreadableFeed, "url", "this page has no feed of its own, and its site's has other posts than it lists; "+
			"give the URL of that feed, or follow the page itself with select")
		err.Candidates = viewLinks(each(sites, asLink))
		return discovery{url: page.URL}, err
	}
	sites[0].warnings = []string{"No feed was found for that page alone. This one is its site's, and may have other posts than the page."}
	return sites[0], nil
}

// withSuggestions adds those that came with the error of a preview to a refusal. Any other err stays as it is.
func withSuggestions(err, ofPreview error) error {
	refusal, refused := errors.AsType[*wire.Error](err)
	suggesting, ok := errors.AsType[*poller.SuggestingError](ofPreview)
	if refused && ok && (refusal.Code == wire.CodeUnreadableFeed || refusal.Code == wire.CodeChooseFeed) {
		refusal.Suggestions = each(suggesting.Suggestions, func(s poller.Suggestion) wire.Suggestion { return wire.Suggestion(s) })
	}
	return err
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
	return append(warnings, found.warnings...), nil
}

// mayFollow keeps a page from sending f's credentials, or its permission to reach
// private addresses, to another origin than the one they were given for.
func mayFollow(f model.Feed, link string) bool {
	if len(f.Headers) == 0 && f.Username == "" && f.Password == "" && !f.AllowPrivate {
		return true
	}
	return sameOrigin(f.URL, link)
}

// errUnreadable blames the selector that is at fault, or else the address.
func errUnreadable(cause error) error {
	field := "url"
	if part := poller.PartAtFault(cause); part != "" {
		field = "select." + wire.APIName(part)
	}
	return failField(wire.CodeUnreadableFeed, field, "the feed cannot be read: %v", redact.Error(cause))
}

func errChoose(links []feedguess.Link) error {
	err := failField(wire.CodeChooseFeed, "url", "this is a web page that links to %s; give the URL of the one you want",
		count(len(links), "feed on another site", "feeds"))
	err.Candidates = viewLinks(links)
	return err
}

func errChooseSitemap(index *feedguess.IndexError) error {
	err := failField(wire.CodeChooseFeed, "url", "this is an index of %s; give the URL of the one you want", count(index.Count, "sitemap", "sitemaps"))
	if index.Count > len(index.Sitemaps) {
		err.Message += fmt.Sprintf(" (these are the %d that were modified last)", len(index.Sitemaps))
	}
	err.Candidates = viewLinks(index.Sitemaps)
	return err
}

func viewLinks(links []feedguess.Link) []wire.FeedLink {
	return each(links, func(l feedguess.Link) wire.FeedLink { return wire.FeedLink(l) })
}
