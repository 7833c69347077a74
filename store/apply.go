package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Change is one thing that [Store.ApplyFile] did.
type Change struct {
	Kind   string // "feed" or "webhook"
	Name   string
	Action string // "added", "changed", "restored" or "retired"
}

// ApplyFile makes these the feeds and webhooks that the configuration file owns,
// in one transaction. Their names and URLs must be distinct.
//
// They are matched with the stored ones by name and then by URL, so a renamed
// one keeps its id, memory, secret and queue. One of admin's own with the same
// URL is taken over. Those that are no longer listed are retired for seven days.
//
// The feeds may carry any distinct ids, for the webhooks and their rules to
// refer to. A webhook that exists keeps its secret unless SecretGiven is set.
func (s *Store) ApplyFile(listedFeeds []Feed, listedWebhooks []Webhook) ([]Change, error) {
	a, err := update(s, func(t *txn) (*applying, error) {
		a := &applying{txn: t, feedIDs: map[int64]int64{}}
		return a, t.inKeyOrder(func() error {
			if err := a.feeds(listedFeeds); err != nil {
				return err
			}
			return a.webhooks(listedWebhooks)
		})
	})
	if err != nil {
		return nil, err
	}
	s.releaseAll(a.mended)
	return a.done, nil
}

type applying struct {
	*txn
	feedIDs map[int64]int64 // from the caller's to the store's
	done    []Change
	mended  []int64 // webhooks
}

func (a *applying) feeds(listed []Feed) error {
	var stored []Feed
	for _, id := range a.flaggedFeeds(flagFromFile) {
		f, _ := a.feed(id)
		stored = append(stored, f)
	}
	ids, left, err := a.match(identities(stored), identities(listed))
	if err != nil {
		return err
	}
	for _, i := range left {
		f := stored[i]
		f.RetiredAt = a.now
		a.note("feed", f.Name, "retired", a.saveFeed(stored[i], f))
	}
	for i, f := range listed {
		old, _ := a.feed(ids[i])
		given := f.ID
		f.ID, f.UserID, f.Standing = ids[i], AdminID, a.listedStanding(old.Standing)
		if f.ID == 0 {
			f.ID = a.nextID(feeds)
		}
		a.feedIDs[given] = f.ID
		a.note("feed", f.Name, action(old.Standing), a.saveFeed(old, f))
	}
	return nil
}

func (a *applying) webhooks(listed []Webhook) error {
	stored := slices.DeleteFunc(a.webhooksOf(AdminID), func(w Webhook) bool { return !w.FromFile })
	ids, left, err := a.match(identities(stored), identities(listed))
	if err != nil {
		return err
	}
	for _, i := range left {
		w := stored[i]
		w.RetiredAt = a.now
		a.note("webhook", w.Name, "retired", a.saveWebhook(stored[i], w))
	}
	for i, w := range listed {
		old, _ := a.webhook(ids[i])
		w.ID, w.UserID, w.After, w.Standing = old.ID, AdminID, old.After, a.listedStanding(old.Standing)
		if w.ID == 0 {
			w.ID, w.After = a.nextID(webhooks), a.counter(metaEvent)
		} else if !w.SecretGiven {
			w.Secret, w.OldSecret, w.OldSecretUntil = old.Secret, old.OldSecret, old.OldSecretUntil
		}
		a.mapFeedIDs(&w)
		a.mended = appendIfMended(a.mended, old, w)
		a.note("webhook", w.Name, action(old.Standing), a.saveWebhook(old, w))
	}
	return nil
}

func (a *applying) mapFeedIDs(w *Webhook) {
	w.FeedIDs, w.Include, w.Exclude = slices.Clone(w.FeedIDs), slices.Clone(w.Include), slices.Clone(w.Exclude)
	for i, id := range w.FeedIDs {
		w.FeedIDs[i] = a.feedIDs[id]
	}
	for _, rules := range [][]Rule{w.Include, w.Exclude} {
		for i, rule := range rules {
			if rule.FeedID != 0 {
				rules[i].FeedID = a.feedIDs[rule.FeedID]
			}
		}
	}
}

func (a *applying) listedStanding(st Standing) Standing {
	st.CreatedAt, st.FromFile, st.RetiredAt = cmp.Or(st.CreatedAt, a.now), true, time.Time{}
	return st
}

func action(old Standing) string {
	switch {
	case old.CreatedAt.IsZero():
		return "added"
	case !old.RetiredAt.IsZero():
		return "restored"
	}
	return "changed"
}

func (a *applying) note(kind, name, action string, changed bool) {
	if changed {
		a.done = append(a.done, Change{kind, name, action})
	}
}

func identities[T interface{ identity() identity }](objects []T) []identity {
	all := make([]identity, len(objects))
	for i, o := range objects {
		all[i] = o.identity()
		all[i].user = AdminID
	}
	return all
}

// match returns the stored id of each listed object, or zero, and the positions
// of the stored ones that are to be retired.
func (a *applying) match(stored, listed []identity) (ids []int64, left []int, err error) {
	ids = pair(stored, listed)
	inFile, kept := map[int64]bool{}, map[int64]bool{}
	for _, s := range stored {
		inFile[s.id] = true
	}
	for i, l := range listed {
		if ids[i] == 0 {
			if other := a.holder(l.urlKey()); !inFile[other] {
				ids[i] = other
			}
		}
		kept[ids[i]] = true
	}
	// Claims of the file's own objects are about to move; only the others' can conflict.
	for _, l := range listed {
		for field, k := range map[string][]byte{"name": l.nameKey(), "url": l.urlKey()} {
			if other := a.holder(k); other != 0 && !inFile[other] && !kept[other] {
				kind := strings.TrimSuffix(bucketNames[l.kind], "s")
				return nil, nil, fmt.Errorf("%s %q of the file: %w, which was not added through the file; "+
					"rename or remove one of them", kind, l.name, a.conflictWith(l.kind, other, field))
			}
		}
	}
	for i, s := range stored {
		if !kept[s.id] && !s.retired {
			left = append(left, i)
		}
	}
	return ids, left, nil
}

// pair matches by name and URL, then by either among the live objects, and
// last by either among the retired ones.
func pair(stored, listed []identity) []int64 {
	byName := func(i identity) string { return strings.ToLower(i.name) }
	byURL := func(i identity) string { return i.url }
	byBoth := func(i identity) string { return byName(i) + "\x00" + byURL(i) }
	ids, taken := make([]int64, len(listed)), map[int64]bool{}
	for _, pass := range []struct {
		key     func(identity) string
		retired bool
	}{{byBoth, false}, {byBoth, true}, {byName, false}, {byURL, false}, {byName, true}, {byURL, true}} {
		free := map[string]int64{}
		for _, s := range stored {
			if s.retired == pass.retired && !taken[s.id] {
				free[pass.key(s)] = s.id
			}
		}
		for i, l := range listed {
			if ids[i] != 0 {
				continue
			}
			if id := free[pass.key(l)]; id != 0 && !taken[id] {
				ids[i], taken[id] = id, true
			}
		}
	}
	return ids
}
