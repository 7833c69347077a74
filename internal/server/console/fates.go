package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// These keep a feed's page short however many webhooks there are.
const (
	linesPerEntry = 6
	namesPerLine  = 5
)

// An entry is a verdict whose fates are gathered into a few lines.
type entry struct {
	wire.Verdict
	Fates []fateLine
	More  bool
}

// A fateLine names the webhooks at which an entry fared alike.
type fateLine struct {
	Status, Reason string
	Shown          []wire.Fate
	More           int
	All            bool // no webhook got it, all for this reason
}

// fateOrder puts first what the reader is most likely to have come for.
var fateOrder = []string{wire.StatusFailed, wire.StatusPending, wire.StatusSuccess, statusCancelled, wire.StatusNone}

// statusCancelled stands in for the status of a cancelled delivery, which is failed.
const statusCancelled = "cancelled"

// condense tells of one webhook, or of all if webhookID is empty.
func condense(v wire.Verdict, webhookID string) entry {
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
	if len(lines) == 1 && lines[0].Status == wire.StatusNone && webhookID == "" {
		lines[0].All = true
	}
	slices.SortStableFunc(lines, func(a, b fateLine) int {
		return slices.Index(fateOrder, a.Status) - slices.Index(fateOrder, b.Status)
	})
	return entry{v, first(lines, linesPerEntry), len(lines) > linesPerEntry}
}
