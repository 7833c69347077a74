package store

import (
	"bytes"
	"encoding/json"
	"math"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// ApplyFile makes these the feeds and webhooks that the configuration file owns,
// in one transaction. Their names must be distinct, and so must the feeds' URLs.
//
// They are matched with the stored ones by URL and then by name, so one that is
// renamed or has a new URL keeps its id, memory, secret and queue. A queue goes to
// a new URL only if the webhook still takes all the posts that it took.
// One of admin's own with the same URL is taken over, a webhook only if it has the
// same name or settings too. Those that are no longer listed are retired for seven days.
//
// The feeds may carry any distinct ids, for the webhooks and their rules to
// refer to. A webhook that exists keeps its secret if Secret is empty.
func (s *Store) ApplyFile(feeds []Feed, webhooks []Webhook) ([]model.Change, error) {
	done := s.concealer.Expect(feeds, webhooks)
	defer done()
	var plan model.FilePlan
	changes, err := fromCatalog(s, func(c backend.Catalog) ([]model.Change, error) {
		state, err := loadFileState(c, feeds)
		if err != nil {
			return nil, err
		}
		plan, err = rules.PlanFile(feeds, webhooks, state, c.Now())
		if err != nil {
			return nil, err
		}
		var saved model.FilePlan
		err = c.InBulk(func() (err error) {
			saved, err = savePlan(plan, c.SaveFeed, c.SaveWebhook)
			return err
		})
		if err != nil {
			return nil, err
		}
		return saved.Changes(), updateLostFeeds(c, model.AdminID, plan.Feeds...)
	})
	if err != nil {
		return nil, err
	}
	for _, edit := range plan.Webhooks {
		if rules.ReleasesQueue(edit.Old, edit.New) {
			s.releaseAfterEdit(edit.New.ID)
		}
	}
	return changes, nil
}

// PlanFile returns the edits by which [Store.ApplyFile] would change something, and only
// reads. What would be added has a negative id. A setting that holds a [model.Unknown]
// is taken to be as it is stored, if the rest of it allows that.
func (s *Store) PlanFile(feeds []Feed, webhooks []Webhook) (model.FilePlan, error) {
	done := s.concealer.Expect(feeds, webhooks)
	defer done()
	state, err := s.readFileState()
	if err != nil {
		return model.FilePlan{}, err
	}
	feeds = s.concealer.CompleteFeeds(feeds, state.Feeds)
	webhooks = s.concealer.CompleteWebhooks(webhooks, state.Webhooks)
	plan, err := rules.PlanFile(feeds, webhooks, state, time.Now())
	if err != nil {
		return model.FilePlan{}, err
	}
	return savePlan(plan, differs, differs)
}

func loadFileState(c backend.Catalog, listed []Feed) (state rules.FileState, err error) {
	state = rules.FileState{NewID: c.NewID, Health: map[int64]model.Health{}}
	state.Feeds, err = c.FeedsForFile(listed)
	if err != nil {
		return state, err
	}
	state.Webhooks, err = c.WebhooksOf(model.AdminID)
	if err != nil {
		return state, err
	}
	for _, w := range state.Webhooks {
		state.Health[w.ID], err = c.Health(w.ID)
		if err != nil {
			return state, err
		}
	}
	state.LastEvent, err = c.LastEvent()
	return state, err
}

// readFileState is [loadFileState] outside a transaction. Its new ids are negative, so none is a stored one.
func (s *Store) readFileState() (rules.FileState, error) {
	var lastID int64
	newID := func(string) (int64, error) {
		lastID--
		return lastID, nil
	}
	state := rules.FileState{NewID: newID, Health: map[int64]model.Health{}}
	feeds, _, err := s.Feeds(model.FeedQuery{UserID: model.AdminID, Limit: math.MaxInt32})
	if err != nil {
		return state, err
	}
	for _, f := range feeds {
		state.Feeds = append(state.Feeds, f.Feed)
	}
	webhooks, err := s.Webhooks(model.AdminID)
	for _, w := range webhooks {
		state.Webhooks = append(state.Webhooks, w.Webhook)
		state.Health[w.ID] = w.Health
	}
	return state, err
}

// A saver replaces a feed or webhook, and reports whether that changed it.
type saver[T any] func(old, edited T) (changed bool, err error)

// savePlan makes a plan's edits, and returns those that made a difference.
func savePlan(plan model.FilePlan, saveFeed saver[Feed], saveWebhook saver[Webhook]) (saved model.FilePlan, err error) {
	if saved.Feeds, err = saveEdits(plan.Feeds, saveFeed); err != nil {
		return saved, err
	}
	saved.Webhooks, err = saveEdits(plan.Webhooks, saveWebhook)
	return saved, err
}

func saveEdits[T any](edits []model.Edit[T], save saver[T]) (saved []model.Edit[T], _ error) {
	for _, edit := range edits {
		changed, err := save(edit.Old, edit.New)
		if err != nil {
			return nil, err
		}
		if changed {
			saved = append(saved, edit)
		}
	}
	return saved, nil
}

// differs is a [saver] that saves nothing. It compares JSON, since that is what would be stored.
func differs[T any](old, edited T) (bool, error) {
	before, err := json.Marshal(old)
	if err != nil {
		return false, err
	}
	after, err := json.Marshal(edited)
	return !bytes.Equal(before, after), err
}
