package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const recentEntries = 25

// explainQuery asks for every webhook if the form names one, which may not follow the feed.
func (r *request) explainQuery() wire.ExplainQuery {
	return wire.ExplainQuery{
		Search: r.form.trimmed("search"), AllWebhooks: r.form.on("allWebhooks") || r.form.Get("webhook") != "",
		Page: wire.Page{After: r.form.Get("after"), Limit: recentEntries},
	}
}

// An entry is a post with its verdicts, oldest first.
type entry struct {
	Latest wire.Verdict
	Steps  []step
	Whole  []step // if Steps leaves some out
}

// entries condenses an explanation, to the webhook that the query names if it names one.
func (r *request) entries(e wire.Explanation) (entries []entry) {
	for _, h := range e.Timelines {
		shown := entry{Latest: h.Latest(), Steps: r.steps(h.Abridged())}
		if len(shown.Steps) < len(h.Verdicts) {
			shown.Whole = r.steps(h.Verdicts)
		}
		entries = append(entries, shown)
	}
	return entries
}

func (r *request) steps(verdicts []wire.Verdict) []step {
	steps := make([]step, len(verdicts))
	before := verdicts[len(verdicts)-1] // which the heading shows
	for i, v := range verdicts {
		steps[i] = condense(v, r.form.Get("webhook"), r.form.on("allWebhooks"))
		steps[i].Renamed = v.Title != before.Title || v.URL != before.URL
		before = v
	}
	return steps
}

// These keep a feed's page short however many webhooks there are.
const (
	linesPerEntry = 6
	namesPerLine  = 5
)

// A step is a verdict whose fates are gathered into a few lines.
type step struct {
	wire.Verdict
	Renamed bool // its title or link is not the one shown above it
	Fates   []fateLine
	More    bool
}

// A fateLine names the webhooks at which an entry fared alike.
type fateLine struct {
	Status, Reason string
	Shown          []wire.Fate
	More           int
	All            bool // no webhook got it, all for this reason
}

// fateOrder puts first what the reader is most likely to have come for.
var fateOrder = []string{wire.StatusFailed, wire.StatusPending, wire.StatusSuccess, statusCancelled, statusForgotten, wire.StatusNone}

// statusCancelled stands in for the status of a cancelled delivery, which is failed.
const statusCancelled = "cancelled"

// statusForgotten stands in for that of an entry which is past the retention, and may have been sent.
const statusForgotten = "forgotten"

// condense tells of one webhook, or of all if webhookID is empty. With nameEach,
// it names them even if all fared alike.
func condense(v wire.Verdict, webhookID string, nameEach bool) step {
	var lines []fateLine
	position := map[[2]string]int{}
	for _, f := range v.Webhooks {
		if webhookID != "" && fmt.Sprint(f.WebhookID) != webhookID {
			continue
		}
		// The status stands beside the reason, and the time of a success is on its own page.
		f.Reason = strings.TrimPrefix(f.Reason, f.Status+": ")
		if f.Cancelled {
			f.Status = statusCancelled
		}
		if f.Forgotten {
			f.Status = statusForgotten
		}
		if f.Status == wire.StatusSuccess || f.Cancelled {
			f.Reason = ""
		}
		kind := [2]string{f.Status, f.Reason}
		if _, seen := position[kind]; !seen {
			position[kind] = len(lines)
			lines = append(lines, fateLine{Status: f.Status, Reason: f.Reason})
		}
		line := &lines[position[kind]]
		if len(line.Shown) < namesPerLine {
			line.Shown = append(line.Shown, f)
		} else {
			line.More++
		}
	}
	if len(lines) == 1 && lines[0].Status == wire.StatusNone && webhookID == "" && !nameEach {
		lines[0].All = true
	}
	slices.SortStableFunc(lines, func(a, b fateLine) int {
		return slices.Index(fateOrder, a.Status) - slices.Index(fateOrder, b.Status)
	})
	return step{Verdict: v, Fates: first(lines, linesPerEntry), More: len(lines) > linesPerEntry}
}
