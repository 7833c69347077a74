package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) printDeliveries(out *printer, list wire.List[wire.Delivery], query wire.DeliveryQuery) {
	switch {
	case len(list.Data) == 0 && query.Feed != "":
		a.hint("No delivery matches, but a digest is listed only under the feed of its first entry. To see where its entries went: %s", a.suggest("explain", query.Feed))
		return
	case len(list.Data) == 0 && query != wire.DeliveryQuery{}:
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
	case d.Dismissed && !d.Cancelled && !d.Test:
		return "dismissed: " + cmp.Or(string(d.Reason), last)
	case d.Status == wire.StatusFailed && string(d.Reason) != string(d.LastError):
		return cmp.Or(string(d.Reason), last)
	case d.Status != wire.StatusPending:
		return last
	case d.NextAttemptAt.IsZero():
		return "webhook stopped"
	case d.Wait != nil && len(d.Wait.Settings) > 0:
		return "waits for " + strings.Join(d.Wait.Settings, ", ") + " until " + exact(d.Wait.Until)
	case d.Wait != nil:
		return "waits " + d.Wait.Detail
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
	if d.Bundle() != "" {
		s = "[" + d.Bundle() + "] " + s + when(d.BatchSize > 1, " and "+comma(d.BatchSize-1)+" more")
	}
	return when(d.Test, "[test] ") + s
}

func printDelivery(out *printer, d wire.DeliveryDetail) {
	out.line("%s", strong(d.ID))
	var s sheet
	s.add("Status", state(d.Status), d.Reason)
	s.add("Last error", when(d.Status == wire.StatusPending, d.LastError))
	s.add("Webhook", d.Webhook)
	if d.Bundle() != "" {
		s.add("Event", "a "+d.Bundle())
	} else {
		s.add("Event", d.Type, when(d.Test, faint("a test")))
		s.add("Feed", d.Feed, when(d.FeedGone, faint("removed")))
		s.add("Title", d.Title)
		s.add("Link", d.URL)
	}
	s.addTime("Created", d.CreatedAt)
	if d.Status == wire.StatusPending {
		s.add("Next attempt", cmp.Or(exact(d.NextAttemptAt), "none "+string(d.StopDetail)), faint(due(d.NextAttemptAt)))
	}
	if d.Wait != nil {
		s.add("Waits", d.Wait.Detail)
	}
	s.addTime("Ended", d.EndedAt)
	out.sheet(s)

	if d.Bundle() != "" {
		out.heading("Entries")
		t := newTable("FEED", "TITLE", "LINK")
		t.indent = "  "
		for _, e := range d.Entries {
			t.add(e.Feed+when(e.FeedGone, " (removed)"), cuttable(when(e.Type == "item.updated", "Updated: ")+e.Title), cuttable(e.URL))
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
