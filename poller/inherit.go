package poller

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/store/model"
)

// inherit returns the policy for a document. If that is the first since the feed took the
// place of others in the file, it completes memory with what those knew.
func (p *Poller) inherit(r *report, memory *identity.Memory, doc *source.Document) (identity.Policy, error) {
	switch {
	case r.before.BaselineAt.IsZero():
		return p.startFromReplaced(r, memory, doc)
	case hasJustReturned(r.found):
		return r.policy(), p.absorbReplaced(r, memory, doc, memory.IsRelated)
	}
	return r.policy(), nil
}

// hasJustReturned reports whether f was restored in the place of others, and has read no document since.
func hasJustReturned(f *model.FeedInfo) bool {
	return f.Returns > 0 && unpackNote(f.Status.Fetch).returned.count != f.Returns
}

// inheritedAt returns when f last learnt from the feeds that it replaces, or zero if that is still to come.
func inheritedAt(f *model.FeedInfo) time.Time {
	switch {
	case f.Returns == 0:
		return f.Status.BaselineAt
	case hasJustReturned(f):
		return time.Time{}
	}
	return time.Unix(0, unpackNote(f.Status.Fetch).returned.readAt)
}

// classifyReturned classifies a restored feed's document again, now with its next pages, and with what even
// strangers have announced in its place. Those did not go on from its last poll, so they close no gap.
func (p *Poller) classifyReturned(r *report, stored model.Memory, doc *source.Document, policy identity.Policy, gap bool) (*identity.Memory, identity.Classification, error) {
	memory, _ := r.unpack(stored)
	err := p.absorbReplaced(r, memory, doc, func(*identity.Memory) bool { return true })
	c := identity.Classify(memory, doc.Entries, policy, r.now.Unix())
	c.Gap = gap
	return memory, c, err
}

// absorbReplaced adds to a restored feed's memory what those that count have announced in its place.
// The feed still goes on from its own last poll, so it announces all else that has appeared since.
func (p *Poller) absorbReplaced(r *report, memory *identity.Memory, doc *source.Document, counts func(*identity.Memory) bool) error {
	replaced, err := p.replacedFeeds(r.feed.Replaces, func(*model.FeedInfo) bool { return true })
	if err != nil {
		return err
	}
	for _, old := range replaced {
		stored, err := p.store.Memory(old.ID)
		if err != nil {
			return err
		}
		other, _ := identity.Unpack(stored.Entries) // A damaged memory is empty.
		if counts(other) {
			memory.Absorb(other, doc.Entries, r.policy(), r.now.Unix())
		}
	}
	return nil
}

// startFromReplaced returns the policy for a feed's first document. If that has entries
// of a feed that this one replaces, memory becomes that feed's. The poll
// then goes as after a change of URL, with no gap and no repeat.
//
// A stranger may share a title, such as "Releases", or a stray entry, such as "v1.0.0". With no more
// than that in common it stays a first poll, which also announces what is dated after the other's last.
func (p *Poller) startFromReplaced(r *report, memory *identity.Memory, doc *source.Document) (identity.Policy, error) {
	best := r.policy()
	replaced, err := p.replacedFeeds(r.feed.Replaces, func(f *model.FeedInfo) bool { return inheritedAt(f).IsZero() })
	if err != nil {
		return best, err
	}
	mostKnown := 0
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
		known, lacked := countKnown(doc, identity.Classify(trial, doc.Entries, policy, r.now.Unix()), policy.Since)
		sameTitle := doc.Title != "" && doc.Title == old.Status.Title
		if known > mostKnown && known >= lacked {
			inherited, _ := identity.Unpack(stored.Entries) // The trial has changed its own.
			*memory, best, mostKnown = *inherited, policy, known
		} else if mostKnown == 0 && (known > 0 || sameTitle) {
			best.Since = min(best.Since, policy.Since)
		}
	}
	return best, nil
}

// replacedFeeds returns those of the feeds that are still retired. To one
// that looksBehind picks, it adds those that this replaced in turn.
func (p *Poller) replacedFeeds(ids []int64, looksBehind func(*model.FeedInfo) bool) (feeds []model.FeedInfo, _ error) {
	ids = slices.Clone(ids)
	for i := 0; i < len(ids); i++ {
		if slices.Contains(ids[:i], ids[i]) {
			continue
		}
		f, err := p.store.Feed(ids[i])
		switch {
		case err != nil && !errors.Is(err, model.ErrNotFound):
			return nil, err
		case f.RetiredAt.IsZero():
			continue
		case looksBehind(&f):
			ids = append(ids, f.Replaces...)
		}
		feeds = append(feeds, f)
	}
	return feeds, nil
}

