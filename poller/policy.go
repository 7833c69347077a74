package poller

import (
	"cmp"

	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
)

// policy returns what classifying needs to know of the feed.
func (r *report) policy() identity.Policy {
	policy := identity.Policy{Source: r.note.source, ByGUID: r.feed.ByGUID, Backfill: r.feed.Backfill, WorkedAt: r.workedAt().Unix()}
	if selectors := selectorsKey(r.feed.Select); selectors != "" {
		policy.Source = identity.PageSource(r.note.source, packed.HashOf(selectors))
		policy.Selected, policy.Failing = true, r.before.Failures > 0
		policy.LastRead = cmp.Or(r.before.FailingSince, r.before.LastPollAt).Unix()
	}
	if r.memoryDamaged {
		policy.Backfill = 0 // the backfill was announced at the real first poll
	}
	return policy
}
