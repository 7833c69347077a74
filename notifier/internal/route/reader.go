package route

import (
	"context"
	"errors"
	"slices"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Reader tries filters on stored entries, apart from fan-out. Past its first slice it
// takes turns with all other filtering, as the user whose entries it reads. It is for one goroutine.
type Reader struct {
	meter *meter

	last candidate // Its text is prepared once, however many routers and searches read it.

	// These are used again for each event, since garbage would cost a fifth of the time.
	trial  trial
	sketch text.Sketch
}

// NewReader returns a reader whose work ends with ctx.
func NewReader(ctx context.Context) *Reader {
	return &Reader{meter: &meter{interrupted: ctx.Err}}
}

// Rest gives up the turn. Call it before anything that may wait, and at the end.
func (rd *Reader) Rest() {
	rd.meter.rest()
}

// Slices returns how much work the filters have done, in slices of up to about 50 ms.
func (rd *Reader) Slices() int { return int(rd.meter.total / sliceSteps) }

func (rd *Reader) candidateOf(e *model.Event) candidate {
	rd.meter.user = e.UserID
	if rd.last.event == nil || rd.last.event.Number != e.Number {
		return candidate{event: e, meter: rd.meter, spareSketch: &rd.sketch}
	}
	c := rd.last
	c.event = e
	c.tags = nil // Each router may give the feed others.
	return c
}

// Choose returns the choices of the webhooks that get an event, exactly as fan-out makes them.
func (rd *Reader) Choose(r *Router, e *model.Event, earlier model.Version) ([]Choice, error) {
	rd.trial = newTrial(e, earlier, rd.meter)
	rd.trial.present = rd.candidateOf(e)
	choices, err := r.choose(&rd.trial)
	rd.last = rd.trial.present
	return slices.DeleteFunc(choices, func(c Choice) bool { return c.As == "" }), err
}

// A Search is one rule, which an entry matches only within the rule's own feed and tag.
type Search struct{ list ruleList }

// NewSearch returns the search for a rule that [Check] takes.
func NewSearch(r model.Rule) *Search { return &Search{ruleList{uncompiled: []model.Rule{r}}} }

// Matches reports whether an event matches a search. One that is too costly to search does.
func (rd *Reader) Matches(s *Search, e *model.Event) (bool, error) {
	rd.last = rd.candidateOf(e)
	rd.meter.onEntry = 0
	s.list.compile(rd.meter)
	found, _ := s.list.firstMatch(&rd.last)
	err := rd.meter.stopped()
	if errors.Is(err, errTooCostly) {
		return true, nil
	}
	return found != nil, err
}

// A Pick is a stored event that one webhook is to get.
type Pick struct {
	Event     *model.Event
	As        model.EventType
	Undecided bool
}

// RoutesTo returns the routes that take picks, which are in order, to a webhook.
func RoutesTo(w model.Webhook, picks []Pick) model.Routing {
	s := &subscriber{Webhook: w, batch: format.Of(w).Batch}
	out := newRoutes(nil)
	for _, p := range picks {
		out.add(Choice{subscriber: s, As: p.As, Undecided: p.Undecided}, p.Event)
	}
	return out.Routing
}
