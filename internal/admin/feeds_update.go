package admin

import (
	"context"
	"errors"
	"fmt"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store/model"
)

// UpdateFeed changes, pauses or resumes a feed. One from the configuration
// file can only be paused and resumed.
func (a *Admin) UpdateFeed(ctx context.Context, c Caller, ref string, patch wire.FeedPatch) (wire.Feed, error) {
	old, err := a.findFeed(c, ref)
	if err != nil {
		return wire.Feed{}, err
	}
	if err := checkETag(patch.IfMatch, feedETag(old.Feed)); err != nil {
		return wire.Feed{}, err
	}
	changed, err := a.patchFeed(ctx, c, old.Feed, patch)
	if err != nil {
		return wire.Feed{}, err
	}
	setPaused(&changed.Standing, patch.Paused)
	if err := a.spend(c, feedEditCost(old.Feed, changed)); err != nil {
		return wire.Feed{}, err
	}
	var unreadable []string
	if needsDiscovery(old.Feed, changed) {
		unreadable, err = a.rediscover(ctx, c, &changed)
		if err != nil {
			return wire.Feed{}, err
		}
	}
	old.Status = a.pollBeforeReselecting(ctx, c, old, changed)
	affected, err := a.webhooksAffected(old.Feed, changed)
	if err != nil {
		return wire.Feed{}, err
	}
	saved, err := a.store.UpdateFeed(old.ID, func(f *model.Feed) error { return replace(f, old.Feed, changed) })
	if errors.Is(err, errStale) {
		return a.UpdateFeed(ctx, c, ref, patch)
	}
	if err != nil {
		return wire.Feed{}, refusal("feed", 0, err)
	}
	a.pollIfMended(ctx, c, old, saved)
	shown, err := a.Feed(c, fmt.Sprint(old.ID))
	if !shown.Health.Troubled() { // A troubled feed's health gives the reason already.
		shown.Warnings = append(shown.Warnings, unreadable...)
	}
	if saved.URL != old.URL || saved.Select.Item != old.Select.Item {
		shown.Warnings = append(shown.Warnings, a.warnIfFollowed(saved)...)
	}
	shown.Warnings = append(shown.Warnings, warnIfTooLate(old, saved)...)
	shown.Warnings = append(shown.Warnings, wire.WarningsOf(affected.Data)...)
	return shown, err
}

// warnIfTooLate is for an edit of the settings that only a feed's first poll uses.
func warnIfTooLate(old model.FeedInfo, changed model.Feed) (warnings []string) {
	warn := func(setting string) {
		warnings = append(warnings, "Its first poll is past, so the new "+setting+" has no effect. To use it, remove the feed and add it again.")
	}
	if old.TooLateFor(changed.AnnounceSince) {
		warn("time to announce since")
	}
	if changed.Backfill > old.Backfill && !old.Status.BaselineAt.IsZero() {
		warn("backfill")
	}
	return warnings
}

// pollBeforeReselecting reads a working page once more with its old selectors, and
// returns its status. With the new ones, a post that is waiting for its poll could
// not be told from what they bring in, and would become part of the baseline.
func (a *Admin) pollBeforeReselecting(ctx context.Context, c Caller, old model.FeedInfo, changed model.Feed) model.FeedStatus {
	reselects := old.Select.Item != "" && changed.Select != old.Select
	if !reselects || !old.Active() || old.Status.Error != "" || a.spend(c, 1) != nil {
		return old.Status
	}
	_, _ = a.poll(ctx, c, poller.Request{FeedIDs: []int64{old.ID}}) // the edit does not depend on it
	polled, err := a.store.Feed(old.ID)
	if err != nil {
		return old.Status
	}
	return polled.Status
}

func (a *Admin) patchFeed(ctx context.Context, c Caller, old model.Feed, p wire.FeedPatch) (model.Feed, error) {
	if len(p.Given) == 0 {
		return old, nil
	}
	if old.FromFile {
		return old, a.fromFile("feed", old.Name)
	}
	in := p.Overlay(feedInput(old))
	in.URL = unmask(weburl.WithScheme(in.URL), redact.URL(old.URL), old.URL)
	k := a.checker(c)
	f := k.Feed(in)
	if f.Name == "" {
		k.Invalid("name", "a feed needs a name")
	}
	if p.Gives("fullText") && f.FullText != in.FullText && f.Article == old.Article {
		k.Invalid("full_text", "article implies the full text, so clear that too")
	}
	if !p.KeepCredentials && !sameOrigin(old.URL, f.URL) {
		if keepsHeaders(old.Headers, p.Values.Headers, p.Gives("headers")) {
			refuseCredentials(k, "headers", f.URL)
		}
		if keepsLogin(old, p) {
			refuseCredentials(k, "username and password", f.URL)
		}
	}
	if f.Schedule == old.Schedule {
		k.Ignore(wire.CodeQuota)
	}
	if f.URL == old.URL && f.AllowPrivate == old.AllowPrivate {
		k.Ignore(wire.CodeBlockedAddress)
		return f, k.Err()
	}
	return f, k.Vet(ctx, f.URL, k.Permit(f.AllowPrivate, false))
}
