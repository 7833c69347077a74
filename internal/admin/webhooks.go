package admin

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store"
)

const defaultOverlap = 24 * time.Hour

// AddWebhook registers a receiver for the events from now on. It sends nothing.
func (a *Admin) AddWebhook(ctx context.Context, c Caller, in wire.WebhookInput) (wire.AddedWebhook, error) {
	k := a.checker(c)
	w := k.webhook(in, "", a.feedFinder(c, store.Webhook{}))
	if err := k.vet(ctx, w.URL, k.permit(w.AllowPrivate, true)); err != nil {
		return wire.AddedWebhook{}, err
	}
	names, quota := []string{w.Name}, a.quota(c).MaxWebhooks
	if w.Name == "" {
		names = urlNames("webhook", w.URL)
	}
	added, err := addNamed(names, func(name string) (store.Webhook, error) {
		w.Name = name
		return a.store.AddWebhook(w, quota)
	})
	if err != nil {
		return wire.AddedWebhook{}, refusal("webhook", quota, err)
	}
	return wire.AddedWebhook{Webhook: a.viewChanged(store.WebhookInfo{Webhook: added}), Secret: added.Secret}, nil
}

// Webhooks lists all of c's webhooks by name.
func (a *Admin) Webhooks(c Caller) (wire.List[wire.Webhook], error) {
	webhooks, err := a.store.Webhooks(c.UserID)
	slices.SortStableFunc(webhooks, func(a, b store.WebhookInfo) int { return compareNames(a.Name, b.Name) })
	return wire.List[wire.Webhook]{Data: each(webhooks, a.viewWebhook)}, err
}

// Webhook returns one of c's webhooks, by name or id.
func (a *Admin) Webhook(c Caller, ref string) (wire.Webhook, error) {
	w, err := a.findWebhook(c, ref)
	if err != nil {
		return wire.Webhook{}, err
	}
	return a.viewWebhook(w), nil
}

// UpdateWebhook changes, pauses or resumes a webhook. One from the
// configuration file can only be paused and resumed.
func (a *Admin) UpdateWebhook(ctx context.Context, c Caller, ref string, patch wire.WebhookPatch) (wire.Webhook, error) {
	for {
		old, err := a.findWebhook(c, ref)
		if err != nil {
			return wire.Webhook{}, err
		}
		changed, err := a.patchWebhook(ctx, c, old.Webhook, patch)
		if err != nil {
			return wire.Webhook{}, err
		}
		setPaused(&changed.Standing, patch.Paused)
		_, err = a.store.UpdateWebhook(old.ID, func(w *store.Webhook) error { return replace(w, old.Webhook, changed) })
		if err == nil {
			w, err := a.store.Webhook(old.ID)
			return a.viewChanged(w), err
		}
		if !errors.Is(err, errStale) {
			return wire.Webhook{}, refusal("webhook", 0, err)
		}
	}
}

func (a *Admin) patchWebhook(ctx context.Context, c Caller, old store.Webhook, p wire.WebhookPatch) (store.Webhook, error) {
	if reflect.DeepEqual(p, wire.WebhookPatch{Paused: p.Paused}) {
		return old, nil
	}
	if old.FromFile {
		return old, a.fromFile("webhook", old.Name)
	}
	k := a.checker(c)
	w := k.webhook(patched(old, p), old.Secret, a.feedFinder(c, old))
	w.ID, w.After, w.Standing = old.ID, old.After, old.Standing
	w.SecretGiven, w.OldSecret, w.OldSecretUntil = old.SecretGiven, old.OldSecret, old.OldSecretUntil
	if w.Name == "" {
		k.invalid("name", "a webhook needs a name")
	}
	if w.URL == old.URL && w.AllowPrivate == old.AllowPrivate {
		k.forgive(wire.CodeBlockedAddress)
		return w, k.err()
	}
	return w, k.vet(ctx, w.URL, k.permit(w.AllowPrivate, true))
}

