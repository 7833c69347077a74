package poller

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/sites"
	"github.com/feedlatch/feedlatch/store/model"
)

// The latest holds are kept in one record, so that other processes know of those
// that no feed is stored with, such as a preview's. Errors are passed over: a hold
// that is missed costs one request, which the site answers with another.

const (
	holdsKey      = "holds"
	maxSavedHolds = 256
)

type savedHold struct {
	sites.Hold
	Users []int64
}

func holdsIn(r model.Record) (holds []savedHold) {
	_ = json.Unmarshal(r.Value, &holds)
	return slices.DeleteFunc(holds, func(h savedHold) bool { return h.Until.Before(wallClock()) })
}

func (p *Poller) saveHold(h savedHold) {
	_ = p.store.UpdateRecord(holdsKey, func(r *model.Record) (err error) {
		holds := append(holdsIn(*r), h)
		r.Value, err = json.Marshal(holds[max(len(holds)-maxSavedHolds, 0):])
		r.ExpiresAt = h.From.Add(fetch.MaxRetryAfter)
		return err
	})
}

// loadHolds puts the saved holds in force.
func (p *Poller) loadHolds() {
	r, _ := p.store.Record(holdsKey)
	for _, h := range holdsIn(r) {
		for _, user := range h.Users {
			p.sites.Hold(user, h.Hold)
		}
	}
}

// followHolds keeps up with the holds that other nodes meet, until ctx ends.
func (p *Poller) followHolds(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(maxSleep):
			p.loadHolds()
		}
	}
}
