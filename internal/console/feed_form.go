package console

import (
	"fmt"
	"net/url"
	"strconv"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const previewEntries = 5

type feedForm struct {
	Feed    *wire.Feed // nil when adding
	Preview *wire.Preview
	Listed  int // how many entries the previewed document has
}

func (r *request) newFeed() error { return r.show("feed_form", feedForm{}) }

// addFeed previews the feed unless the button pressed was one that adds it.
func (r *request) addFeed() error {
	if r.form.Has("candidate") {
		r.form.Set("url", r.form.Get("candidate"))
	}
	in, err := r.form.feed()
	if err != nil {
		return r.showForm("feed_form", feedForm{}, err)
	}
	if !r.form.Has("add") {
		return r.previewFeed(in)
	}
	added, err := r.admin.AddFeed(r.Context(), r.caller, wire.AddFeed{FeedInput: in, Force: r.form.Get("add") == "force"})
	if err != nil {
		return r.showForm("feed_form", feedForm{}, err)
	}
	text := "Added."
	if added.Baseline > 0 {
		text += " It took " + count(added.Baseline, "entry", "entries") + " as the baseline, which is not announced."
	}
	if added.Announced > 0 {
		text += " It announced " + count(added.Announced, "entry", "entries") + " as backfill."
	}
	return r.finish(feedPath(added.ID), notice{Text: text, Warnings: added.Warnings})
}

func (r *request) previewFeed(in wire.FeedInput) error {
	preview, err := r.admin.Preview(r.Context(), r.caller, in)
	if err != nil {
		return r.showForm("feed_form", feedForm{}, err)
	}
	page := feedForm{Preview: &preview, Listed: len(preview.Entries)}
	preview.Entries = first(preview.Entries, previewEntries)
	return r.show("feed_form", page)
}

func (r *request) editFeed() error {
	f, err := r.findFeed()
	if err != nil {
		return err
	}
	if f.FromFile {
		return r.redirect(feedPath(f.ID))
	}
	r.form.Values = url.Values{
		"name": {f.Name}, "url": {f.URL}, "schedule": {string(f.Schedule)}, "tags": {join(f.Tags, ", ")},
		"headers": {pairLines(f.Headers)}, "username": {string(f.Username)}, "password": {string(f.Password)},
		"backfill":     unlessDefault(f.Backfill, 0, strconv.Itoa(f.Backfill)),
		"identity":     unlessDefault(f.Identity, "auto", f.Identity),
		"allowPrivate": unlessDefault(f.AllowPrivate, false, "true"),
	}
	return r.show("feed_form", feedForm{Feed: &f})
}

// updateFeed sends every setting. Admin keeps the secrets that come back masked.
func (r *request) updateFeed() error {
	f, err := r.findFeed()
	if err != nil {
		return err
	}
	in, err := r.form.feed()
	if err == nil {
		_, err = r.admin.UpdateFeed(r.Context(), r.caller, fmt.Sprint(f.ID), wire.FeedPatch{
			Name: wire.Set(in.Name), URL: wire.Set(in.URL), Schedule: wire.Set(in.Schedule), Tags: wire.Set(in.Tags),
			Backfill: wire.Set(in.Backfill), Headers: wire.Set(in.Headers), Username: wire.Set(in.Username),
			Password: wire.Set(in.Password), Identity: wire.Set(in.Identity), AllowPrivate: wire.Set(in.AllowPrivate),
		})
	}
	if err != nil {
		return r.showForm("feed_form", feedForm{Feed: &f}, err)
	}
	return r.finish(feedPath(f.ID), notice{Text: "Saved."})
}

func (f *form) feed() (wire.FeedInput, error) {
	in := wire.FeedInput{
		Name: f.Get("name"), URL: f.trimmed("url"), Schedule: f.Get("schedule"), Tags: f.list("tags", ","),
		Backfill: f.integer("backfill"), Headers: f.pairs("headers"), Username: f.Get("username"), Password: f.Get("password"),
		Identity: f.Get("identity"), AllowPrivate: f.on("allowPrivate"),
	}
	return in, f.err()
}
