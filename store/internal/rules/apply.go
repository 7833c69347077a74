package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// FileState is what applying the file reads of admin's objects.
type FileState struct {
	Feeds     []model.Feed // those that the file owns, and at least those others that are like a listed one
	Webhooks  []model.Webhook
	Health    map[int64]model.Health // of the webhooks
	LastEvent int64
	NewID     func(kind string) (int64, error)
}

// PlanFile returns the edits that make these the feeds and webhooks that the
// configuration file owns. The webhooks refer to the feeds by the ids that they
// are given with, which are replaced by the stored ones.
func PlanFile(feeds []model.Feed, webhooks []model.Webhook, state FileState, now time.Time) (model.FilePlan, error) {
	feedEdits, feedIDs, err := planFeeds(feeds, state, now)
	if err != nil {
		return model.FilePlan{}, err
	}
	webhooks = slices.Clone(webhooks)
	for i, w := range webhooks {
		w.ID = 0
		webhooks[i] = withFeedIDs(w, feedIDs)
	}
	webhookEdits, err := planWebhooks(webhooks, feedEdits, state, now)
	return model.FilePlan{Feeds: feedEdits, Webhooks: webhookEdits}, err
}

// planFeeds also returns the stored id of each listed feed, by the id that it is listed with.
func planFeeds(listed []model.Feed, state FileState, now time.Time) (edits []model.Edit[model.Feed], ids map[int64]int64, _ error) {
	matched, unlisted, err := counterparts(listed, state.Feeds, feedCandidate, nil)
	if err != nil {
		return nil, nil, err
	}
	for _, old := range unlisted {
		f := old
		f.RetiredAt = now
		edits = append(edits, newEdit(old, f, FeedIdentity))
	}
	ids = map[int64]int64{}
	replaced := newRetiredFeeds(unlisted)
	heirs := newHeirs(state.Feeds, matched)
	for i, old := range matched {
		f := listedFeed(old, listed[i], now)
		if f.ID == 0 {
			f.Replaces = replaced.replacedBy(f)
			f.ID, err = state.NewID(KindFeed)
			if err != nil {
				return nil, nil, err
			}
		}
		if !old.RetiredAt.IsZero() {
			f = returnedFor(f, append(replaced.replacedBy(f), heirs.ifAllRetired(f.ID)...))
		}
		ids[listed[i].ID] = f.ID
		edits = append(edits, newEdit(old, f, FeedIdentity))
	}
	return edits, ids, nil
}

func planWebhooks(listed []model.Webhook, feeds []model.Edit[model.Feed], state FileState, now time.Time) (edits []model.Edit[model.Webhook], _ error) {
	describe := func(w model.Webhook) *candidate { return webhookCandidate(w, state.Health[w.ID].Unsent() > 0) }
	matched, unlisted, err := counterparts(listed, state.Webhooks, describe, feeds)
	if err != nil {
		return nil, err
	}
	for _, old := range unlisted {
		w := old
		w.RetiredAt = now
		edits = append(edits, newEdit(old, w, WebhookIdentity))
	}
	for i, old := range matched {
		w := listedWebhook(old, listed[i], now)
		if w.ID == 0 {
			w.After = state.LastEvent
			w.ID, err = state.NewID(KindWebhook)
			if err != nil {
				return nil, err
			}
		}
		edits = append(edits, newEdit(old, w, WebhookIdentity))
	}
	return edits, nil
}

func newEdit[T any](old, edited T, identity func(T) Identity) model.Edit[T] {
	before, after := identity(old), identity(edited)
	change := model.Change{Kind: after.Kind, Name: after.Name, Action: "changed"}
	switch {
	case before.ID == 0:
		change.Action = "added"
	case after.Retired:
		change.Action = "retired"
	case before.Retired:
		change.Action = "restored"
	}
	return model.Edit[T]{Old: old, New: edited, Change: change}
}

// listedFeed returns the file's settings with what is kept of the stored feed, which may be zero.
func listedFeed(old, f model.Feed, now time.Time) model.Feed {
	f.Standing = listedStanding(old.Standing, now)
	f = EditedFeed(old, f)
	f.UserID = model.AdminID
	f.Replaces = old.Replaces
	f.Returns = old.Returns
	f.Listing.Listed = true
	return f
}

// listedWebhook is listedFeed for a webhook. A generated secret replaces a
// stored one only if that may have come from a variable which is gone.
func listedWebhook(old, w model.Webhook, now time.Time) model.Webhook {
	w.Standing = listedStanding(old.Standing, now)
	w = EditedWebhook(old, w)
	w.UserID = model.AdminID
	w.Listing.Listed = true
	w.After = old.After
	wasPassword := old.SecretURL || w.Format != old.Format && !signs(old.Format)
	w.SecretURL = w.SecretURL || wasPassword && w.URL == old.URL
	w.SecretGiven = w.Secret != "" && !w.Listing.SecretGenerated
	mayBeUnknown := old.SecretGiven && old.MissingVariable != "" && w.Listing.SecretGenerated
	if old.ID != 0 && !w.SecretGiven && !mayBeUnknown {
		w.Secret = old.Secret
		w.OldSecret = old.OldSecret
		w.OldSecretUntil = old.OldSecretUntil
	}
	return w
}

// signs reports whether a format signs its requests. The URL of any other is its password.
func signs(format string) bool {
	return slices.Contains([]string{"", "item", "slashfeed", "miniflux"}, format)
}

func listedStanding(s model.Standing, now time.Time) model.Standing {
	s.CreatedAt = cmp.Or(s.CreatedAt, now)
	s.FromFile = true
	s.MissingVariable = ""
	s.RetiredAt = time.Time{}
	return s
}

// withFeedIDs returns w with each feed id replaced. It leaves the caller's slices as they are.
func withFeedIDs(w model.Webhook, replacements map[int64]int64) model.Webhook {
	w.FeedIDs = slices.Clone(w.FeedIDs)
	for i, id := range w.FeedIDs {
		w.FeedIDs[i] = replacements[id]
	}
	w.CloneRules()
	w.EachRule(func(_ string, r *model.Rule) {
		if r.FeedID != 0 {
			r.FeedID = replacements[r.FeedID]
		}
	})
	return w
}
