package admin

import (
	"context"
	"errors"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

// UpdateWebhook changes, pauses or resumes a webhook. One from the
// configuration file can only be paused and resumed.
func (a *Admin) UpdateWebhook(ctx context.Context, c Caller, ref string, patch wire.WebhookPatch) (wire.Webhook, error) {
	old, err := a.findWebhook(c, ref)
	if err != nil {
		return wire.Webhook{}, err
	}
	if err := checkETag(patch.IfMatch, webhookETag(old.Webhook)); err != nil {
		return wire.Webhook{}, err
	}
	changed, err := a.patchWebhook(ctx, c, old.Webhook, patch)
	if err != nil {
		return wire.Webhook{}, err
	}
	setPaused(&changed.Standing, patch.Paused)
	if err := a.spend(c, webhookEditCost(old, changed)); err != nil {
		return wire.Webhook{}, err
	}
	_, err = a.store.UpdateWebhook(old.ID, func(w *model.Webhook) error { return replace(w, old.Webhook, changed) })
	if errors.Is(err, errStale) {
		return a.UpdateWebhook(ctx, c, ref, patch)
	}
	if err != nil {
		return wire.Webhook{}, refusal("webhook", 0, err)
	}
	saved, err := a.store.Webhook(old.ID)
	shown := a.viewWebhook(saved)
	if shown.Signed() && !a.viewWebhook(old).Signed() { // Its owner had no reason to keep the secret.
		shown.Warnings = append(shown.Warnings, "Its requests are signed from now on. To get a secret for the receiver, rotate it with an overlap of 0.")
	}
	shown.Warnings = append(shown.Warnings, formatWarnings(old.Webhook, changed, patch)...)
	return shown, err
}

func (a *Admin) patchWebhook(ctx context.Context, c Caller, old model.Webhook, p wire.WebhookPatch) (model.Webhook, error) {
	if len(p.Given) == 0 {
		return old, nil
	}
	if old.FromFile {
		return old, a.fromFile("webhook", old.Name)
	}
	k := a.checker(c)
	w := k.Webhook(patched(old, p), a.feedFinder(c, old))
	// A URL that was masked stays masked under another format.
	w.SecretURL = w.URL == old.URL && (old.SecretURL || notifier.DisplayURL(w) != notifier.DisplayURL(old))
	if w.Name == "" {
		k.Invalid("name", "a webhook needs a name")
	}
	if !p.KeepCredentials && keepsHeaders(old.Headers, p.Values.Headers, p.Gives("headers")) {
		switch {
		case !sameOrigin(old.URL, w.URL):
			refuseCredentials(k, "headers", w.URL)
		case changesService(old, w):
			k.Invalid("keepCredentials", "the stored headers were given for the format %s, not for %s; "+credentialsAdvice, formatOf(old), w.Format)
		}
	}
	if w.URL == old.URL && w.AllowPrivate == old.AllowPrivate {
		k.Ignore(wire.CodeBlockedAddress)
		return w, k.Err()
	}
	return w, withFormatAdvice(k.Vet(ctx, w.URL, k.Permit(w.AllowPrivate, true)), old, w)
}

// urlAfter returns the URL that p leaves old with.
func urlAfter(old model.Webhook, p wire.WebhookPatch) string {
	if !p.Gives("url") {
		return old.URL
	}
	return unmask(p.Values.URL, notifier.DisplayURL(old), old.URL)
}

// patched returns the input that would make old with the changes of p.
func patched(old model.Webhook, p wire.WebhookPatch) wire.WebhookInput {
	p = followingURL(old, p)
	in := webhookInput(old, idRef)
	allFeeds := p.Gives("allFeeds") && p.Values.GetsAllFeeds()
	if allFeeds {
		in.Feeds, in.Tags = nil, nil
	}
	if format := formatAfter(old, p); format != formatOf(old) {
		in = forFormat(in, format)
	}
	in = p.Overlay(in)
	if p.Gives("allFeeds") || p.Gives("feeds") || p.Gives("tags") {
		in.AllFeeds = &allFeeds
	}
	in.URL = urlAfter(old, p)
	return in
}
