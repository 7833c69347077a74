package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) printDeliveries(out *printer, list wire.List[wire.Delivery], filtered bool) {
	switch {
	case len(list.Data) == 0 && filtered:
		a.hint("No delivery matches. To see them all: %s", a.suggest("deliveries list"))
		return
	case len(list.Data) == 0:
		a.hint("No deliveries yet; each new entry makes one. To send a test: %s", a.suggest("webhooks test WEBHOOK"))
		return
	}
	t := newTable("ID", "CREATED", "WEBHOOK", "STATUS", "TRIES", "RESULT", "TITLE")
	for _, d := range list.Data {
		t.add(d.ID, relative(d.CreatedAt), d.Webhook, state(d.Status), d.Attempts, cuttable(result(d)), cuttable(subject(d)))
	}
	out.table(t)
	if list.Next != "" {
		a.hint("For older ones, add %s", accent("--after "+string(list.Next)))
	}
	if slices.ContainsFunc(list.Data, func(d wire.Delivery) bool { return d.Status == wire.StatusPending }) {
		a.sayIfIdle("nothing is sent")
	}
}

// result says in a few words what last happened to a delivery, and what is next.
func result(d wire.Delivery) string {
	last := cmp.Or(when(d.LastStatus != 0, fmt.Sprint(d.LastStatus)), string(d.LastError))
	switch {
	case d.Status == wire.StatusFailed && string(d.Reason) != string(d.LastError):
		return cmp.Or(string(d.Reason), last)
	case d.Status != wire.StatusPending:
		return last
	case d.NextAttemptAt.IsZero():
		return "webhook stopped"
	case d.Waiting:
		return "waits until " + exact(d.NextAttemptAt)
	case last == "":
		return "queued"
	}
	return text.Cut(last, 40) + ", retry " + due(d.NextAttemptAt)
}

// subject says what a delivery is about.
func subject(d wire.Delivery) string {
	s := d.Title
	if d.Type != "item.created" {
		s = strings.TrimSuffix(d.Type+": "+s, ": ")
	}
	if d.Digest {
		s = fmt.Sprintf("[digest of %d] %s", d.BatchSize, s)
	} else if d.BatchSize > 1 {
		s = fmt.Sprintf("[%d entries] %s", d.BatchSize, s)
	}
	return when(d.Test, "[test] ") + s
}

func printDelivery(out *printer, d wire.DeliveryDetail) {
	out.line("%s", strong(d.ID))
	var s sheet
	s.add("Status", state(d.Status), d.Reason)
	s.add("Last error", when(d.Status == wire.StatusPending, d.LastError))
	s.add("Webhook", d.Webhook)
	if d.Digest {
		s.add("Event", "a digest of "+count(d.BatchSize, "entry"))
	} else {
		s.add("Event", d.Type, when(d.Test, faint("a test")), when(d.BatchSize > 1, faint("a batch of "+count(d.BatchSize, "entry"))))
		s.add("Feed", d.Feed)
		s.add("Title", d.Title)
		s.add("Link", d.URL)
	}
	s.addTime("Created", d.CreatedAt)
	if d.Status == wire.StatusPending {
		s.add("Next attempt", cmp.Or(exact(d.NextAttemptAt), "when the webhook is resumed"), faint(due(d.NextAttemptAt)))
	}
	s.addTime("Ended", d.EndedAt)
	out.sheet(s)

	if d.Digest || len(d.Entries) > 1 {
		out.heading("Entries")
		t := newTable("FEED", "TITLE", "LINK")
		t.indent = "  "
		for _, e := range d.Entries {
			t.add(e.Feed, cuttable(when(e.Type == "item.updated", "Updated: ")+e.Title), cuttable(e.URL))
		}
		out.table(t)
	}
	if len(d.AttemptLog) > 0 {
		out.heading("Attempts")
		t := newTable("#", "TIME", "STATUS", "CODE", "TOOK", "ERROR", "REPLY")
		t.indent = "  "
		for _, try := range d.AttemptLog {
			t.add(try.Number, exact(try.At), state(try.Status), when(try.Code != 0, fmt.Sprint(try.Code)),
				milliseconds(try.DurationMS), cuttable(try.Error), cuttable(try.Reply))
		}
		out.table(t)
		if last := d.AttemptLog[len(d.AttemptLog)-1]; last.Status == wire.StatusFailed && last.Reply != "" {
			out.heading("Last reply")
			out.block("  ", last.Reply)
		}
	}
	out.heading("Payload")
	if d.PayloadError != "" {
		out.line("  %s", bad(string(d.PayloadError)))
	} else {
		out.block("  ", d.PayloadText())
	}
}

func milliseconds(n int64) string { return comma(n) + " ms" }
