package history

import (
	"slices"

	"github.com/feedlatch/feedlatch/notifier/internal/route"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxFollowed bounds the edited entries that a selection remembers. It works out any other again.
const maxFollowed = 50_000

// Settings are what decides which of one user's entries go where.
type Settings struct {
	Webhooks []model.Webhook

	// Tags has the feeds that are followed, with their tags. Nil stands for those that are stored.
	Tags map[int64][]string
}

// A selection routes stored events as if some settings had always been in force.
type selection struct {
	walk   *walk
	router *route.Router
	tags   map[int64][]string

	// replayedTo is the webhook of a replay, or zero. For a fallback's sake, what the others have really had then counts too.
	replayedTo int64

	// had has, by a version of an edited entry, the webhooks that would have had the entry by then.
	had map[int64][]int64
}

// selectBy adds a selection to the walk. Retired webhooks are sent nothing, so it leaves them out.
func (w *walk) selectBy(settings Settings) *selection {
	var webhooks []model.WebhookInfo
	for _, webhook := range settings.Webhooks {
		webhook.After = 0
		if webhook.RetiredAt.IsZero() {
			webhooks = append(webhooks, model.WebhookInfo{Webhook: webhook})
		}
	}
	s := &selection{walk: w, router: route.New(webhooks), tags: settings.Tags, had: map[int64][]int64{}}
	if s.tags == nil {
		s.tags, w.needsTags = w.tags, true
	}
	w.selections = append(w.selections, s)
	return s
}

// selectFor is selectBy for one webhook, among its owner's stored ones.
func (w *walk) selectFor(webhook model.Webhook) (_ *selection, err error) {
	var others []model.WebhookInfo
	if webhook.Fallback {
		others, err = w.store.Webhooks(webhook.UserID)
	}
	var settings Settings
	for _, bearing := range route.BearingOn(webhook, others) {
		settings.Webhooks = append(settings.Webhooks, bearing.Webhook)
	}
	return w.selectBy(settings), err
}

// choose returns the webhooks that get an event of the walk's page, before Dedupe.
// alsoHad are webhooks that have had its entry, whatever their settings are now.
func (s *selection) choose(e *model.Event, alsoHad ...int64) ([]route.Choice, error) {
	choices, had, err := s.route(e, alsoHad)
	if e.Type == model.ItemUpdated {
		s.had[e.Number] = had
	}
	return choices, err
}

// chooseFor is choose for one webhook. The choice has no type if it does not get the event.
func (s *selection) chooseFor(webhookID int64, e *model.Event, alsoHad ...int64) (route.Choice, error) {
	choices, err := s.choose(e, alsoHad...)
	i := slices.IndexFunc(choices, func(c route.Choice) bool { return c.ID == webhookID })
	if i < 0 {
		return route.Choice{}, err
	}
	return choices[i], err
}

func (s *selection) route(e *model.Event, alsoHad []int64) (choices []route.Choice, had []int64, _ error) {
	earlier, err := s.version(e.Previous)
	if err != nil {
		return nil, nil, err
	}
	earlier.Had = sortedSet(earlier.Had, alsoHad)
	tags, isFollowed := s.tags[e.FeedID]
	if !isFollowed {
		return nil, earlier.Had, nil
	}
	choices, err = s.walk.reader.Choose(s.router, withTags(e, tags), earlier)
	routed := make([]int64, len(choices))
	for i, c := range choices {
		routed[i] = c.ID
	}
	return choices, sortedSet(earlier.Had, routed), err
}

// version returns an earlier version of an entry, with the webhooks that would have had it.
func (s *selection) version(number int64) (_ model.Version, err error) {
	if number == 0 {
		return model.Version{}, nil
	}
	v := s.walk.versions[number]
	if had, isRouted := s.had[number]; isRouted {
		v.Had = had
		return v, nil
	}
	_, isFollowed := s.tags[v.Event.FeedID]
	_, hasEarlier := s.walk.versions[v.Event.Previous]
	if !isFollowed || v.Event.Previous != 0 && !hasEarlier {
		return v, nil // It cannot be routed again, so what really happened stands.
	}
	var others []int64
	if s.replayedTo != 0 {
		others = slices.DeleteFunc(slices.Clone(v.Had), func(id int64) bool { return id == s.replayedTo })
	}
	_, v.Had, err = s.route(&v.Event, others)
	s.had[number] = v.Had
	return v, err
}

func (s *selection) hasRouted(number int64) bool {
	_, found := s.had[number]
	return found
}

// forgetBefore forgets the versions that a page's edits have replaced.
func (s *selection) forgetBefore(page []model.Event) {
	for i := range page {
		delete(s.had, page[i].Previous)
	}
	if len(s.had) > maxFollowed {
		clear(s.had)
	}
}

func sortedSet(a, b []int64) []int64 {
	if len(b) == 0 {
		return a
	}
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}
