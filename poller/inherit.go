package poller

import (
	"errors"
	"slices"

	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/store/model"
)

// inherit returns the policy for a document. If it is a feed's first, and shows the
// feed to be one that the file retired as it added this one, memory becomes that
// feed's. The poll then goes as after a change of URL, with no gap and no repeat.
func (p *Poller) inherit(r *report, memory *identity.Memory, doc *source.Document) (identity.Policy, error) {
	best := r.policy()
	if !r.before.BaselineAt.IsZero() {
		return best, nil
	}
	replaced, err := p.replacedFeeds(r.feed.Replaces)
	if err != nil {
		return best, err
	}
	bestScore := 0
	for _, old := range replaced {
		stored, err := p.store.Memory(old.ID)
		if err != nil {
			return best, err
		}
		trial, err := identity.Unpack(stored.Entries)
		if err != nil {
			continue // A damaged memory shows nothing.
		}
		heir := *r
		heir.before = &old.Status
		policy := heir.policy()
		score := knownIn(identity.Classify(trial, doc.Entries, policy, r.now.Unix()))
		if doc.Title != "" && doc.Title == old.Status.Title { // It may list none of its old entries any more.
			score++
		}
		if score > bestScore {
			inherited, _ := identity.Unpack(stored.Entries) // The trial has changed its own.
			*memory, best, bestScore = *inherited, policy, score
		}
	}
	return best, nil
}

// replacedFeeds returns those of the feeds that are still retired. To one that
// was never read, it adds those that this replaced in turn.
func (p *Poller) replacedFeeds(ids []int64) (feeds []model.FeedInfo, _ error) {
	ids = slices.Clone(ids)
	for i := 0; i < len(ids); i++ {
		f, err := p.store.Feed(ids[i])
		switch {
		case err != nil && !errors.Is(err, model.ErrNotFound):
			return nil, err
		case f.RetiredAt.IsZero():
			continue
		case f.Status.BaselineAt.IsZero():
			ids = append(ids, slices.DeleteFunc(f.Replaces, func(id int64) bool { return slices.Contains(ids, id) })...)
		}
		feeds = append(feeds, f)
	}
	return feeds, nil
}

// knownIn counts the entries that the memory had.
func knownIn(c identity.Classification) (known int) {
	if c.Baseline {
		return 0
	}
	for _, v := range c.Verdicts {
		if v.Kind == model.VerdictUnchanged || v.Kind == model.VerdictUpdated || v.Kind == model.VerdictDuplicate {
			known++
		}
	}
	return known
}
