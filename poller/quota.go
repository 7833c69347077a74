package poller

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// quotaOf returns the limits on the polls of a user who has a tracked feed: their own, or else
// the defaults. A zero field is no limit, and admin has none. It reads no database,
// and may be called with or without mu.
func (p *Poller) quotaOf(userID int64) model.Quota {
	if userID == model.AdminID {
		return model.Quota{}
	}
	own, defaults := p.owners.quota(userID), p.settings.Load().UserQuota
	return model.Quota{
		MinSchedule: cmp.Or(own.MinSchedule, defaults.MinSchedule),
		MaxStorage:  cmp.Or(own.MaxStorage, defaults.MaxStorage),
	}
}

// lookUpQuota is quotaOf for any user, and knows of every edit that this process has
// committed. It may read the store, and returns the defaults if that fails.
func (p *Poller) lookUpQuota(userID int64) model.Quota {
	if userID == model.AdminID {
		return model.Quota{}
	}
	p.owners.use(userID, 1) // Another call may take the visitor's place.
	defer p.owners.use(userID, -1)
	p.owners.visit(userID)
	_ = p.syncQuotas()
	return p.quotaOf(userID)
}

// syncQuotas reads the quotas that are new or have changed, and plans again the feeds
// of those with another MinSchedule. What cannot be read is tried again by the next call.
func (p *Poller) syncQuotas() error {
	changed, err := p.owners.read(p.store)
	if len(changed) > 0 {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.planAgain(func(f *trackedFeed) bool { return changed[f.user] })
	}
	return err
}

// owners keeps the quotas of the users whose feeds are tracked. Its zero value is ready for use.
type owners struct {
	reading sync.Mutex     // held from reading quotas until they are kept, so that older never replace newer
	changes *store.Watcher // nil without Run; guarded by reading

	mu      sync.Mutex // no other lock is taken under it
	byID    map[int64]owner
	unread  map[int64]bool
	visitor int64 // is kept without a feed, so that a page of another node's feeds takes one read
}

type owner struct {
	uses   int32
	isRead bool
	quota  *model.Quota // nil for most users, who have the defaults

	storage storageState
}

func (o *owners) quota(userID int64) model.Quota {
	o.mu.Lock()
	defer o.mu.Unlock()
	if quota := o.byID[userID].quota; quota != nil {
		return *quota
	}
	return model.Quota{}
}

// use counts a feed of a user that is now tracked (1), or no longer (-1).
func (o *owners) use(userID int64, change int32) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.count(userID, change)
}

func (o *owners) visit(userID int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.count(userID, 1)
	o.count(o.visitor, -1)
	o.visitor = userID
}

// count needs mu.
func (o *owners) count(userID int64, change int32) {
	if userID <= model.AdminID {
		return
	}
	user := o.byID[userID]
	user.uses += change
	if user.uses == 0 {
		delete(o.byID, userID)
		delete(o.unread, userID)
		return
	}
	if o.byID == nil {
		o.byID = map[int64]owner{}
	}
	o.byID[userID] = user
	if !user.isRead {
		o.markUnread(userID)
	}
}

// markUnread needs mu.
func (o *owners) markUnread(userID int64) {
	if o.unread == nil {
		o.unread = map[int64]bool{}
	}
	o.unread[userID] = true
}

// follow says where read hears of edits. Without a watcher, it reads every quota each time.
func (o *owners) follow(changes *store.Watcher) {
	o.reading.Lock()
	defer o.reading.Unlock()
	o.markStale() // for the edits from before the watcher
	o.changes = changes
}

// markStale notes which quotas may have changed. It needs reading.
func (o *owners) markStale() {
	o.mu.Lock()
	defer o.mu.Unlock()
	stale := maps.Keys(o.byID)
	if o.changes != nil {
		stale = slices.Values(o.changes.Take())
	}
	for id := range stale {
		if _, kept := o.byID[id]; kept {
			o.markUnread(id)
		}
	}
}

// read brings the quotas up to date, and returns the users whose feeds may have been
// planned by another MinSchedule.
func (o *owners) read(st *store.Store) (changed map[int64]bool, _ error) {
	o.reading.Lock()
	defer o.reading.Unlock()
	o.markStale()
	o.mu.Lock()
	ids := slices.Sorted(maps.Keys(o.unread))
	o.mu.Unlock()
	if ids == nil {
		return nil, nil
	}
	quotas, err := st.Quotas(ids)

	o.mu.Lock()
	defer o.mu.Unlock()
	changed = map[int64]bool{}
	for _, id := range ids {
		user, kept := o.byID[id]
		if !kept {
			continue
		}
		if err == nil {
			quota, old := quotas[id], cmp.Or(user.quota, &model.Quota{})
			if user.isRead && quota.MinSchedule != old.MinSchedule {
				changed[id] = true
			}
			user.quota = nil
			if quota != (model.Quota{}) {
				user.quota = &quota
			}
			delete(o.unread, id)
		}
		user.isRead = true // After an error, the user's feeds are planned by the defaults for now.
		o.byID[id] = user
	}
	if len(o.unread) == 0 {
		o.unread = nil
	}
	return changed, err
}

// shrink frees the room of the users who have gone, which a map keeps.
func (o *owners) shrink() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.byID = maps.Collect(maps.All(o.byID))
}
