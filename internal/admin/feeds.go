package admin

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/feedlatch/feedlatch/internal/redact"
	"github.com/feedlatch/feedlatch/internal/text"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
)

const (
	identityAuto = "auto"
	identityGUID = "guid"

	gapWarningLasts = 7 * 24 * time.Hour
)

// errStale makes an update start again. Checking a change may take seconds, so
// it is done outside the transaction, which then must find what was checked.
var errStale = errors.New("changed meanwhile")

// Feeds lists c's feeds by name.
func (a *Admin) Feeds(c Caller, q wire.FeedQuery) (wire.List[wire.Feed], error) {
	limit, err := pageSize(q.Limit)
	if err != nil {
		return wire.List[wire.Feed]{}, err
	}
	feeds, next, err := a.store.Feeds(store.FeedQuery{
		UserID: c.UserID, Search: text.Line(q.Search), Tag: text.Line(q.Tag), Failing: q.Failing, After: q.After, Limit: limit,
	})
	if errors.Is(err, store.ErrNotFound) {
		err = errCursor()
	}
	return wire.List[wire.Feed]{Data: each(feeds, a.viewFeed), Next: wire.NullString(next)}, err
}

// Feed returns one of c's feeds, by name or id.
func (a *Admin) Feed(c Caller, ref string) (wire.Feed, error) {
	f, err := a.findFeed(c, ref)
	if err != nil {
		return wire.Feed{}, err
	}
	return a.viewFeed(f), nil
}

// UpdateFeed changes, pauses or resumes a feed. One from the configuration
// file can only be paused and resumed.
func (a *Admin) UpdateFeed(ctx context.Context, c Caller, ref string, patch wire.FeedPatch) (wire.Feed, error) {
	for {
		old, err := a.findFeed(c, ref)
		if err != nil {
			return wire.Feed{}, err
		}
		changed, err := a.patchFeed(ctx, c, old.Feed, patch)
		if err != nil {
			return wire.Feed{}, err
		}
		setPaused(&changed.Standing, patch.Paused)
		_, err = a.store.UpdateFeed(old.ID, func(f *store.Feed) error { return replace(f, old.Feed, changed) })
		if err == nil {
			return a.Feed(c, fmt.Sprint(old.ID))
		}
		if !errors.Is(err, errStale) {
			return wire.Feed{}, refusal("feed", 0, err)
		}
	}
}

func replace[T any](stored *T, old, changed T) error {
	if !reflect.DeepEqual(*stored, old) {
		return errStale
	}
	*stored = changed
	return nil
}

func (a *Admin) patchFeed(ctx context.Context, c Caller, old store.Feed, p wire.FeedPatch) (store.Feed, error) {
	if reflect.DeepEqual(p, wire.FeedPatch{Paused: p.Paused}) {
		return old, nil
	}
	if old.FromFile {
		return old, a.fromFile("feed", old.Name)
	}
	in := wire.FeedInput{
		Name: old.Name, URL: old.URL, Schedule: old.Schedule, Tags: old.Tags, Backfill: old.Backfill, Headers: old.Headers,
		Username: old.Username, Password: old.Password, Identity: identityOf(old), AllowPrivate: old.AllowPrivate,
	}
	p.Name.Apply(&in.Name)
	p.URL.Apply(&in.URL)
	p.Schedule.Apply(&in.Schedule)
	p.Tags.Apply(&in.Tags)
	p.Backfill.Apply(&in.Backfill)
	p.Headers.Apply(&in.Headers)
	p.Username.Apply(&in.Username)
	p.Password.Apply(&in.Password)
	p.Identity.Apply(&in.Identity)
	p.AllowPrivate.Apply(&in.AllowPrivate)
	in.URL = unmask(in.URL, redact.URL(old.URL), old.URL)
	in.Password = unmask(in.Password, mask(old.Password), old.Password)
	in.Headers = unmaskHeaders(in.Headers, old.Headers)

	k := a.checker(c)
	f := k.feed(in)
	f.ID, f.Standing = old.ID, old.Standing
	if f.Name == "" {
		k.invalid("name", "a feed needs a name")
	}
	if f.Schedule == old.Schedule {
		k.forgive(wire.CodeQuota)
	}
	if f.URL == old.URL && f.AllowPrivate == old.AllowPrivate {
		k.forgive(wire.CodeBlockedAddress)
		return f, k.err()
	}
	return f, k.vet(ctx, f.URL, k.permit(f.AllowPrivate, false))
}

