package console

import (
	"cmp"
	"slices"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// This file tries the webhook form's unsaved settings on the stored entries.

const (
	trialEntries  = 10 // of those that a webhook gains, and of those that it loses
	defaultPeriod = "30d"
)

// A period is how far back a trial goes. It is chosen from a list, since Enter in a text input would save the form.
type period struct{ Value, Words string }

var periods = []period{{"1d", "Last day"}, {"7d", "Last 7 days"}, {defaultPeriod, "Last 30 days"}, {"90d", "Last 90 days"}, {"365d", "Last year"}}

// Period returns the one that is chosen.
func (f form) Period() string { return cmp.Or(f.Get("period"), defaultPeriod) }

// tryWebhook saves nothing. The form comes back as it was sent, so a later save still has the ETag that it was opened with.
func (r *request) tryWebhook(page webhookForm) error {
	p, err := r.form.webhookEdit(page.Webhook)
	if err != nil {
		return r.showForm("webhook_form", page, err)
	}
	plan, err := takeTime(r, func() (wire.Plan, error) {
		return r.admin.PlanWebhook(r.Context(), r.caller, page.Ref(), p, wire.PlanQuery{Since: r.form.Period(), Limit: trialEntries})
	})
	if err != nil {
		return r.showForm("webhook_form", page, err)
	}
	page.Trial = &plan
	return r.show("webhook_form", page)
}

// A sample is the newest of the entries that a webhook would gain or lose, newest first.
type sample struct {
	Tone    tone
	Heading string
	Entries []wire.EntryMention
	Older   int
}

// samples leaves out an empty one.
func samples(w wire.PlannedWebhook) (list []sample) {
	add := func(t tone, verb string, oldestFirst []wire.EntryMention, total int) {
		if total == 0 {
			return
		}
		entries := slices.Clone(oldestFirst)
		slices.Reverse(entries)
		list = append(list, sample{t, "Would have " + verb + " " + number(total), entries, total - len(entries)})
	}
	add(good, "gained", w.Gained, w.GainedCount)
	add(bad, "lost", w.Lost, w.LostCount)
	return list
}
