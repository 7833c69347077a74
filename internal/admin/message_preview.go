package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// A MessagePreview is the request that a real entry would cause.
type MessagePreview struct {
	Request     wire.Request
	Feed, Entry string   // the feed's name and the entry's title
	Warnings    []string // about the entry

	Withheld string // why the webhook would not get this entry, whose request then only shows how others look
	Untried  string // the fault in the webhook's selection that leaves that open
	Digest   bool   // the request is a digest of this entry alone
	MayWait  bool   // a limit or hours may make the entry wait, and join others in a digest
}

// PreviewMessage returns what one of c's webhooks would send after an edit, or a new one if ref is empty,
// for the newest entry of a working feed that it follows. It stores and sends nothing. It may be
// called at each pause in typing, since it uses the entry of the call before unless fresh is set.
func (a *Admin) PreviewMessage(ctx context.Context, c Caller, ref string, patch wire.WebhookPatch, fresh bool) (MessagePreview, error) {
	in, old := patch.Values, model.WebhookInfo{}
	if ref != "" {
		var err error
		if old, err = a.findWebhook(c, ref); err != nil {
			return MessagePreview{}, err
		}
		in = patched(old.Webhook, patch)
	}
	w, err := a.checker(c).Message(in, a.feedFinder(c, old.Webhook))
	if err != nil {
		return MessagePreview{}, err
	}
	feeds, err := a.feedsToSample(c, w)
	if err != nil {
		return MessagePreview{}, err
	}
	if fresh {
		a.samples.Delete(c.UserID)
	}
	found, err := a.sampleOf(ctx, c, feeds)
	if err != nil {
		return MessagePreview{}, err
	}
	e := found.events[0]
	preview := MessagePreview{Feed: e.Feed.Name, Entry: e.Entry.Title, Warnings: found.warnings, Digest: w.Digest != "", MayWait: w.Gathers()}
	job := model.Job{Delivery: model.Delivery{Digest: preview.Digest}, Events: []model.Event{e}}
	if preview.Request, err = viewRequest(w, job); err != nil {
		return MessagePreview{}, err
	}
	if _, fault := a.checker(c).Selection(in, a.feedFinder(c, old.Webhook)); fault != nil {
		preview.Untried = a.Describe(c, fault).Message
		return preview, nil
	}
	tried, err := a.tryFilters(ctx, w, job.Events)
	if err != nil {
		return MessagePreview{}, err
	}
	preview.Withheld = string(tried[0].Reason)
	return preview, nil
}

const (
	feedsToChooseFrom = 200 // of a webhook's list, of each tag, or of all
	tagsToChooseFrom  = 5
	feedsToTry        = 3
)

// feedsToSample returns a few of the feeds that w gets, in the order in which to try them.
func (a *Admin) feedsToSample(c Caller, w model.Webhook) ([]model.FeedInfo, error) {
	var feeds []model.FeedInfo
	for _, id := range w.FeedIDs[:min(len(w.FeedIDs), feedsToChooseFrom)] {
		f, err := a.store.Feed(id)
		if err == nil {
			feeds = append(feeds, f)
		} else if !errors.Is(err, model.ErrNotFound) {
			return nil, err
		}
	}
	tags := w.Tags[:min(len(w.Tags), tagsToChooseFrom)]
	if len(w.FeedIDs)+len(tags) == 0 {
		tags = []string{""}
	}
	for _, tag := range tags {
		tagged, _, err := a.store.Feeds(model.FeedQuery{UserID: c.UserID, Tag: tag, Limit: feedsToChooseFrom})
		if err != nil {
			return nil, err
		}
		feeds = append(feeds, tagged...)
	}
	feeds = bestSamples(feeds)
	if len(feeds) == 0 {
		return nil, fail(wire.CodeInvalid, "add a feed for this webhook to see its message")
	}
	return feeds, nil
}

// bestSamples prefers the feeds that work, and among those the one that last had a new entry.
func bestSamples(feeds []model.FeedInfo) []model.FeedInfo {
	doubt := func(f model.FeedInfo) int {
		switch {
		case f.Status.Error != "" || f.Status.Entries == 0:
			return 2
		case !f.Active():
			return 1
		}
		return 0
	}
	feeds = slices.DeleteFunc(feeds, func(f model.FeedInfo) bool { return !f.RetiredAt.IsZero() })
	slices.SortFunc(feeds, func(a, b model.FeedInfo) int {
		return cmp.Or(cmp.Compare(doubt(a), doubt(b)), b.Status.LastNewAt.Compare(a.Status.LastNewAt), cmp.Compare(a.ID, b.ID))
	})
	feeds = slices.CompactFunc(feeds, func(a, b model.FeedInfo) bool { return a.ID == b.ID })
	return feeds[:min(len(feeds), feedsToTry)]
}

// sampleLifetime spares a site the requests of someone who is typing.
const sampleLifetime = 15 * time.Second

// A sample is what reading some feeds for a user's preview last gave.
type sample struct {
	of    []feedRevision
	found latest
	err   error
}

type feedRevision struct{ id, revision int64 }

// sampleOf is [Admin.firstSample], kept for sampleLifetime or until a poll of one of the feeds is recorded.
func (a *Admin) sampleOf(ctx context.Context, c Caller, feeds []model.FeedInfo) (latest, error) {
	of := each(feeds, func(f model.FeedInfo) feedRevision { return feedRevision{f.ID, f.Status.Revision} })
	kept, _ := a.samples.Load(c.UserID)
	if s, ok := kept.(*sample); ok && slices.Equal(s.of, of) {
		return s.found, s.err
	}
	found, err := a.firstSample(ctx, c, feeds)
	if ctx.Err() == nil {
		s := &sample{of, found, err}
		a.samples.Store(c.UserID, s)
		time.AfterFunc(sampleLifetime, func() { a.samples.CompareAndDelete(c.UserID, s) })
	}
	return found, err
}

// firstSample returns the event for the newest entry of the first feed that has one now.
func (a *Admin) firstSample(ctx context.Context, c Caller, feeds []model.FeedInfo) (latest, error) {
	var first error
	for _, f := range feeds {
		if err := a.spend(c, 1); err != nil {
			return latest{}, err
		}
		found, err := a.latestEvents(ctx, c, idRef(f.ID), 1)
		if err == nil {
			return found, nil
		}
		if _, refused := errors.AsType[*wire.Error](err); !refused {
			return latest{}, err
		}
		first = cmp.Or(first, err)
	}
	return latest{}, fail(wire.CodeUnreadableFeed, "no feed has an entry to show just now; for %s, %v", quote(feeds[0].Name), first)
}
