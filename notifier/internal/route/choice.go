package route

import (
	"errors"

	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Choice says whether one webhook gets an event, and why not.
type Choice struct {
	*subscriber
	As        model.EventType // what it gets the event as; empty if it does not
	Undecided bool            // its filters gave no answer, so the delivery fails

	// If it does not, one of these says why.
	reason     string
	filtered   bool
	passedOver *subscriber // it is a fallback, and this other webhook got the entry
}

// A trial is an event that is tried against its owner's webhooks.
type trial struct {
	event   *model.Event
	earlier model.Version // the one before an edit; zero if none is stored

	present, previous candidate // the event and that version, as the filters read them
}

func newTrial(e *model.Event, earlier model.Version, m *meter) trial {
	t := trial{event: e, earlier: earlier, present: candidate{event: e, meter: m}}
	if earlier.Event.Number != 0 {
		before := *e // Rules go by the feed's present tags, so that only an edit can make a first match.
		before.Entry = earlier.Event.Entry
		t.previous = candidate{event: &before, meter: m}
	}
	return t
}

// choose is the one place that says which webhooks get an event. It returns a choice
// for each that follows the event's feed, or an error if the trial's meter ended the work.
func (r *Router) choose(t *trial) ([]Choice, error) {
	r.routed++
	var choices []Choice
	for _, in := range interestsIn(t.event) {
		for _, s := range r.subscribers[in] {
			if s.seenAt == r.routed {
				continue
			}
			s.seenAt = r.routed
			c, err := s.choose(t)
			if errors.Is(err, errTooCostly) {
				c.Undecided = true
			} else if err != nil {
				return nil, err
			}
			choices = append(choices, c)
		}
	}
	if r.hasFallback && format.IsEntryEvent(t.event.Type) {
		r.passOverFallbacks(choices, t.earlier)
	}
	return choices, nil
}

// choose decides for s as if it were no fallback. With an error, the choice is what
// s would get if its filters passed the entry.
func (s *subscriber) choose(t *trial) (Choice, error) {
	if reason := s.declines(t); reason != "" {
		return Choice{subscriber: s, reason: reason}, nil
	}
	c := Choice{subscriber: s, As: t.event.Type}
	awaited := s.Awaits(t.earlier)
	if awaited {
		c.As = model.ItemCreated
	}

	apply := s.filter.apply
	follows, err := s.followsEntry(t)
	if err != nil {
		return c, err
	}
	if follows {
		apply = s.filter.applyExclude
	}
	switch ruled, err := apply(&t.present); {
	case err != nil:
		return c, err
	case !ruled.passes:
		return Choice{subscriber: s, filtered: true}, nil
	case !awaited:
		return c, nil
	}

	// If the version before passes too, the filters have changed, and that alone sends nothing.
	switch ruled, err := s.filter.apply(&t.previous); {
	case err != nil, !ruled.passes:
		return c, err
	case s.wantsAsItIs(t.event):
		return Choice{subscriber: s, As: t.event.Type}, nil
	}
	return Choice{subscriber: s, reason: "the version before passes the webhook's present filters too, and a change of filters sends nothing"}, nil
}

// declines says why an event is not for s whatever its feed and its text, or "".
func (s *subscriber) declines(t *trial) string {
	switch e := t.event; {
	case e.Test:
		return "the event is a test, which goes only to the webhook being tested"
	case e.Number != 0 && e.Number <= s.After:
		return "the webhook was created after the event; only a replay sends it earlier entries"
	case e.Type == model.WebhookFailing && e.Alert.WebhookID == s.ID:
		return "the alert is about this webhook, so it goes to the owner's others"
	case s.wantsAsItIs(e), s.Awaits(t.earlier):
		return ""
	case s.Wants(e.Type):
		return "the edit was kept only for webhooks whose filters had not passed the entry"
	case e.Type == model.ItemUpdated && s.Filters() && s.Wants(model.ItemCreated):
		return "the webhook does not ask for item.updated, and the edit is no first match: " + s.whyNotAwaiting(t.earlier)
	default:
		return "the webhook does not ask for this type of event (" + string(e.Type) + ")"
	}
}

func (s *subscriber) whyNotAwaiting(earlier model.Version) string {
	switch {
	case earlier.Reached(s.ID):
		return "the webhook has had the entry"
	case earlier.First == 0:
		return "the entry was in the baseline or old, or no version of it that was news is still stored"
	}
	return "the entry came before the webhook was added"
}

// wantsAsItIs reports whether s asks for e under its own type, and not only as a first match.
func (s *subscriber) wantsAsItIs(e *model.Event) bool { return s.Wants(e.Type) && !e.Unlisted }

// followsEntry reports whether include has passed the entry before, and so no longer
// applies. A webhook that asks only for updates got nothing when the entry was new,
// so for it the version before is filtered again.
func (s *subscriber) followsEntry(t *trial) (bool, error) {
	switch {
	case len(s.Include) == 0:
		return false, nil
	case t.earlier.Reached(s.ID):
		return true, nil
	case s.Wants(model.ItemCreated), t.previous.event == nil:
		return false, nil
	}
	ruled, err := s.filter.apply(&t.previous)
	return ruled.passes, err
}

// passOverFallbacks withholds an entry from the fallbacks that have not had it, if
// another webhook gets it or has had it. Two kinds of webhook do not count: a retired
// one, whose deliveries lapse without an alert, and for a new entry one that asks only for updates.
func (r *Router) passOverFallbacks(choices []Choice, earlier model.Version) {
	takers := map[model.EventType]*subscriber{}
	count := func(s *subscriber) {
		if s == nil || s.Fallback || !s.RetiredAt.IsZero() {
			return
		}
		takers[model.ItemUpdated] = s
		if s.Wants(model.ItemCreated) {
			takers[model.ItemCreated] = s
		}
	}
	for _, c := range choices {
		if c.As != "" {
			count(c.subscriber)
		}
	}
	for _, id := range earlier.Had {
		count(r.byID[id])
	}
	for i, c := range choices {
		if c.Fallback && takers[c.As] != nil && !earlier.Reached(c.ID) {
			choices[i] = Choice{subscriber: c.subscriber, passedOver: takers[c.As]}
		}
	}
}
