package rules

import (
	"math"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// NewSpan returns the span of a period. firstSince is [FirstEventSince] on the store.
func NewSpan(m Marks, since, until time.Time, firstSince func(time.Time) (int64, error)) (model.Span, error) {
	s := model.Span{Before: math.MaxInt64, Swept: max(m.Swept, m.Account.Swept), Routed: m.Last, Last: m.Last}
	if m.Account.HasBacklog() {
		s.Routed = m.Account.Routed
	}
	if !since.IsZero() {
		first, err := firstSince(since)
		if err != nil {
			return s, err
		}
		s.After = min(first-1, m.Last)
	}
	if until.IsZero() {
		return s, nil
	}
	var err error
	s.Before, err = firstSince(until)
	return s, err
}

// usualPage is the most events for which a page makes room at once. A limit may be far above what is stored.
const usualPage = 512

// A HistoryPage collects the events of a query.
type HistoryPage struct {
	Query  model.HistoryQuery
	Events []model.Event
	bytes  int
}

// Add adds the next event, unless the query leaves it out.
func (p *HistoryPage) Add(e model.Event) {
	if IsItem(e) && e.UserID == p.Query.UserID && (!e.Unlisted || !p.Query.Listed) {
		if p.Events == nil {
			p.Events = make([]model.Event, 0, min(PageSize(p.Query.Limit), usualPage))
		}
		p.Events = append(p.Events, e)
		p.bytes += EventSize(e)
	}
}

// IsFull reports whether the page takes no further event.
func (p *HistoryPage) IsFull() bool {
	return len(p.Events) == PageSize(p.Query.Limit) || p.Query.MaxBytes != 0 && p.bytes >= p.Query.MaxBytes
}
