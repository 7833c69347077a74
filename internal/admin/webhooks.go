package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

const defaultOverlap = 24 * time.Hour

// AddWebhook registers a receiver for the events from now on. It sends nothing.
func (a *Admin) AddWebhook(ctx context.Context, c Caller, in wire.WebhookInput) (wire.AddedWebhook, error) {
	k := a.checker(c)
	w := k.Webhook(in, a.feedFinder(c, model.Webhook{}))
	if err := k.Vet(ctx, w.URL, k.Permit(w.AllowPrivate, true)); err != nil {
		return wire.AddedWebhook{}, err
	}
	names, quota := []string{w.Name}, a.quota(c).MaxWebhooks
	if w.Name == "" {
		names = validate.URLNames("webhook", w.URL)
		if err := a.refuseSharedURL(w); err != nil {
			return wire.AddedWebhook{}, err
		}
	}
	added, err := addNamed(names, func(name string) (model.Webhook, error) {
		w.Name = name
		return a.store.AddWebhook(w, quota)
	})
	if err != nil {
		return wire.AddedWebhook{}, refusal("webhook", quota, err)
	}
	return wire.AddedWebhook{Webhook: a.viewWebhook(model.WebhookInfo{Webhook: added}), Secret: added.Secret}, nil
}

// refuseSharedURL refuses a webhook without a name if another of its owner's has its URL.
// It needs no transaction: two requests that pass it at once are given the same
// name, and the store refuses the second.
func (a *Admin) refuseSharedURL(w model.Webhook) error {
	for _, q := range model.QueriesOfURL(w) {
		others, err := a.store.WebhooksByName(q)
		if err != nil {
			return err
		}
		for _, other := range others {
			if other.URL == w.URL {
				return refusal("webhook", 0, &model.ConflictError{Field: "url", Name: other.Name})
			}
		}
	}
	return nil
}

// Webhooks lists c's webhooks by name: all of them, unless a page is asked for.
func (a *Admin) Webhooks(c Caller, page wire.Page) (wire.List[wire.Webhook], error) {
	from, limit, err := readNamePage(page)
	if err != nil {
		return wire.List[wire.Webhook]{}, err
	}
	webhooks, err := a.store.WebhooksByName(model.WebhookQuery{UserID: c.UserID, From: from, Limit: limit + 1})
	if err == nil {
		err = c.Need(len(webhooks) * listedMemory)
	}
	if err != nil {
		return wire.List[wire.Webhook]{}, err
	}
	webhooks, next := cutPage(webhooks, limit, model.WebhookInfo.Place)
	return wire.List[wire.Webhook]{Data: a.viewWebhooks(c, webhooks), Next: next}, nil
}

// Webhook returns one of c's webhooks, by name or id.
func (a *Admin) Webhook(c Caller, ref string) (wire.Webhook, error) {
	w, err := a.findWebhook(c, ref)
	if err != nil {
		return wire.Webhook{}, err
	}
	return a.viewWebhook(w), nil
}

// feedFinder finds c's feeds, and those removed ones to which old still refers.
func (a *Admin) feedFinder(c Caller, old model.Webhook) validate.FeedFinder {
	known := map[int64]bool{}
	for _, id := range old.FeedIDs {
		known[id] = true
	}
	old.EachRule(func(_ string, r *model.Rule) { known[r.FeedID] = true })
	return func(ref string) (int64, error) {
		if id := parseID(ref); id != 0 && known[id] {
			return id, nil
		}
		f, err := a.findFeed(c, ref)
		if err == nil && parseID(ref) == 0 && !known[f.ID] { // A name was likely meant for a feed that works.
			err = checkListed("feed", f.Name, f.Standing)
		}
		return f.ID, err
	}
}

// RemoveWebhook removes a webhook with its deliveries. Unless force, it
// refuses while any is pending. ifMatch is as for a feed.
func (a *Admin) RemoveWebhook(c Caller, ref, ifMatch string, force bool) error {
	w, err := a.findWebhook(c, ref)
	if err != nil {
		return err
	}
	return a.store.RemoveWebhook(w.ID, func(stored model.Webhook) error {
		if stored.FromFile && stored.RetiredAt.IsZero() {
			return a.fromFile("webhook", stored.Name)
		}
		if err := checkETag(ifMatch, webhookETag(stored)); err != nil {
			return err
		}
		if w.Health.Pending > 0 && !force {
			return pendingError("webhook", w.Name, w.Health.Pending)
		}
		return nil
	})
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
	before := a.viewWebhook(info)
	info.Webhook, err = a.store.UpdateWebhook(info.ID, func(w *model.Webhook) error {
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
	after := a.viewWebhook(info)
	after.Warnings = append(after.Warnings, rotationWarnings(before, after)...)
	return wire.AddedWebhook{Webhook: after, Secret: info.Secret}, nil
}

// findWebhook finds a retired webhook by its name only if no other has taken it.
func (a *Admin) findWebhook(c Caller, ref string) (model.WebhookInfo, error) {
	if id := parseID(ref); id != 0 {
		w, err := a.store.Webhook(id)
		if errors.Is(err, model.ErrNotFound) || err == nil && w.UserID != c.UserID {
			return model.WebhookInfo{}, notFound("webhook", ref)
		}
		return w, err
	}
	if fold(ref) == "" {
		return model.WebhookInfo{}, notFound("webhook", ref)
	}
	named, err := a.store.WebhooksByName(model.WebhookQuery{UserID: c.UserID, Name: fold(ref)})
	if err != nil {
		return model.WebhookInfo{}, err
	}
	var found model.WebhookInfo
	for _, w := range named {
		if found.ID == 0 || w.RetiredAt.IsZero() {
			found = w
		}
	}
	if found.ID == 0 {
		return found, notFound("webhook", ref)
	}
	return found, nil
}

// webhooksOf returns, by id, those of the deliveries' webhooks that still exist.
func (a *Admin) webhooksOf(deliveries []model.DeliveryID) (map[int64]model.WebhookInfo, error) {
	ids := each(deliveries, func(id model.DeliveryID) int64 { return id.Webhook })
	slices.Sort(ids)
	found, err := a.store.WebhooksByID(slices.Compact(ids))
	byID := map[int64]model.WebhookInfo{}
	for _, w := range found {
		byID[w.ID] = w
	}
	return byID, err
}

func idRef(id int64) wire.Ref { return wire.Ref(fmt.Sprint(id)) }

// RotationWarning says what rotating w's secret now would break, or returns "".
func RotationWarning(w wire.Webhook) string {
	if !w.Signed() || w.OldSecretUntil.IsZero() {
		return ""
	}
	return "The secret from before the last rotation was to sign until " + stamp(w.OldSecretUntil.Time) +
		". Rotating again stops it at once, so a receiver that still uses it refuses every delivery."
}

// rotationWarnings says what the owner must know after a rotation.
func rotationWarnings(before, after wire.Webhook) (warnings []string) {
	if warning := RotationWarning(before); warning != "" {
		warnings = append(warnings, warning)
	}
	if after.SingleSignature() && after.OldSecretUntil.After(time.Now()) {
		warnings = append(warnings, "Do not change the receiver yet. The format "+after.Format+" has one signature, and only the old secret signs until "+
			stamp(after.OldSecretUntil.Time)+". Change it then, or have it accept both.")
	}
	return warnings
}
