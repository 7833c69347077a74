package console

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

type event struct{ Name, Meaning string }

var events = []event{
	{"item.created", "An entry is new"},
	{"item.updated", "An entry’s title or text changes"},
	{"feed.failing", "A feed keeps failing"},
	{"feed.silent", "A feed has nothing new for too long"},
	{"feed.gap", "A feed’s posts may have been missed"},
	{"feed.recovered", "A feed works again"},
	{"webhook.failing", "Another webhook fails"},
}

type webhookForm struct {
	Webhook *wire.Webhook // nil when adding
	Trial   *wire.Plan
	Message messagePreview // zero unless its button was pressed
}

// Ref returns the id of the webhook that is edited, or "" when adding.
func (page webhookForm) Ref() string {
	if page.Webhook == nil {
		return ""
	}
	return fmt.Sprint(page.Webhook.ID)
}

// onlyLooks reports whether the button pressed was one that saves nothing.
func (f form) onlyLooks() bool { return f.Has("try") || f.Has("preview") }

// look answers such a button.
func (r *request) look(page webhookForm) error {
	r.audit.Drop()
	if r.form.Has("preview") {
		return r.showMessage(page)
	}
	return r.tryWebhook(page)
}

func (r *request) newWebhook() error {
	r.form.Values = url.Values{"allFeeds": {"true"}, "events": {"item.created"}}
	return r.show("webhook_form", webhookForm{})
}

func (r *request) addWebhook() error {
	if r.form.onlyLooks() {
		return r.look(webhookForm{})
	}
	p, err := r.form.webhook()
	var added wire.AddedWebhook
	if err == nil {
		added, err = r.admin.AddWebhook(r.Context(), r.caller, p.Values)
	}
	if err != nil {
		return r.showForm("webhook_form", webhookForm{}, err)
	}
	n := notice{Text: "Added, with the format " + added.Format + ".", Warnings: added.Warnings, made: added}
	if added.Signed() {
		n.Text += " This is its secret, for a receiver that checks signatures."
		n.Secret = added.Secret
	}
	return r.finish(webhookPath(added.ID), n)
}

func (r *request) editWebhook(w wire.Webhook) error {
	if w.FromFile {
		return r.redirect(webhookPath(w.ID))
	}
	r.form.Values = webhookValues(w)
	return r.show("webhook_form", webhookForm{Webhook: &w})
}

func (r *request) updateWebhook(old wire.Webhook) error {
	if r.form.onlyLooks() {
		return r.look(webhookForm{Webhook: &old})
	}
	p, err := r.form.webhookEdit(&old)
	var w wire.Webhook
	if err == nil {
		w, err = r.admin.UpdateWebhook(r.Context(), r.caller, fmt.Sprint(old.ID), p)
	}
	if err != nil {
		return r.showEditError("webhook_form", webhookForm{Webhook: &old}, webhookValues(old), err)
	}
	return r.finish(webhookPath(w.ID), notice{Text: "Saved.", Warnings: w.Warnings})
}

func (f *form) webhook() (wire.WebhookPatch, error) {
	p := readSettings[wire.WebhookInput](f)
	if p.Values.GetsAllFeeds() { // The inputs for the others are then hidden, but still sent.
		p.Values.Feeds, p.Values.Tags = nil, nil
	}
	return p, f.err()
}

// feedInputs are one choice. An edit always gives it, and so clears the removed feeds that the form does not show.
var feedInputs = []string{"allFeeds", "feeds", "tags"}

// webhookEdit is [form.webhook] for a form that edits old, unless that is nil.
// An input that was left as it stood is no choice, so the patch does not give it:
// a new URL may then decide the format, and a new format drops what belonged to the old.
func (f *form) webhookEdit(old *wire.Webhook) (wire.WebhookPatch, error) {
	p, err := f.webhook()
	if old != nil {
		p.Given = slices.DeleteFunc(p.Given, func(name string) bool {
			s := wire.WebhookSettings.Named(name)
			return !slices.Contains(feedInputs, name) && slices.Equal(s.Lines(&old.WebhookInput), s.Lines(&p.Values))
		})
	}
	return p, err
}

func webhookValues(w wire.Webhook) url.Values {
	v := settingValues(w.WebhookInput, w.ETag)
	v.Set("dedupeBy", strings.ReplaceAll(v.Get("dedupeBy"), " ", "")) // as its options are spelt
	return v
}