// RemoveFeed removes a feed and its memory. The deliveries of its entries stay.
func (a *Admin) RemoveFeed(c Caller, ref string) error {
	f, err := a.findFeed(c, ref)
	if err != nil {
		return err
	}
	if f.FromFile && f.RetiredAt.IsZero() {
		return a.fromFile("feed", f.Name)
	}
	return a.store.RemoveFeed(f.ID)
}

func (a *Admin) findFeed(c Caller, ref string) (f store.FeedInfo, err error) {
	if id := parseID(ref); id != 0 {
		f, err = a.store.Feed(id)
	} else {
		f, err = a.store.FeedByName(c.UserID, text.Line(ref))
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && f.UserID != c.UserID {
		return store.FeedInfo{}, notFound("feed", ref)
	}
	return f, err
}

// eachFeed visits c's feeds by name, but for the retired, holding a page at a time.
func (a *Admin) eachFeed(c Caller, visit func(store.FeedInfo)) error {
	for q := (store.FeedQuery{UserID: c.UserID, Limit: wire.MaxPageSize}); ; {
		feeds, next, err := a.store.Feeds(q)
		for _, f := range feeds {
			if f.RetiredAt.IsZero() {
				visit(f)
			}
		}
		if q.After = next; err != nil || next == "" {
			return err
		}
	}
}

func identityOf(f store.Feed) string {
	if f.ByGUID {
		return identityGUID
	}
	return identityAuto
}

func (a *Admin) viewFeed(f store.FeedInfo) wire.Feed {
	s := f.Status
	v := wire.Feed{
		ID: f.ID, Name: f.Name, URL: redact.URL(f.URL), Schedule: wire.NullString(f.Schedule), Tags: orEmpty(f.Tags),
		Backfill: f.Backfill, Headers: maskHeaders(f.Headers), Username: wire.NullString(f.Username),
		Password: wire.NullString(mask(f.Password)), Identity: identityOf(f.Feed), AllowPrivate: f.AllowPrivate,
		Paused: f.Paused, FromFile: f.FromFile, CreatedAt: wire.At(f.CreatedAt),

		Title: s.Title, SiteURL: wire.NullString(redact.URL(s.SiteURL)), MovedTo: wire.NullString(redact.URL(s.MovedTo)), Entries: s.Entries,

		LastPolledAt: wire.At(s.LastPollAt), NextPollAt: wire.At(a.poller.NextPoll(f)), LastNewAt: wire.At(s.LastNewAt),
		LastError: wire.NullString(s.Error), Failures: s.Failures, FailingSince: wire.At(s.FailingSince),
		GapAt: wire.At(s.GapAt), Warnings: []string{},
	}
	v.Health, v.HealthDetail = feedHealth(f)
	if !s.GapAt.IsZero() && time.Since(s.GapAt) < gapWarningLasts {
		v.Warnings = append(v.Warnings, "The poll of "+stamp(s.GapAt)+
			" shared no entry with the one before, so posts may have been missed; a shorter schedule would help.")
	}
	return v
}

func feedHealth(f store.FeedInfo) (wire.Health, string) {
	if health, detail := stopped(f.Standing); health != "" {
		return health, detail
	}
	switch s := f.Status; {
	case s.Failures > 1:
		return wire.HealthFailing, fmt.Sprintf("The last %d polls failed: %s", s.Failures, s.Error)
	case s.Error != "":
		return wire.HealthFailing, "The last poll failed: " + s.Error
	case s.BaselineAt.IsZero():
		return wire.HealthNew, "It has not been polled yet."
	}
	return wire.HealthOK, "The last poll found " + count(f.Status.Entries, "entry", "entries") + "."
}
