package validate

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store/model"
)

// The values of a feed's identity.
const (
	IdentityAuto = "auto"
	IdentityGUID = "guid"
)

func (k *Checker) schedule(schedule string) string {
	schedule = text.Line(schedule)
	if schedule == "" {
		return ""
	}
	// Finding a cron schedule's shortest gap is slow, and many feeds share one.
	err, known := k.schedules[schedule]
	if !known {
		var shortest time.Duration
		shortest, err = poller.CheckSchedule(schedule)
		if err == nil && shortest < k.minSchedule {
			message := fmt.Sprintf("a feed may be polled at most every %v; choose a slower schedule", wire.Duration(k.minSchedule))
			err = &wire.Error{Code: wire.CodeQuota, Message: message}
		}
		if k.schedules == nil {
			k.schedules = map[string]error{}
		}
		k.schedules[schedule] = err
	}
	if quota, ok := errors.AsType[*wire.Error](err); ok {
		k.refuse(quota.Code, "schedule", "%v", err)
	} else if err != nil {
		k.Invalid("schedule", "%v", err)
	}
	return schedule
}

// Feed checks a feed's settings.
func (k *Checker) Feed(in wire.FeedInput) model.Feed {
	f := model.Feed{
		UserID:       k.userID,
		Name:         k.Name(in.Name),
		URL:          k.URL(withoutFeedScheme(in.URL), k.Permit(in.AllowPrivate, false)),
		Schedule:     k.schedule(in.Schedule),
		Tags:         k.Tags(in.Tags),
		Backfill:     in.Backfill,
		Headers:      k.headers(in.Headers),
		Username:     k.value("username", strings.TrimSpace(in.Username)),
		Password:     k.secret("password", in.Password),
		AllowPrivate: in.AllowPrivate,
		ExpectEvery:  time.Duration(in.ExpectEvery),
		FailingAfter: time.Duration(in.FailingAfter),
	}
	f.Select, f.FullText = k.selectors(in.Select), in.FullText
	if f.Backfill < 0 {
		k.Invalid("backfill", "backfill is how many entries the first poll announces, so it cannot be negative")
	}
	if strings.Contains(f.Username, ":") {
		k.Invalid("username", "a username cannot hold a colon; give the password apart")
	}
	switch Fold(in.Identity) {
	case "", IdentityAuto:
	case IdentityGUID:
		f.ByGUID = true
	default:
		k.Invalid("identity", "the identity %s is unknown; write auto or guid", Quote(in.Identity))
	}
	return f
}

// withoutFeedScheme respells the feed: addresses that old readers export.
func withoutFeedScheme(raw string) string {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(raw), ":")
	switch {
	case !strings.EqualFold(scheme, "feed"):
		return raw
	case strings.HasPrefix(rest, "//"):
		return "http:" + rest
	}
	return rest
}
