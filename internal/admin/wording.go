package admin

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Wording is a webhook's text, filled in from a real entry.
type Wording struct {
	Message     string // in the service's markup; empty if this entry would get the usual message
	Feed, Entry string // the feed's name and the entry's title
}

// PreviewText fills in the text of a webhook that is still being written, from
// the newest entry of a feed that it would get. It stores and sends nothing, and
// may be called on each keystroke: the entry is fetched once in some minutes.
func (a *Admin) PreviewText(ctx context.Context, c Caller, in wire.WebhookInput) (Wording, error) {
	w := model.Webhook{Format: cmp.Or(fold(in.Format), notifier.DetectFormat(in.URL)), Text: in.Text}
	for _, problem := range notifier.Check(w) {
		if problem.Field == "text" || problem.Field == "format" {
			return Wording{}, failField(wire.CodeInvalid, problem.Field, "%s", problem.Message)
		}
	}
	feed, err := a.firstFeedOf(c, in)
	if err != nil {
		return Wording{}, err
	}
	sample, found := a.samples.get(c.UserID, feed.ID)
	if !found {
		if err := a.spend(c, 1); err != nil {
			return Wording{}, err
		}
		sample.events, sample.err = a.latestEvents(ctx, c, idRef(feed.ID), 1)
		if ctx.Err() == nil {
			a.samples.put(c.UserID, feed.ID, sample)
		}
	}
	if sample.err != nil {
		return Wording{}, sample.err
	}
	e := sample.events[0]
	return Wording{Message: notifier.Wording(w, e), Feed: feed.Name, Entry: e.Entry.Title}, nil
}

func (a *Admin) firstFeedOf(c Caller, in wire.WebhookInput) (model.FeedInfo, error) {
	if len(in.Feeds) > 0 {
		return a.findFeed(c, string(in.Feeds[0]))
	}
	query := model.FeedQuery{UserID: c.UserID, Limit: 1}
	if len(in.Tags) > 0 {
		query.Tag = in.Tags[0]
	}
	feeds, _, err := a.store.Feeds(query)
	if err != nil {
		return model.FeedInfo{}, err
	}
	if len(feeds) == 0 {
		return model.FeedInfo{}, fail(wire.CodeInvalid, "the text is valid; add a feed for this webhook to see it filled in")
	}
	return feeds[0], nil
}

const sampleLifetime = 5 * time.Minute

// samples keeps, for each user, what fetching a feed for a preview last gave.
type samples struct {
	mu     sync.Mutex
	byUser map[int64]sample
}

type sample struct {
	feedID  int64
	expires time.Time
	events  []model.Event
	err     error
}

func (s *samples) get(userID, feedID int64) (sample, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.byUser, func(_ int64, kept sample) bool { return time.Now().After(kept.expires) })
	kept := s.byUser[userID]
	return kept, kept.feedID == feedID
}

func (s *samples) put(userID, feedID int64, fetched sample) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byUser == nil {
		s.byUser = map[int64]sample{}
	}
	fetched.feedID, fetched.expires = feedID, time.Now().Add(sampleLifetime)
	s.byUser[userID] = fetched
}
