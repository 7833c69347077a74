package poller

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/feedlatch/feedlatch/store/model"
)

// A user's oldest entries make room for new ones. If all are owed, the user's polls wait:
// nothing of them is saved, so each finds the same entries again when there is room.

// settleTime lets the entries of the last poll be fanned out and sent, before an alert blames them.
const settleTime = 2 * time.Second

// trustTime is for how long polls take it that a user still has room. Alerts, deliveries,
// attempts and replays take up room too, and the poller does not hear of them.
const trustTime = time.Minute

// A storageState is what a poller last found of a user's storage.
type storageState struct {
	fitsIn    int64     // the quota that it was within, or zero
	checkedAt time.Time // when it was
	full      bool      // polls wait, and the log has said so
	told      bool      // so has an alert that some webhook gets
}

// inDoubt reports whether only the store can say if the user is within a quota. Zero is no quota.
func (s storageState) inDoubt(quota int64, now time.Time) bool {
	return s.fitsIn != quota || quota != 0 && now.Sub(s.checkedAt) >= trustTime
}

// withRoom returns the reports whose owners may store more, and records that the others wait.
// A scheduled poll asks the store only if its owner's storage is in doubt.
func (p *Poller) withRoom(ctx context.Context, reports []*report) []*report {
	return slices.DeleteFunc(slices.Clone(reports), func(r *report) bool {
		user := ownerOf(r.feed)
		if r.job.scheduled() && !p.owners.storage(user).inDoubt(p.quotaOf(user).MaxStorage, time.Now()) {
			return false
		}
		waits, err := p.checkStorage(ctx, r)
		if waits {
			err = p.record(r)
		}
		r.unsaved = err
		return waits || err != nil
	})
}

// recordWithinQuota records a poll that has been read, unless it has to wait. It may take its owner past the quota.
func (p *Poller) recordWithinQuota(ctx context.Context, r *report) error {
	if !slices.ContainsFunc(r.poll.Events, func(e model.Event) bool { return e.EntryID != 0 }) {
		return p.record(r)
	}
	waits, err := p.checkStorage(ctx, r)
	if err != nil {
		return err
	}
	if err := p.record(r); err != nil || waits {
		return err
	}
	_, _ = p.makeRoom(ctx, ownerOf(r.feed)) // What is left is in doubt, so the next poll sees to it.
	return nil
}

// checkStorage ends the report if its poll has to wait, and reports whether it did.
func (p *Poller) checkStorage(ctx context.Context, r *report) (waits bool, _ error) {
	user := ownerOf(r.feed)
	fits, err := p.makeRoom(ctx, user)
	if err == nil && !fits && !p.owners.storage(user).full {
		select {
		case <-ctx.Done():
		case <-time.After(settleTime):
		}
		fits, err = p.makeRoom(ctx, user)
	}
	if err != nil {
		return false, errNotSaved(err)
	}
	if fits {
		return false, nil
	}
	quota := p.quotaOf(user).MaxStorage
	isHeard := !p.owners.storage(user).told && r.feed.Active() && !r.note.alerted && p.wouldBeHeard(r.feed)
	before := p.owners.swapStorage(user, func(s *storageState) { s.full, s.told = true, s.told || isHeard })
	if !before.full {
		p.log().Warn("a user's polls wait, because their storage is full of entries that are not delivered yet", "user", user, "max_storage", quota)
	}
	r.waitForStorage(quota, isHeard && !before.told)
	return true, nil
}

// wouldBeHeard reports whether some webhook gets a feed's FeedFailing, or that cannot be learnt.
func (p *Poller) wouldBeHeard(f *model.Feed) bool {
	webhooks, err := p.store.Webhooks(ownerOf(f))
	return err != nil || slices.ContainsFunc(webhooks, func(w model.WebhookInfo) bool {
		return w.Active() && w.Wants(model.FeedFailing) && w.Follows(*f)
	})
}

// makeRoom drops what a user has beyond their quota and nobody is owed, and reports whether that was enough.
func (p *Poller) makeRoom(ctx context.Context, userID int64) (fits bool, _ error) {
	quota := p.quotaOf(userID).MaxStorage
	if quota == 0 {
		return true, nil
	}
	used, err := p.store.MakeRoom(ctx, userID, quota)
	fits = err == nil && used <= quota
	p.owners.swapStorage(userID, func(s *storageState) {
		s.fitsIn = 0
		if fits {
			*s = storageState{fitsIn: quota, checkedAt: time.Now()}
		}
	})
	return fits, err
}

// waitForStorage ends a poll, and forgets what it has found. One of a user's feeds raises
// the alert at once, and the others only in their time, so that no channel is flooded.
func (r *report) waitForStorage(quota int64, alertNow bool) {
	refresh := r.note.refresh
	r.state, _ = stateOf(&model.FeedInfo{Feed: *r.feed, Status: *r.before})
	r.note.refresh = refresh
	r.poll, r.verdictSummary = model.Poll{}, verdictSummary{}
	r.Result = Result{FeedID: r.FeedID, Name: r.Name, Lag: r.Lag, Outcome: Held, Err: errStorageFull(quota)}
	if !r.feed.Active() {
		return
	}
	r.note.postponed, r.retry = true, true
	r.startFailing()
	r.status.Error = r.Err.Error()
	if !r.note.alerted && (alertNow || r.failedForLong()) {
		r.alert(model.FeedFailing)
	}
	r.Overdue = true
}

func errStorageFull(quota int64) error {
	return fmt.Errorf("polls wait, because your storage of %s is full of entries that are not delivered yet; "+
		"see which webhooks have pending or failed deliveries, or ask for a higher quota", humanize.Bytes(uint64(quota)))
}

func (o *owners) storage(userID int64) storageState {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.byID[userID].storage
}

// swapStorage edits the state of a user who has a tracked feed, and returns it as it was.
func (o *owners) swapStorage(userID int64, edit func(*storageState)) (old storageState) {
	o.mu.Lock()
	defer o.mu.Unlock()
	user, kept := o.byID[userID]
	old = user.storage
	if kept {
		edit(&user.storage)
		o.byID[userID] = user
	}
	return old
}
