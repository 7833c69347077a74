package console

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const previewEntries = 5

type feedForm struct {
	Feed    *wire.Feed // nil when adding
	Preview *wire.Preview
	Listed  int // how many entries the previewed document has

	Warnings []string // of what saving would do to webhooks
}

func (r *request) newFeed() error { return r.show("feed_form", feedForm{}) }

// addFeed previews the feed unless the button pressed was one that adds it.
func (r *request) addFeed() error {
	p, err := r.form.feed()
	if err != nil {
		return r.showForm("feed_form", feedForm{}, err)
	}
	if !r.form.Has("add") {
		r.audit.Drop()
		preview, err := r.admin.Preview(r.Context(), r.caller, p.Values)
		return r.showPreview(feedForm{}, preview, err)
	}
	added, err := r.admin.AddFeed(r.Context(), r.caller, wire.AddFeed{FeedInput: p.Values, Force: r.form.Get("add") == "force"})
	if err != nil {
		return r.showForm("feed_form", feedForm{}, err)
	}
	return r.finish(feedPath(added.ID), addedNotice(added))
}

func addedNotice(added wire.AddedFeed) notice {
	n := feedNotice("Added", added.Feed)
	n.made = added
	if added.Health == wire.HealthNew {
		n.Tone, n.Text = warn, "Added, but not polled yet."
	}
	if added.Baseline > 0 {
		n.Text += " It took " + count(added.Baseline, "entry", "entries") + " as the baseline, which is not announced."
	}
	if added.Announced > 0 && !added.Unfollowed {
		n.Text += " It announced " + count(added.Announced, "entry", "entries") + "."
	}
	return n
}

func (r *request) showPreview(page feedForm, preview wire.Preview, err error) error {
	if err != nil {
		return r.showForm("feed_form", page, err)
	}
	page.Preview, page.Listed = &preview, len(preview.Entries)
	preview.Entries = first(preview.Entries, previewEntries)
	return r.show("feed_form", page)
}

func (r *request) editFeed(f wire.Feed) error {
	if f.FromFile {
		return r.redirect(feedPath(f.ID))
	}
	r.form.Values = feedValues(f)
	return r.show("feed_form", feedForm{Feed: &f})
}

func feedValues(f wire.Feed) url.Values { return settingValues(f.FeedInput, f.ETag) }

// updateFeed sends every setting. Admin keeps the secrets that come back masked.
func (r *request) updateFeed(f wire.Feed) error {
	p, err := r.form.feed()
	if err != nil {
		return r.showForm("feed_form", feedForm{Feed: &f}, err)
	}
	if r.form.Any("preview", "candidate", "suggestion") {
		r.audit.Drop()
		preview, err := r.admin.PreviewEdit(r.Context(), r.caller, fmt.Sprint(f.ID), p)
		return r.showPreview(feedForm{Feed: &f}, preview, err)
	}
	if err := r.trySelectors(f, p); err != nil {
		return r.showForm("feed_form", feedForm{Feed: &f}, err)
	}
	// Saving the same tags again confirms them, whatever they do to webhooks.
	if !r.form.Checked("warnedTags", r.form.Get("tags")) {
		affected, err := r.admin.FeedWebhooksIfTagged(r.caller, fmt.Sprint(f.ID), p.Values.Tags)
		if err != nil {
			return err
		}
		if warnings := wire.WarningsOf(affected.Data); len(warnings) > 0 {
			return r.show("feed_form", feedForm{Feed: &f, Warnings: warnings})
		}
	}
	saved, err := r.admin.UpdateFeed(r.Context(), r.caller, fmt.Sprint(f.ID), p)
	if err != nil {
		return r.showEditError("feed_form", feedForm{Feed: &f}, feedValues(f), err)
	}
	return r.finish(feedPath(f.ID), feedNotice("Saved", saved))
}

// trySelectors refuses new selectors that adding would refuse, unless they are saved by force.
// Any other fault is left to the edit itself.
func (r *request) trySelectors(f wire.Feed, p wire.FeedPatch) error {
	if p.Values.Select == f.Select || p.Values.Select.Item == "" || r.form.Get("save") == "force" {
		return nil
	}
	_, err := r.admin.PreviewEdit(r.Context(), r.caller, fmt.Sprint(f.ID), p)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && strings.HasPrefix(refusal.Field, "select.") {
		return err
	}
	return nil
}

// suggestionValue is what the button that chooses a suggestion sends: the inputs that it fills in.
func suggestionValue(s wire.Suggestion) string {
	v := url.Values{}
	setParts(v, "select", &s.Select)
	v.Del("select.mayBeEmpty")
	return v.Encode()
}

func (f *form) feed() (wire.FeedPatch, error) {
	if f.Has("candidate") {
		f.Set("url", f.Get("candidate"))
	}
	chosen, _ := url.ParseQuery(f.Get("suggestion")) // What does not parse chooses nothing.
	maps.Copy(f.Values, chosen)
	p := readSettings[wire.FeedInput](f)
	return p, f.err()
}
