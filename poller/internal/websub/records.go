package websub

import (
	"encoding/json"
	"maps"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

const (
	recordPrefix = "websub/"

	// keepRecord is how long a subscription outlasts its last date, if no node maintains it.
	keepRecord = 7 * 24 * time.Hour

	inboxKey   = recordPrefix + "inbox"
	inboxDelay = 2 * time.Second
	keepInbox  = time.Minute
)

// decode treats an unreadable record as missing, which costs a new subscription.
func decode[T any](r model.Record) (value T) {
	if len(r.Value) == 0 || json.Unmarshal(r.Value, &value) != nil {
		var none T
		return none
	}
	return value
}

func (s *Subscriber) load(id string) (subscription, error) {
	r, err := s.env.Store.Record(recordPrefix + id)
	return decode[subscription](r), err
}

// update saves what edit makes of a subscription, and returns that. It makes no
// transaction if nothing changes. edit may run more than once.
func (s *Subscriber) update(id string, edit func(*subscription)) (subscription, error) {
	before, err := s.load(id)
	if err != nil {
		return before, err
	}
	sub := before
	edit(&sub)
	if sub == before {
		return sub, nil
	}
	err = s.env.Store.UpdateRecord(recordPrefix+id, func(r *model.Record) (err error) {
		sub = decode[subscription](*r)
		edit(&sub)
		*r = model.Record{}
		if sub.exists() {
			r.Value, err = json.Marshal(sub)
			r.ExpiresAt = sub.NextAt.Add(keepRecord)
		}
		return err
	})
	return sub, err
}

// An inbox holds the pushes that came to a node which does not poll their feeds,
// by subscription. Each has a time a little after its arrival, when the node that
// does takes it; so one entry stands for all the pushes until then.
type inbox map[string]time.Time

func (s *Subscriber) loadInbox() (inbox, error) {
	r, err := s.env.Store.Record(inboxKey)
	return decode[inbox](r), err
}

// forward puts a push in the inbox, and reports whether that took a new entry.
func (s *Subscriber) forward(id string, now time.Time) (added bool, err error) {
	pushes, err := s.loadInbox()
	if err != nil || pushes[id].After(now) {
		return false, err
	}
	return true, s.env.Store.UpdateRecord(inboxKey, func(r *model.Record) (err error) {
		pushes := inbox{}
		maps.Copy(pushes, decode[inbox](*r))
		maps.DeleteFunc(pushes, func(_ string, at time.Time) bool { return now.Sub(at) > keepInbox })
		pushes[id] = now.Add(inboxDelay)
		r.Value, err = json.Marshal(pushes)
		r.ExpiresAt = now.Add(keepInbox)
		return err
	})
}
