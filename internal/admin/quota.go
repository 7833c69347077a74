package admin

import (
	"cmp"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxLimit is far above any real quota, and keeps the arithmetic on one exact.
const maxLimit = 1_000_000_000

// quota returns c's limits, which for admin are all zero.
func (a *Admin) quota(c Caller) wire.Quota {
	if c.IsAdmin() {
		return wire.Quota{}
	}
	defaults := a.settings.Load().Quota
	return wire.Quota{
		MaxFeeds:          cmp.Or(c.Quota.MaxFeeds, defaults.MaxFeeds),
		MaxWebhooks:       cmp.Or(c.Quota.MaxWebhooks, defaults.MaxWebhooks),
		MinSchedule:       cmp.Or(wire.Duration(c.Quota.MinSchedule), defaults.MinSchedule),
		RequestsPerMinute: cmp.Or(c.Quota.RequestsPerMinute, defaults.RequestsPerMinute),
	}
}

func (a *Admin) usage(userID int64, feeds model.FeedCounts, webhooks []model.WebhookInfo) wire.Usage {
	return wire.Usage{
		Feeds: feeds.Total, Webhooks: len(webhooks), Requests: a.requests.spent(userID),
		PendingDeliveries: countDeliveries(webhooks).Pending,
	}
}

// checkQuota refuses a zero, which the store would take for the default.
func checkQuota(p *wire.QuotaPatch) error {
	if p == nil {
		return nil
	}
	for _, limit := range []struct {
		field string
		value *int
	}{{"maxFeeds", p.MaxFeeds.Value}, {"maxWebhooks", p.MaxWebhooks.Value}, {"requestsPerMinute", p.RequestsPerMinute.Value}} {
		if n := limit.value; n != nil && (*n < 1 || *n > maxLimit) {
			return failField(wire.CodeInvalid, "quota."+limit.field, "a limit must be from 1 to a billion; to allow nothing, disable the user")
		}
	}
	if d := p.MinSchedule.Value; d != nil && *d <= 0 {
		return failField(wire.CodeInvalid, "quota.minSchedule", "the shortest schedule must be more than zero, such as 5m")
	}
	return nil
}

func patchQuota(q model.Quota, p *wire.QuotaPatch) model.Quota {
	if p == nil {
		return model.Quota{}
	}
	return model.Quota{
		MaxFeeds:          patchLimit(q.MaxFeeds, p.MaxFeeds),
		MaxWebhooks:       patchLimit(q.MaxWebhooks, p.MaxWebhooks),
		MinSchedule:       time.Duration(patchLimit(wire.Duration(q.MinSchedule), p.MinSchedule)),
		RequestsPerMinute: patchLimit(q.RequestsPerMinute, p.RequestsPerMinute),
	}
}

func patchLimit[T int | wire.Duration](stored T, patch wire.Optional[*T]) T {
	switch {
	case !patch.Given:
		return stored
	case patch.Value == nil:
		return 0
	}
	return *patch.Value
}