// countKnown counts the entries that a memory had, and those above them that it
// lacked though they are dated before lastPoll.
func countKnown(doc *source.Document, c identity.Classification, lastPoll int64) (known, lacked int) {
	if c.Baseline {
		return 0, 0
	}
	for _, v := range c.Verdicts {
		switch {
		case v.Kind == model.VerdictUnchanged, v.Kind == model.VerdictUpdated, v.Kind == model.VerdictDuplicate:
			known++
		case known > 0:
			if date := doc.Entry(v.Index).PublishedAt; !date.IsZero() && date.Unix() < lastPoll {
				lacked++
			}
		}
	}
	return known, lacked
}

// A forerunner is a feed that another may have gone on from.
type forerunner struct {
	id         int64
	until      time.Time // when the other did. If it has returned to the file, what it has read since is its own.
	replacedAt time.Time // zero if the other took its place by returning, whose time is not kept
}

// lastInherited returns the time of the last version that can have been inherited from f.
// One that has been back in the file may have returned before the other read anything.
func (f forerunner) lastInherited(retiredAt time.Time) time.Time {
	if retiredAt.IsZero() || retiredAt.After(f.until) {
		return cmp.Or(f.replacedAt, f.until)
	}
	return f.until
}

// addInheritedVersions brings earlier up to date from the feeds that r's replaces; see [Poller.inherit].
// Which of them it inherited from is not kept, and entries of two feeds can have one id. So a
// version counts only if it shares the entry's guid, link or title.
func (p *Poller) addInheritedVersions(r *report, doc *source.Document, edited []identity.Verdict, earlier map[uint64]model.Version) error {
	line := withForerunners(nil, r.found, r.now)
	for i := 0; i < len(line); i++ {
		old, err := p.store.Feed(line[i].id)
		if err != nil && !errors.Is(err, model.ErrNotFound) {
			return err
		}
		line = withForerunners(line, &old, line[i].until) // It may have replaced others in turn.
		until := line[i].lastInherited(old.RetiredAt)

		isLater := func(v identity.Verdict) bool { return earlier[v.Entry].Event.CreatedAt.After(until) }
		missing := slices.DeleteFunc(slices.Clone(edited), isLater)
		if len(missing) == 0 {
			continue
		}
		last, err := p.earlierVersions(line[i].id, doc, missing)
		if err != nil {
			return err
		}
		for _, v := range missing {
			version, err := p.versionAt(last[v.Entry], until)
			if err != nil {
				return err
			}
			if version.Event.Number > earlier[v.Entry].Event.Number && sharesLabel(version.Event.Entry, doc.Entry(v.Index)) {
				earlier[v.Entry] = version
			}
		}
	}
	return nil
}

// withForerunners adds the feeds that heir replaces, unless line has them. They
// count until heir inherited or, if it has not yet, until the given time.
func withForerunners(line []forerunner, heir *model.FeedInfo, until time.Time) []forerunner {
	var replacedAt time.Time
	if heir.Returns == 0 {
		replacedAt = heir.CreatedAt
	}
	for _, id := range heir.Replaces {
		if !slices.ContainsFunc(line, func(f forerunner) bool { return f.id == id }) {
			line = append(line, forerunner{id, cmp.Or(inheritedAt(heir), until), replacedAt})
		}
	}
	return line
}

// versionAt goes back from v to the version that its entry had at a time. That is zero if none is stored.
func (p *Poller) versionAt(v model.Version, at time.Time) (model.Version, error) {
	for v.Event.CreatedAt.After(at) {
		versions, err := p.store.Versions([]int64{v.Event.Previous})
		if err != nil {
			return model.Version{}, err
		}
		v = versions[v.Event.Previous]
	}
	return v, nil
}

func sharesLabel(a, b model.Entry) bool {
	return a.GUID != "" && a.GUID == b.GUID || a.URL != "" && a.URL == b.URL || a.Title != "" && a.Title == b.Title
}
