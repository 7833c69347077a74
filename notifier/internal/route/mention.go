package route

import (
	"slices"

	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// mentionSteps is the most that a webhook's mentions may spend on one message.
// Past it, those that have not matched ping nobody, and the message still goes.
const mentionSteps = entrySteps / 10

// Mentions returns whom w's mentions name, of those whose rule matches any of the entries.
func Mentions(w model.Webhook, events []model.Event) (who []string) {
	if len(w.Mentions) == 0 || len(events) == 0 || !format.IsEntryEvent(events[0].Type) {
		return nil
	}
	m := &meter{user: w.UserID, interrupted: func() error { return nil }}
	defer m.rest()
	m.onEntry = entrySteps - mentionSteps

	candidates := make([]candidate, len(events))
	for i := range events {
		candidates[i] = candidate{event: &events[i], meter: m}
	}
	for _, mention := range w.Mentions {
		list := ruleList{uncompiled: []model.Rule{mention.Rule}, lost: w.LostFeeds}
		list.compile(m)
		for i := 0; i < len(candidates) && !slices.Contains(who, mention.Who); i++ {
			matched, _ := list.firstMatch(&candidates[i])
			if matched != nil && m.stopped() == nil {
				who = append(who, mention.Who)
			}
		}
	}
	return who
}

func mentionRules(w model.Webhook) (rules []model.Rule) {
	for _, mention := range w.Mentions {
		rules = append(rules, mention.Rule)
	}
	return rules
}
