package history

import (
	"context"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/progress"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/notifier/internal/lane"
	"github.com/feedlatch/feedlatch/store/model"
)

// A Comparison is what two settings would each have sent of the same stored entries.
type Comparison struct {
	Events      int       // how many were read
	First, Last time.Time // when the first and the last of them were created
	Pruned      bool      // the period begins before the oldest event that is kept

	Webhooks map[int64]*Difference
}

// A Difference is what one webhook would have got.
type Difference struct {
	Before, After Traffic
	Gained, Lost  Sample
}

// Traffic counts entries and updates, and the messages that carry them.
type Traffic struct{ Events, Messages int }

// A Sample counts events, and keeps the newest of them.
type Sample struct {
	Count  int
	limit  int
	newest []Mention // oldest first, and up to twice the limit
}

// A Mention is what a list shows of an event.
type Mention struct {
	Number     int64
	Type       model.EventType
	At         time.Time
	Feed       string
	Title, URL string
}

const longestTitle = 1000

func (s *Sample) add(e *model.Event) {
	s.Count++
	if len(s.newest) >= 2*s.limit {
		s.newest = slices.Delete(s.newest, 0, s.limit)
	}
	s.newest = append(s.newest, Mention{e.Number, e.Type, e.CreatedAt, e.Feed.Name, text.Cut(e.Entry.Title, longestTitle), e.Entry.URL})
}

// Newest returns the events that were kept, oldest first.
func (s *Sample) Newest() []Mention { return s.newest[max(len(s.newest)-s.limit, 0):] }

// Compare routes a user's events from since on by two settings, as if each had always been in
// force. It lists up to limit of what a webhook gains, and of what it loses. Its memory does not
// grow with the events, but for the links that are within a webhook's Dedupe at one time.
//
// After an error, the comparison covers the events up to Last.
func Compare(ctx context.Context, st Store, userID int64, since time.Time, before, after Settings, limit int) (Comparison, error) {
	c := comparer{Comparison: Comparison{Webhooks: map[int64]*Difference{}}}
	webhooks := slices.Concat(before.Webhooks, after.Webhooks)
	for _, w := range webhooks {
		c.Webhooks[w.ID] = &Difference{Gained: Sample{limit: limit}, Lost: Sample{limit: limit}}
	}
	span, err := st.Span(userID, since, time.Time{})
	if err != nil {
		return c.Comparison, err
	}
	from, err := startFor(st, userID, since, webhooks...)
	if err != nil {
		return c.Comparison, err
	}
	c.Pruned = span.Pruned()

	w := newWalk(ctx, st)
	c.before, c.after = newSide(w, before, from), newSide(w, after, from)
	err = w.eachPage(ctx, model.HistoryQuery{UserID: userID, After: from.after, Before: span.Last + 1}, func(page []model.Event) (bool, error) {
		c.before.copies.beginPage(page)
		c.after.copies.beginPage(page)
		for i := range page {
			if err := c.compare(&page[i], page[i].Number > span.After); err != nil {
				return false, err
			}
		}
		w.reader.Rest()
		progress.Report(ctx, page[len(page)-1].Number-from.after, span.Last-from.after)
		return true, nil
	})
	for id, d := range c.Webhooks {
		d.Before, d.After = c.before.traffic(id), c.after.traffic(id)
	}
	return c.Comparison, err
}

type comparer struct {
	Comparison
	before, after *side
}

// compare routes an event by both settings. One before the period only tells Dedupe what came first.
func (c *comparer) compare(e *model.Event, isInPeriod bool) error {
	if err := c.before.route(e); err != nil {
		return err
	}
	if err := c.after.route(e); err != nil || !isInPeriod {
		return err
	}
	if c.Events == 0 {
		c.First = e.CreatedAt
	}
	c.Events++
	c.Last = e.CreatedAt
	c.before.count(c.after, func(id int64) *Sample { return &c.Webhooks[id].Lost })
	c.after.count(c.before, func(id int64) *Sample { return &c.Webhooks[id].Gained })
	return nil
}

// A side is one of the two settings of a comparison.
type side struct {
	selection *selection
	copies    *copies
	receivers map[int64]*receiver
	chosen    []*receiver // those that get the present event
}

// A receiver is what one webhook would have got so far.
type receiver struct {
	id       int64
	events   int
	forecast *lane.Forecast
	last     *model.Event // as it gets it
}

func newSide(w *walk, settings Settings, from start) *side {
	s := &side{selection: w.selectBy(settings), copies: newCopies(w.store, from), receivers: map[int64]*receiver{}}
	for _, webhook := range settings.Webhooks {
		s.receivers[webhook.ID] = &receiver{id: webhook.ID, forecast: lane.NewForecast(webhook)}
	}
	return s
}

func (s *side) route(e *model.Event) error {
	for _, r := range s.chosen {
		r.last = nil
	}
	s.chosen = s.chosen[:0]
	choices, err := s.selection.choose(e)
	for _, c := range choices {
		sent := sentAs(e, c.As)
		original, err := s.copies.admit(&c.Webhook, sent)
		if err != nil {
			return err
		}
		if original == 0 {
			r := s.receivers[c.ID]
			r.last = sent
			s.chosen = append(s.chosen, r)
		}
	}
	return err
}

// count counts the present event, and adds it to the sample of each webhook that gets it only on this side.
func (s *side) count(other *side, sampleOf func(webhookID int64) *Sample) {
	for _, r := range s.chosen {
		r.events++
		r.forecast.Add(r.last)
		if there := other.receivers[r.id]; there == nil || there.last == nil || there.last.Type != r.last.Type {
			sampleOf(r.id).add(r.last)
		}
	}
}

func (s *side) traffic(webhookID int64) Traffic {
	r := s.receivers[webhookID]
	if r == nil {
		return Traffic{}
	}
	return Traffic{r.events, r.forecast.Messages()}
}
