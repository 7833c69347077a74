package admin

import (
	"context"
	"errors"
	"slices"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store/model"
)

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
	if err := c.Need(len(found.Entries) * listedMemory); err != nil {
		return wire.Preview{}, err
	}
	preview := viewDocument(found.Document)
	preview.URL, preview.Discovered = wire.NullString(redact.URL(found.url)), found.url != f.URL
	f.URL = found.url
	preview.Warnings = orEmpty(slices.Concat(validate.FeedWarnings(f.URL), found.warnings, a.warnIfFollowed(f)))
	return preview, nil
}

// PreviewFile is [Admin.Preview] for the contents of a file.
func PreviewFile(data []byte, selectors model.Selectors) (wire.Preview, error) {
	k := validate.New(netguard.Rules{}, model.AdminID, 0)
	selectors = k.Selectors(selectors)
	if err := k.Err(); err != nil {
		return wire.Preview{}, err
	}
	doc, err := poller.Read(data, selectors)
	if err != nil {
		return wire.Preview{}, withSuggestions(errUnreadable(err), err)
	}
	preview := viewDocument(doc)
	preview.Warnings = orEmpty(selectWarnings(selectors, doc))
	return preview, nil
}

// selectWarnings says what selectors that could be used have not found.
func selectWarnings(s model.Selectors, doc poller.Document) []string {
	undated := 0
	for _, e := range doc.Entries {
		if e.PublishedAt.IsZero() {
			undated++
		}
	}
	switch {
	case s.MayBeEmpty && len(doc.Entries) == 0:
		return []string{"select.item matches nothing now, which may_be_empty allows. If you can see entries there, change the selectors."}
	case s.Date != "" && s.DateFormat == "" && undated > 0:
		return []string{"select.date gives no date for " + count(undated, "entry", "entries") +
			". If the page writes dates ambiguously, such as 06/12/2026, say how with date_format, as in DD/MM/YYYY."}
	}
	return nil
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
