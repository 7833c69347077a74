package admin

import (
	"fmt"
	"net/url"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store/model"
)

// feedInput returns the input that would make f.
func feedInput(f model.Feed) wire.FeedInput {
	in := wire.FeedInput{Feed: f, TLS: (*wire.TLS)(f.TLS)}
	if f.ByGUID {
		in.Identity = wire.IdentityGUID
	}
	return in
}

// maskTokens hides the tokens from the environment in a feed's username, and in
// what its server has sent back. Only the file's feeds have any.
func (a *Admin) maskTokens(f model.FeedInfo) model.FeedInfo {
	if !f.FromFile {
		return f
	}
	s := &f.Status
	for _, text := range []*string{&f.Username, &s.Title, &s.SiteURL, &s.MovedTo, &s.Error} {
		*text = a.store.MaskTokens(f.ID, *text)
	}
	return f
}

// movedTo returns the target of a permanent redirect. If the feed's own URL has a key, it
// shows only the origin, since the server may have put that key anywhere in the target.
func movedTo(f model.FeedInfo) string {
	if f.Status.MovedTo != "" && redact.Setting(f.URL, f.MaskedURL) != redact.URL(f.URL) {
		return redact.Origin(f.Status.MovedTo)
	}
	return redact.URL(f.Status.MovedTo)
}

func (a *Admin) viewFeed(stored model.FeedInfo) wire.Feed {
	f := a.maskTokens(stored)
	s := f.Status
	v := wire.Feed{
		ID: f.ID, FeedInput: wire.FeedSettings.Shown(feedInput(f.Feed)),
		Paused: f.Paused, FromFile: f.FromFile, CreatedAt: wire.At(f.CreatedAt), ETag: feedETag(stored.Feed),

		Title: s.Title, SiteURL: wire.NullString(redact.URL(s.SiteURL)), Entries: s.Entries,
		MovedTo: wire.NullString(movedTo(f)),

		LastPolledAt: wire.At(s.LastPollAt), NextPollAt: wire.At(a.poller.NextPoll(stored)), LastNewAt: wire.At(s.LastNewAt),
		LastError: wire.NullString(s.Error), Failures: s.Failures, FailingSince: wire.At(s.FailingSince),
		GapAt: wire.At(s.GapAt), Gap: f.HasGap(), Warnings: validate.FeedWarnings(f.URL),
	}
	v.URL = redact.Setting(f.URL, f.MaskedURL)
	v.Health, v.HealthDetail = feedHealth(f, a.poller.HeldUntil(stored))
	push := a.poller.Push(stored)
	v.Push, v.PushDetail = pushState(push)
	v.LastPushAt = wire.At(push.LastAt)
	if v.Gap {
		v.Warnings = append(v.Warnings, "The poll of "+stamp(s.GapAt)+
			" shared no entry with the one before, so posts may have been missed; a shorter schedule would help.")
	}
	if missed := a.poller.MissedArticles(stored); missed != "" {
		v.Warnings = append(v.Warnings, missed)
	}
	if delay := a.poller.Delay(stored); !delay.Until.IsZero() {
		v.SlowedBy = wire.NullString(fmt.Sprintf("The publisher asks for %v between polls, by its %s. Give the feed its own schedule to override that.",
			wire.Duration(delay.Wait.Round(time.Second)), delay.Source))
	}
	return v
}

func feedHealth(f model.FeedInfo, heldUntil time.Time) (wire.Health, string) {
	if health, detail, _ := stopped(f.Standing); health != "" {
		return health, detail
	}
	var held string
	if !heldUntil.IsZero() {
		held = "The site asked for a pause until " + stamp(heldUntil) + ". "
	}
	switch s := f.Status; {
	case s.Failures > 1:
		return wire.HealthFailing, fmt.Sprintf("%sThe last %d polls failed: %s", held, s.Failures, s.Error)
	case s.Error != "" && s.Failures == 0:
		return wire.HealthFailing, held + "It cannot be polled: " + s.Error
	case s.Error != "":
		return wire.HealthFailing, held + "The last poll failed: " + s.Error
	case held != "":
		return wire.HealthThrottled, held + "The feed is not polled before then."
	case f.ExpectEvery > 0 && !s.SilentSince.IsZero():
		return wire.HealthSilent, fmt.Sprintf("It answers, but has had no new entry since %s; one is expected every %v.",
			stamp(s.SilentSince), wire.Duration(f.ExpectEvery))
	case s.BaselineAt.IsZero():
		return wire.HealthNew, "It has not been polled yet."
	}
	return wire.HealthOK, "The last poll found " + count(f.Status.Entries, "entry", "entries") + "."
}

// pushState says in a word and a sentence whether a feed's hub pushes.
func pushState(p poller.Push) (state, detail string) {
	hub, err := url.Parse(p.Hub)
	switch {
	case p.Hub == "" || err != nil:
		return wire.PushOff, ""
	case p.Active:
		return wire.PushActive, "Subscribed at " + hub.Host + "."
	case p.Error != "":
		return wire.PushFailing, "Not subscribed at " + hub.Host + ", so posts come by the schedule: " + p.Error
	}
	return wire.PushPending, "Subscribing at " + hub.Host + "."
}
