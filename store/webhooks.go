package store

import (
	"cmp"
	"context"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// AddWebhook adds a webhook, gives it an id and sets After. With a quota above
// zero, a user who has that many webhooks gets [model.ErrQuota]. A name that the
// user already has is a [*model.ConflictError], and so is a URL with the same settings.
func (s *Store) AddWebhook(asked model.Webhook, quota int) (model.Webhook, error) {
	return fromCatalog(s, func(c backend.Catalog) (model.Webhook, error) {
		w := asked
		w.ID = 0
		w.UserID = cmp.Or(w.UserID, model.AdminID)
		owner, err := c.User(w.UserID)
		if err != nil {
			return w, err
		}
		if err := checkUniqueWebhook(c, w); err != nil {
			return w, err
		}
		counts, err := c.CountWebhooks(w.UserID)
		if err != nil {
			return w, err
		}
		if quota > 0 && counts.All() >= quota {
			return w, model.ErrQuota
		}
		w.Standing = rules.NewStanding(asked.Standing, owner, c.Now())
		w.ID, err = c.NewID(rules.KindWebhook)
		if err != nil {
			return w, err
		}
		w.After, err = c.LastEvent()
		if err != nil {
			return w, err
		}
		_, err = c.SaveWebhook(model.Webhook{}, w)
		return w, err
	})
}

// checkUniqueWebhook compares w with those of its owner's webhooks that may have its name or URL.
func checkUniqueWebhook(c backend.Catalog, w model.Webhook) error {
	var others []model.Webhook
	for _, q := range append(model.QueriesOfURL(w), model.WebhookQuery{UserID: w.UserID, Name: w.Name}) {
		found, err := c.WebhooksByName(q)
		if err != nil {
			return err
		}
		for _, other := range found {
			others = append(others, other.Webhook)
		}
	}
	return rules.CheckUnique(w, others, rules.WebhookIdentity)
}

// UpdateWebhook saves what edit makes of a webhook, except a change of id or
// owner. A new URL clears Disabled and the lane's hold; that or a resumption is
// followed by a [Store.Release].
func (s *Store) UpdateWebhook(id int64, edit func(*model.Webhook) error) (model.Webhook, error) {
	var release bool
	w, err := fromCatalog(s, func(c backend.Catalog) (model.Webhook, error) {
		old, err := c.Webhook(id)
		if err != nil {
			return old, err
		}
		w := old
		if err := edit(&w); err != nil {
			return w, err
		}
		w = rules.EditedWebhook(old, w)
		if rules.WebhookIdentity(w) != rules.WebhookIdentity(old) {
			if err := checkUniqueWebhook(c, w); err != nil {
				return w, err
			}
		}
		if _, err := c.SaveWebhook(old, w); err != nil {
			return w, err
		}
		release = rules.ReleasesQueue(old, w)
		return c.Webhook(id)
	})
	if err == nil && release {
		s.releaseAfterEdit(id)
	}
	return w, err
}

// releaseAfterEdit follows an edit that is saved already. If it fails, the
// deliveries merely keep their due times.
func (s *Store) releaseAfterEdit(webhookID int64) {
	_ = s.Release(context.Background(), webhookID)
}

// RemoveWebhook removes a webhook at once, and then its deliveries in small
// commits. If that is cut short, [Store.Prune] finishes it. It removes nothing
// if check, which may be nil, returns an error.
func (s *Store) RemoveWebhook(id int64, check func(model.Webhook) error) error {
	err := s.steps.EditCatalog(func(c backend.Catalog) error {
		w, err := c.Webhook(id)
		if err == nil && check != nil {
			err = check(w)
		}
		if err != nil {
			return err
		}
		return c.RemoveWebhook(w)
	})
	if err != nil {
		return err
	}
	return s.steps.Purge(context.Background(), id)
}
