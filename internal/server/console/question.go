package console

import (
	"cmp"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/store/model"
)

// A question is asked before what cannot be undone.
type question struct {
	Title   string
	Effects []string
	Warning string
	Notes   []string // lesser warnings
	Input   *field   // a text input that is sent with the answer
	Option  *field   // a checkbox that is sent with the answer
	Button  string
	Danger  bool
	Back    string // where declining leads
	Next    string // where confirming leads, if not back

	Covers  *scope // the deliveries that it speaks of, if any
	Changed string // why it is asked again, if those have changed; it then covers any further change
}

// A scope is the deliveries that an action on many would reach.
type scope struct {
	owner   admin.Caller
	webhook int64 // zero for all
	status  model.Status
	Count   int64
}

// Now is for the page to send back, as the time when it was shown.
func (scope) Now() string { return time.Now().UTC().Format(time.RFC3339Nano) }

// changeIn says what s holds now, if it may hold something that the confirmed page did not cover.
// The count alone cannot tell, since it falls when deliveries are sent or joined.
func (r *request) changeIn(s *scope) (string, error) {
	if s == nil || !r.posted() || !r.form.Has("count") {
		return "", nil
	}
	shown, _ := time.Parse(time.RFC3339Nano, r.form.Get("shown")) // A page without one covers nothing.
	extent, err := r.admin.Extent(s.owner, s.webhook, s.status)
	if err != nil || s.Count <= int64(r.form.integer("count")) && !extent.Latest.After(shown) {
		return "", err
	}
	return "Nothing was changed, since the page was out of date. This is now about " + count(extent.Entries, "entry", "entries") +
		" in " + deliveries(int(s.Count)) + ". If you confirm, that also covers any that come meanwhile.", nil
}

// ask shows q, and calls do once it is confirmed. If a warning has come up since the confirmed page
// was shown, or a delivery has, it asks again. The second page sends no count, so that a queue
// which keeps growing can still be dealt with.
func (r *request) ask(q question, do func() (notice, error)) (err error) {
	q.Back = r.originOr(q.Back)
	if q.Changed, err = r.changeIn(q.Covers); err != nil {
		return err
	}
	if !r.posted() || q.Changed != "" || (q.Warning != "" || len(q.Notes) > 0) && !r.form.on("warned") {
		return r.show("question", q)
	}
	n, err := do()
	if err == nil {
		err = r.finish(cmp.Or(q.Next, q.Back), n)
	}
	if err != nil {
		return r.showForm("question", q, err)
	}
	return nil
}

// askToRemove discards pending deliveries only if the confirmed page warned of some.
func (r *request) askToRemove(name string, q question, waiting scope, remove func(force bool) error) error {
	q.Title, q.Danger, q.Covers = "Remove "+name+"?", true, &waiting
	done := "Removed " + name + "."
	if waiting.Count == 0 {
		q.Effects = append(q.Effects, "No delivery is pending.")
	} else {
		q.Warning = "This discards " + pending(waiting.Count) + ", where a digest or batch counts as one."
		done = "Removed " + name + ", and discarded " + pending(waiting.Count) + "."
	}
	return r.ask(q, func() (notice, error) { return notice{Text: done}, remove(r.form.on("warned")) })
}
