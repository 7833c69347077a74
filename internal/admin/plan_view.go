package admin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/store/model"
)

// changes names settings, and never their values, which may be secrets.
func (p *planning) changes() []wire.PlannedChange {
	changes := []wire.PlannedChange{}
	for _, edit := range p.edits.Feeds {
		change := wire.PlannedChange{Change: wire.Change(edit.Change), Settings: []string{}}
		if edit.Old.ID != 0 {
			change.Settings = wire.FeedSettings.Differences(feedInput(edit.Old), feedInput(edit.New))
		}
		changes = append(changes, change)
	}
	unsent := map[int64]int64{}
	for _, w := range p.webhooks {
		unsent[w.ID] = w.Health.Unsent()
	}
	// Webhooks are matched by their URLs first, so one with an unknown URL may be any that seems to be retired.
	mayTakeOver := slices.ContainsFunc(p.edits.Webhooks, addsUnknownWebhook)
	for _, edit := range p.edits.Webhooks {
		change := wire.PlannedChange{Change: wire.Change(edit.Change), Settings: []string{}}
		if edit.Old.ID != 0 {
			change.Settings = changedSettings(edit.Old, edit.New)
		}
		if outcome := queueOutcome(change, mayTakeOver); outcome != "" && unsent[edit.Old.ID] > 0 {
			change.Queue = &wire.PlannedQueue{Deliveries: unsent[edit.Old.ID], Outcome: outcome}
		}
		changes = append(changes, change)
	}
	return changes
}

// addsUnknownWebhook reports whether an edit adds a webhook whose URL is not known.
func addsUnknownWebhook(edit model.Edit[model.Webhook]) bool {
	return edit.Old.ID == 0 && model.HasUnknown(edit.New.URL)
}

func changedSettings(old, w model.Webhook) []string {
	keys := wire.WebhookSettings.Differences(webhookInput(old, idRef), webhookInput(w, idRef))
	if old.Secret != w.Secret || old.SecretGiven != w.SecretGiven {
		keys = append(keys, "secret")
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "all_feeds" }) // The file says that by feeds and tags.
}

// addressSettings are those by which a webhook may lead to other readers.
var addressSettings = []string{"url", "options", "headers", "template"}

func queueOutcome(c wire.PlannedChange, mayTakeOver bool) string {
	switch {
	case c.Action == "retired" && mayTakeOver:
		return wire.QueueUnknown
	case c.Action == "retired":
		return wire.QueueStranded
	case slices.ContainsFunc(c.Settings, func(key string) bool { return slices.Contains(addressSettings, key) }):
		return wire.QueueMoves
	case c.Action == "restored":
		return wire.QueueResumes
	}
	return ""
}

// doubts returns a warning if a feed or webhook is added whose URL is not known.
func (p *planning) doubts() []string {
	var names []string
	for _, edit := range p.edits.Feeds {
		if edit.Old.ID == 0 && model.HasUnknown(edit.New.URL) {
			names = append(names, edit.New.Name)
		}
	}
	for _, edit := range p.edits.Webhooks {
		if addsUnknownWebhook(edit) {
			names = append(names, edit.New.Name)
		}
	}
	if names == nil {
		return nil
	}
	return []string{"Only their secrets can tell whether these are new, or retired ones that have moved, and what any without a name would be called: " + someOf(names)}
}

// readingSettings are those by which a feed may give other entries, or other text.
var readingSettings = []string{"url", "select", "identity", "full_text", "article"}

// noHistory says what the stored entries cannot show.
func (p *planning) noHistory(changes []wire.PlannedChange, compared history.Comparison, before, after history.Settings) []string {
	sentences := []string{}
	say := func(format string, names []string) {
		if len(names) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, someOf(names)))
		}
	}
	switch {
	case compared.Events == 0:
		sentences = append(sentences, "No entry of this period is stored. What a feed listed at its first poll never is.")
	case compared.Pruned:
		sentences = append(sentences, "Entries before "+stamp(compared.First)+" are past the retention or the storage quota, and no longer stored.")
	}

	var added, changed, young []string
	for _, change := range changes {
		if change.Kind != "feed" {
			continue
		}
		switch {
		case change.Action == "added":
			added = append(added, change.Name)
		case slices.ContainsFunc(change.Settings, func(key string) bool { return slices.Contains(readingSettings, key) }):
			changed = append(changed, change.Name)
		}
	}
	for _, f := range p.feeds {
		_, stays := after.Tags[f.ID]
		if stays && (f.Status.BaselineAt.IsZero() || f.Status.BaselineAt.After(p.since) || !f.Active() || f.Status.Error != "") {
			young = append(young, f.Name)
		}
	}
	say("These feeds are new, so nothing of theirs is counted: %s.", added)
	say("These feeds would be read differently, and are counted as they were: %s.", changed)
	say("These feeds were not read for the whole period: %s.", young)

	wantsUpdates := func(w model.Webhook) bool { return w.Wants(model.ItemUpdated) }
	if slices.ContainsFunc(after.Webhooks, wantsUpdates) && !slices.ContainsFunc(before.Webhooks, wantsUpdates) {
		sentences = append(sentences, "Updates are stored only while some webhook asks for them, so they may be missing.")
	}
	return sentences
}

// someOf lists the first few names.
func someOf(names []string) string {
	const shown = 10
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
