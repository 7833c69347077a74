package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// A ListedWebhook is the part of a webhook's record that matters when only its
// health changes. The rest may be large, and is not decoded at each commit.
type ListedWebhook struct {
	ID     int64  `json:"id"`
	UserID int64  `json:"user"`
	Name   string `json:"name"`
	model.Standing
}

// With returns what to give [ListChange.Note] for a change of health.
func (l ListedWebhook) With(h model.Health) model.WebhookInfo {
	return model.WebhookInfo{Webhook: model.Webhook{ID: l.ID, UserID: l.UserID, Name: l.Name, Standing: l.Standing}, Health: h}
}

// A ListEntry is a webhook in one of its owner's lists.
type ListEntry struct {
	UserID int64
	Mark   model.Mark
	Place  string
	ID     int64
}

// A ListChange is what some changes to webhooks do to the lists and counts. It may note each webhook once.
type ListChange struct {
	Removed, Added []ListEntry
	Counts         CountChanges
}

// Note adds that old has become w. Either is zero if it does not exist, and both are as they are stored.
func (c *ListChange) Note(old, w model.WebhookInfo) {
	before, after := marksOf(old), marksOf(w)
	isMoved := old.Name != w.Name
	without := func(entries []ListEntry, of model.WebhookInfo, marks, kept []model.Mark) []ListEntry {
		for _, mark := range marks {
			if _, isKept := slices.BinarySearch(kept, mark); isMoved || !isKept {
				entries = append(entries, ListEntry{of.UserID, mark, of.Place(), of.ID})
			}
		}
		return entries
	}
	c.Removed = without(c.Removed, old, before, after)
	c.Added = without(c.Added, w, after, before)
	c.Counts.Add(old.UserID, countsOf(old), -1)
	c.Counts.Add(w.UserID, countsOf(w), 1)
}

// marksOf returns a webhook's marks, sorted. They are stored, so a change here needs a conversion.
func marksOf(w model.WebhookInfo) []model.Mark {
	if w.ID == 0 {
		return nil
	}
	marks := []model.Mark{model.MarkAll}
	add := func(mark model.Mark, applies bool) {
		if applies {
			marks = append(marks, mark)
		}
	}
	isRetired, isQueued := !w.RetiredAt.IsZero(), w.Health.Pending > 0
	add(model.MarkFailing, w.Failing())
	add(model.MarkQueued, isQueued)
	add(model.MarkHeld, isQueued && (isRetired || w.Paused || w.Suspended))
	add(model.MarkThrottled, w.Health.Held())
	add(model.MarkTestFailed, w.Health.TestFailed)
	add(model.MarkDoubtful, isDoubtful(w.Webhook))
	if !isRetired {
		hasTokens := w.FromFile && strings.Contains(w.URL, "$(")
		add(model.MarkHiddenURL, hasTokens)
		add(model.URLMark(w.URL), !hasTokens)
		for _, tag := range w.Tags {
			add(model.TagMark(tag), true)
		}
		w.EachRule(func(_ string, r *model.Rule) { add(model.TagMark(r.Tag), r.Tag != "") })
	}
	slices.Sort(marks)
	return slices.Compact(marks)
}

// isDoubtful must hold for every webhook that validate.WebhookWarnings warns of, or that names
// a feed which is gone or may lack a tag. It may hold for others, since its readers judge each.
func isDoubtful(w model.Webhook) (doubtful bool) {
	w.EachRule(func(_ string, r *model.Rule) {
		doubtful = doubtful || r.FeedID != 0 && r.Tag != "" || r.Field == "" && strings.ContainsAny(r.Match, ":=")
	})
	return doubtful || len(w.LostFeeds) > 0 ||
		len(w.DedupeBy) > 0 && w.Dedupe == 0 || w.Dedupe > 365*24*time.Hour ||
		w.Fallback && !w.Wants(model.ItemCreated) || w.Gathers() && w.Template != ""
}

// PlaceRange returns the first place that a query selects, and one that is after its last.
func PlaceRange(q model.WebhookQuery) (from, until string) {
	if q.Name != "" {
		return FoldName(q.Name) + "\x00", FoldName(q.Name) + "\x01"
	}
	return q.From, "\xff" // which is not in UTF-8
}

// countsOf returns what a webhook adds to the counts.
func countsOf(w model.WebhookInfo) UserCounts {
	if w.ID == 0 {
		return UserCounts{}
	}
	h, isRetired := w.Health, !w.RetiredAt.IsZero()
	return UserCounts{WebhookCounts: model.WebhookCounts{
		Total:   one(!isRetired),
		Retired: one(isRetired),
		Paused:  one(!isRetired && (w.Suspended || w.Paused && w.Disabled == "")),
		Failing: one(w.Failing()),
		Erring:  one(!isRetired && !w.Paused && (w.Disabled != "" || h.LastError != "")),
		Pending: h.Pending, Waiting: h.Waiting, Succeeded: h.Succeeded, Failed: h.Failed, Dismissed: h.Dismissed,
	}}
}
