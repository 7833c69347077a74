package console

import (
	"cmp"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const (
	replayTitles  = 10
	defaultReplay = "7d"
)

type replayPage struct {
	Webhook wire.Webhook
	DryRun  *wire.Replay // nil if it was refused
}

// Titles returns the first of the entries that would be queued.
func (p replayPage) Titles() []wire.EntryMention { return first(p.DryRun.Entries, replayTitles) }

// Unlisted returns how many entries follow Titles.
func (p replayPage) Unlisted() int { return p.DryRun.Count - len(p.Titles()) }

// Start returns the period's start as a time. A duration would mean a later one by the time that it is confirmed.
func (p replayPage) Start() string { return p.DryRun.Since.Format(time.RFC3339Nano) }

func (r *request) askToReplay(w wire.Webhook) error {
	r.form.Set("since", cmp.Or(r.form.trimmed("since"), defaultReplay))
	return r.showDryRun(w, nil)
}

func (r *request) confirmReplay(w wire.Webhook) error {
	queued, err := r.replay(w, wire.ReplayInput{Since: r.inZone(r.form.Get("since"))})
	if err != nil {
		return r.showDryRun(w, err)
	}
	return r.finish(webhookPath(w.ID), changed("Queued "+count(queued.Count, "entry", "entries")+".", queued.Count, queued.Warnings...))
}

// showDryRun shows what a replay would queue, with the error of a confirmation unless that is nil.
func (r *request) showDryRun(w wire.Webhook, refusal error) error {
	page := replayPage{Webhook: w}
	dryRun, err := r.replay(w, wire.ReplayInput{Since: r.inZone(r.form.Get("since")), DryRun: true})
	if err == nil {
		page.DryRun = &dryRun
	}
	return r.showForm("replay", page, cmp.Or(refusal, err))
}

func (r *request) replay(w wire.Webhook, in wire.ReplayInput) (wire.Replay, error) {
	return takeTime(r, func() (wire.Replay, error) { return r.admin.Replay(r.Context(), r.caller, fmt.Sprint(w.ID), in) })
}
