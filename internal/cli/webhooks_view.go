package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) printWebhooks(out *printer, list wire.List[wire.Webhook]) {
	if len(list.Data) == 0 {
		a.hint("No webhooks yet.\n  To add one:                 %s\n  For a receiver to try out:  %s", a.suggest("webhooks add URL"), accent("feedlatch listen"))
		return
	}
	t := newTable("NAME", "FORMAT", "HEALTH", "LAST SUCCESS", "SENT", "PENDING", "FAILED", "URL")
	for _, w := range list.Data {
		n := w.Deliveries
		t.add(w.Name, w.Format, state(w.Health), relative(w.LastSucceededAt), n.Succeeded, n.Pending, n.Undismissed(), cuttable(w.URL))
	}
	out.table(t)
	for _, w := range list.Data {
		if w.Health.Troubled() || w.TestFailed {
			a.warn(w.Name + ": " + w.HealthDetail)
		}
		for _, warning := range w.Warnings {
			a.warn(w.Name + ": " + warning)
		}
	}
}

func (a *app) printWebhook(out *printer, w wire.Webhook) {
	out.line("%s  %s", strong(w.Name), faint(origin("webhook", w.ID, w.FromFile)))
	s := webhookSettings(w)
	if !w.OldSecretUntil.IsZero() {
		s.add("Old secret", oldSecret(w))
	}
	s.addTime("Added", w.CreatedAt)
	s.gap()
	s.add("Health", state(w.Health), w.HealthDetail)
	s.addTime("Last attempt", w.LastAttemptedAt)
	s.addTime("Last success", w.LastSucceededAt)
	s.add("Deliveries", deliveryCounts(w.Deliveries))
	out.sheet(s)
	if w.Text != "" {
		out.heading("Text")
		out.block("  ", w.Text)
	}
	if w.Template != "" {
		out.heading("Template")
		out.block("  ", w.Template)
	}
	a.warnAll(w.Warnings)
}

func webhookSettings(w wire.Webhook) (s sheet) {
	for _, row := range wire.WebhookSettings {
		switch row.Key {
		case "url":
			s.add(row.Show, w.URL, when(w.AllowPrivate, faint("may be private")))
		case "format":
			s.add(row.Show, w.Format, faint(w.ContentType))
		case "feeds":
			s.add(row.Show, subscription(w))
		case "updates":
			s.add(row.Show, when(w.Updates == wire.UpdatesEdit, "edit the first message"))
		case "fallback":
			s.add(row.Show, when(w.Fallback, "only entries that no other webhook got"))
		case "dedupe":
			by := when(slices.Contains(w.DedupeBy, "title"), "by "+strings.Join(w.DedupeBy, " and "))
			s.add(row.Show, when(w.Dedupe != 0, wire.Duration(w.Dedupe).String()), by)
		default:
			s.addEach(row.Show, when(row.Show != "", row.Lines(&w.WebhookInput)))
		}
	}
	s.add("Paused", when(w.Paused, caution("yes")))
	return s
}

func subscription(w wire.Webhook) string {
	if w.GetsAllFeeds() {
		return "all"
	}
	parts := each(w.Feeds, func(ref wire.Ref) string { return string(ref) })
	if len(w.Tags) > 0 {
		parts = append(parts, "those tagged "+strings.Join(w.Tags, " or "))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

func secretAdvice(w wire.Webhook) string {
	if w.Signed() {
		return "The secret is not shown again."
	}
	return "Messages to " + w.Format + " are not signed, so there is no secret to keep."
}

func oldSecret(w wire.Webhook) string {
	if w.OldSecretUntil.IsZero() {
		return "no longer signs"
	}
	if w.SingleSignature() {
		return "is the only one that signs until " + exact(w.OldSecretUntil)
	}
	return "signs until " + exact(w.OldSecretUntil)
}

func deliveryCounts(n wire.DeliveryCounts) string {
	counts := fmt.Sprintf("%s sent, %s pending, %s failed", comma(n.Succeeded), comma(n.Pending), comma(n.Undismissed()))
	return counts + when(n.Dismissed > 0, ", "+comma(n.Dismissed)+" cancelled, dismissed or failed as a test")
}