// patched returns the input that would make old with the changes of p.
func patched(old store.Webhook, p wire.WebhookPatch) wire.WebhookInput {
	in := wire.WebhookInput{
		Name: old.Name, Label: old.Label, URL: old.URL, Format: old.Format, Options: old.Options,
		Template: old.Template, ContentType: old.ContentType, Headers: old.Headers,
		Feeds: each(old.FeedIDs, idRef), Tags: old.Tags, AllFeeds: new(old.AllFeeds), Events: wantedEvents(old),
		Include: viewRules(old.Include, idRef), Exclude: viewRules(old.Exclude, idRef), Dedupe: wire.Duration(old.Dedupe),
		Concurrency: old.Concurrency, Retries: viewRetries(old.Retries), AllowPrivate: old.AllowPrivate,
	}
	if p.AllFeeds.Value {
		in.Feeds, in.Tags = nil, nil
	}
	if p.Feeds.Given || p.Tags.Given {
		*in.AllFeeds = false
	}
	if p.Format.Given && fold(p.Format.Value) != old.Format {
		// These belong to the old format.
		in.Options, in.Template, in.ContentType = nil, "", ""
	}
	p.Name.Apply(&in.Name)
	p.Label.Apply(&in.Label)
	p.URL.Apply(&in.URL)
	p.Format.Apply(&in.Format)
	p.Options.Apply(&in.Options)
	p.Template.Apply(&in.Template)
	p.ContentType.Apply(&in.ContentType)
	p.Headers.Apply(&in.Headers)
	p.Feeds.Apply(&in.Feeds)
	p.Tags.Apply(&in.Tags)
	p.AllFeeds.Apply(in.AllFeeds)
	p.Events.Apply(&in.Events)
	p.Include.Apply(&in.Include)
	p.Exclude.Apply(&in.Exclude)
	p.Dedupe.Apply(&in.Dedupe)
	p.Concurrency.Apply(&in.Concurrency)
	p.Retries.Apply(&in.Retries)
	p.AllowPrivate.Apply(&in.AllowPrivate)
	in.URL = unmask(in.URL, notifier.DisplayURL(old), old.URL)
	in.Headers = unmaskHeaders(in.Headers, old.Headers)
	return in
}

// feedFinder finds c's feeds, and those removed ones to which old still refers.
func (a *Admin) feedFinder(c Caller, old store.Webhook) feedFinder {
	known := map[int64]bool{}
	for _, id := range old.FeedIDs {
		known[id] = true
	}
	for _, rule := range slices.Concat(old.Include, old.Exclude) {
		known[rule.FeedID] = true
	}
	return func(ref string) (int64, error) {
		if id := parseID(ref); id != 0 && known[id] {
			return id, nil
		}
		f, err := a.findFeed(c, ref)
		return f.ID, err
	}
}

// RemoveWebhook removes a webhook with its deliveries. Unless force, it
// refuses while any is pending.
func (a *Admin) RemoveWebhook(c Caller, ref string, force bool) error {
	w, err := a.findWebhook(c, ref)
	switch {
	case err != nil:
		return err
	case w.FromFile && w.RetiredAt.IsZero():
		return a.fromFile("webhook", w.Name)
	case w.Health.Pending > 0 && !force:
		return pendingError("webhook", w.Name, w.Health.Pending)
	}
	return a.store.RemoveWebhook(w.ID)
}

// RotateSecret gives a webhook a new secret. The one before signs until the
// overlap ends, and any older one stops at once.
func (a *Admin) RotateSecret(c Caller, ref string, in wire.RotateSecret) (wire.AddedWebhook, error) {
	info, err := a.findWebhook(c, ref)
	if err != nil {
		return wire.AddedWebhook{}, err
	}
	overlap := defaultOverlap
	if in.Overlap != nil {
		overlap = time.Duration(*in.Overlap)
	}
	info.Webhook, err = a.store.UpdateWebhook(info.ID, func(w *store.Webhook) error {
		if w.SecretGiven {
			return a.fromFile("secret of the webhook", w.Name)
		}
		w.OldSecret, w.OldSecretUntil = "", time.Time{}
		if overlap > 0 {
			w.OldSecret, w.OldSecretUntil = w.Secret, time.Now().Add(overlap)
		}
		w.Secret = notifier.NewSecret(w.Format)
		return nil
	})
	if err != nil {
		return wire.AddedWebhook{}, err
	}
	return wire.AddedWebhook{Webhook: a.viewWebhook(info), Secret: info.Secret}, nil
}

// findWebhook finds a retired webhook by its name only if no other has taken it.
func (a *Admin) findWebhook(c Caller, ref string) (store.WebhookInfo, error) {
	if id := parseID(ref); id != 0 {
		w, err := a.store.Webhook(id)
		if errors.Is(err, store.ErrNotFound) || err == nil && w.UserID != c.UserID {
			return store.WebhookInfo{}, notFound("webhook", ref)
		}
		return w, err
	}
	webhooks, err := a.store.Webhooks(c.UserID)
	if err != nil {
		return store.WebhookInfo{}, err
	}
	var found store.WebhookInfo
	for _, w := range webhooks {
		if refersTo(ref, w.ID, w.Name) && (found.ID == 0 || w.RetiredAt.IsZero()) {
			found = w
		}
	}
	if found.ID == 0 {
		return found, notFound("webhook", ref)
	}
	return found, nil
}

func idRef(id int64) wire.Ref { return wire.Ref(fmt.Sprint(id)) }
