package notifier

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/lib/turns"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/notifier/internal/route"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// What all users' fan-outs share. Each takes its memory first, then a reader, and then
// a processor, which is package route's. It waits for more memory only without the others.
const (
	fanOutBytes   = 32 << 20
	fanOutReaders = 4 // A page is read before its size is known.
)

// What one page of a backlog holds, and about how much memory that takes beside the entries' text.
const (
	pageEvents   = 500
	earlierBytes = 4 << 20 // of the versions that its edits follow

	leastBytes   = 64 << 10
	eventBytes   = 1 << 10
	webhookBytes = 2 << 10
	pickBytes    = 256
)

// lateAfter is how long a user's fan-out goes on before the log says so.
const lateAfter = time.Minute

var (
	errEdited    = errors.New("a webhook was edited")
	errDisabled  = errors.New("the user is disabled")
	errOutOfTime = errors.New("the time for costly filters is up")
)

// A patience says how long a fan-out goes on with costly filters. The zero value has no end.
type patience struct {
	until    time.Time
	finishes bool // the entries that it has begun by then
}

func (p patience) isOver() bool { return !p.until.IsZero() && !time.Now().Before(p.until) }

// A fanOut turns one user's backlog into deliveries, in order. It exists only while there is one.
type fanOut struct {
	*Notifier
	user     int64
	memory   *turns.Claim
	patience patience

	savingSince atomic.Pointer[time.Time] // nil unless it waits for a commit

	router   *route.Router // nil until the webhooks are read
	webhooks []model.WebhookInfo
	revision int64 // of those
	isCostly bool  // its filters have needed more than one slice
}

func (n *Notifier) newFanOut(userID int64, p patience) *fanOut {
	return &fanOut{Notifier: n, user: userID, memory: n.fanOutMemory.For(userID), patience: p}
}

// catchUp fans out the backlog under the lease that ctx descends from. It leaves the
// rest when ctx ends. If the filters are costly, it also does when the user is disabled or its patience is over.
func (f *fanOut) catchUp(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		f.memory.Release()
		f.router, f.webhooks = nil, nil // After a panic it may be half updated.
		if err != nil {
			err = fmt.Errorf("fanning out: %w", err)
		}
	}()
	edits := f.store.Watch(model.TopicWebhooks)
	defer edits.Close()

	warnAt := time.Now().Add(lateAfter)
	for more := true; more && ctx.Err() == nil && !f.isOutOfTime(); {
		if !warnAt.IsZero() && time.Now().After(warnAt) {
			f.log().Warn("a user's entries are queued late, because they are many or their filters are costly", "user", f.userName())
			warnAt = time.Time{}
		}
		if more, err = f.routePage(ctx, edits); err != nil && !errors.Is(err, ctx.Err()) {
			return err
		}
		f.memory.Release() // The next page waits for its turn.
	}
	return nil
}

func (f *fanOut) isOutOfTime() bool { return f.isCostly && f.patience.isOver() }

func (f *fanOut) isSuspended() bool { return len(f.webhooks) > 0 && f.webhooks[0].Suspended }

// userName returns the user's id if their name cannot be read.
func (f *fanOut) userName() string {
	user, err := f.store.User(f.user)
	if err != nil {
		return fmt.Sprint(f.user)
	}
	return user.Name
}

// routePage fans out the first few events in one commit, and reports whether to go on.
func (f *fanOut) routePage(ctx context.Context, edits *store.Watcher) (more bool, _ error) {
	edits.Take() // Earlier edits are in what is read below, so they interrupt nothing.
	p, err := f.nextPage(ctx)
	if err != nil || p.Through == 0 || f.isCostly && f.isSuspended() {
		return false, err
	}
	// What is routed before an interruption stands.
	routing, count, interruption := f.router.Route(p.Events, p.earlier, func() error { return f.interruption(ctx, edits) })
	if interruption != nil && count == 0 {
		return true, nil
	}
	if count < len(p.Events) {
		p.endAfter(count)
	}

	routing.Epoch = lease.From(ctx).Epoch()
	f.savingSince.Store(new(time.Now()))
	defer f.savingSince.Store(nil)
	if err := f.store.SaveRouting(f.user, p.Through, routing); err != nil {
		return false, err
	}
	f.lost.Add(int64(len(routing.Undecided)))
	return p.More || len(routing.Undecided) > 0, nil // Those raise an alert.
}

// interruption says why costly filters are to stop. Disabling a user counts as an edit of their webhooks.
func (f *fanOut) interruption(ctx context.Context, edits *store.Watcher) error {
	f.isCostly = true
	edited := edits.Take()
	switch {
	case slices.ContainsFunc(f.webhooks, func(w model.WebhookInfo) bool { return slices.Contains(edited, w.ID) }):
		return errEdited
	case f.isSuspended():
		return errDisabled
	case f.patience.isOver() && !f.patience.finishes:
		return errOutOfTime
	}
	return ctx.Err()
}

// A page is the start of a backlog, with the stored versions that its edits follow.
// A user's entries are routed in order, so each of those is fanned out or in the page.
type page struct {
	model.Backlog
	earlier      map[int64]model.Version
	earlierBytes int
}

func (p *page) endAfter(count int) {
	p.Events = p.Events[:count]
	p.Through = p.Events[count-1].Number
	p.More = true
}

// nextPage returns a page for which f holds the memory. One that has to wait for that is dropped, and read again.
func (f *fanOut) nextPage(ctx context.Context) (page, error) {
	for size := int64(leastBytes); ; {
		if err := f.memory.Wait(ctx, size); err != nil {
			return page{}, err
		}
		p, err := f.readPage(ctx)
		picks := min(len(p.Events)*len(f.webhooks), route.MostPicks)
		size = int64(leastBytes + format.Size(p.Events) + p.earlierBytes + len(p.Events)*eventBytes + len(f.webhooks)*webhookBytes + picks*pickBytes)
		if err != nil || f.memory.Try(size) {
			return p, err
		}
	}
}

// readPage also reads the user's webhooks, if they may have changed.
func (f *fanOut) readPage(ctx context.Context) (p page, err error) {
	reader := f.fanOutReading.For(f.user)
	defer reader.Release()
	if err := reader.Wait(ctx, 1); err != nil {
		return p, err
	}
	if p.Backlog, err = f.store.Backlog(f.user, pageEvents); err != nil || p.Through == 0 {
		return p, err
	}
	if f.router == nil || f.revision != p.Revision {
		if f.webhooks, err = f.store.Webhooks(f.user); err != nil {
			return p, err
		}
		f.router = route.New(f.webhooks)
		f.revision = p.Revision
	}
	err = f.readEarlier(&p)
	return p, err
}

// readEarlier reads a few versions at a time, and ends the page where they have become too large.
func (f *fanOut) readEarlier(p *page) error {
	const perRead = 8
	p.earlier = map[int64]model.Version{}
	var previous []int64
	for i, e := range p.Events {
		if e.Previous != 0 {
			previous = append(previous, e.Previous)
		}
		if previous == nil || len(previous) < perRead && i < len(p.Events)-1 {
			continue
		}
		versions, err := f.store.Versions(previous)
		if err != nil {
			return err
		}
		previous = nil
		maps.Copy(p.earlier, versions)
		for _, v := range versions {
			p.earlierBytes += format.Size([]model.Event{v.Event})
		}
		if p.earlierBytes > earlierBytes {
			p.endAfter(i + 1)
			break
		}
	}
	return nil
}
