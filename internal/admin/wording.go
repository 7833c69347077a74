package admin

import (
	"cmp"
	"context"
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
	events, err := a.sampleOf(ctx, c, feed.ID)
	if err != nil {
		return Wording{}, err
	}
	e := events[0]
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

// A sample is what fetching a feed for a user's preview last gave.
type sample struct {
	feedID int64
	events []model.Event
	err    error
}

// sampleOf is [Admin.latestEvents] for one entry, kept for sampleLifetime.
func (a *Admin) sampleOf(ctx context.Context, c Caller, feedID int64) ([]model.Event, error) {
	kept, _ := a.samples.Load(c.UserID)
	if s, ok := kept.(*sample); ok && s.feedID == feedID {
		return s.events, s.err
	}
	if err := a.spend(c, 1); err != nil {
		return nil, err
	}
	events, err := a.latestEvents(ctx, c, idRef(feedID), 1)
	if ctx.Err() == nil {
		s := &sample{feedID, events, err}
		a.samples.Store(c.UserID, s)
		time.AfterFunc(sampleLifetime, func() { a.samples.CompareAndDelete(c.UserID, s) })
	}
	return events, err
}
