package admin

import (
	"context"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/progress"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/store/model"
)

// Replay queues the stored entries that a webhook's present settings pass, and that it
// has not had. Once it has begun to, the rest is queued even if this request is cut off.
func (a *Admin) Replay(ctx context.Context, c Caller, ref string, in wire.ReplayInput) (wire.Replay, error) {
	w, err := a.findWebhook(c, ref)
	if err != nil {
		return wire.Replay{}, err
	}
	if strings.TrimSpace(in.Since) == "" {
		return wire.Replay{}, failField(wire.CodeInvalid, "since", "say how far back to go, such as 7d or 2026-03-02")
	}
	since, err := parsePast("since", in.Since)
	if err != nil {
		return wire.Replay{}, err
	}
	if err := checkListed("webhook", w.Name, w.Standing); err != nil {
		return wire.Replay{}, err
	}

	if err := c.Need(historyMemory); err != nil {
		return wire.Replay{}, err
	}
	choosing := progress.Part(ctx, 0, 0.5)
	if in.DryRun {
		choosing = ctx
	}
	replay, err := history.ChooseReplay(choosing, a.store, w.Webhook, since)
	if err != nil {
		return wire.Replay{}, err
	}
	oldest, err := replay.Oldest()
	result := wire.Replay{
		Count: replay.Count(), DryRun: in.DryRun, Since: wire.At(since), Entries: each(oldest, viewMention),
		Warnings: append(replayWarnings(w), a.fileWarnings(ctx, c)...),
	}
	if err != nil || in.DryRun {
		return result, err
	}
	if err := a.spend(c, result.Count); err != nil {
		return wire.Replay{}, err
	}
	var done bool
	result.Count, done, err = replay.Queue(progress.Part(ctx, 0.5, 1))
	if !done {
		result.Warnings = append(result.Warnings, "Some entries are being edited or fanned out just now. They will be queued within minutes.")
	}
	return result, err
}

func replayWarnings(w model.WebhookInfo) []string {
	warnings := []string{}
	if why := whyNothingIsSent(w); why != "" {
		warnings = append(warnings, why)
	}
	if !w.Wants(model.ItemCreated) && !w.Wants(model.ItemUpdated) {
		warnings = append(warnings, "The webhook asks only for alerts, which are not replayed.")
	}
	if failed := w.Health.Failed - w.Health.Dismissed; failed > 0 {
		warnings = append(warnings, "A replay leaves out its "+count(failed, "failed delivery", "failed deliveries")+". Retry the failed ones to send them again.")
	}
	return warnings
}

// parsePast is parseTime for the start of a period that ends now.
func parsePast(field, s string) (time.Time, error) {
	at, err := parseTime(field, s)
	if at.After(time.Now()) {
		return at, failField(wire.CodeInvalid, field, "%s lies in the future; write how long ago, such as 7d, or an earlier date", quote(s))
	}
	return at, err
}

func viewMention(m history.Mention) wire.EntryMention {
	return wire.EntryMention{ID: m.Number, Type: string(m.Type), Feed: m.Feed, Title: m.Title, URL: wire.NullString(m.URL), CreatedAt: wire.At(m.At)}
}
