package history

import (
	"context"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/notifier/internal/route"
	"github.com/feedlatch/feedlatch/store/model"
)

// One search ends after about this much, and says where to go on.
const (
	searchEvents = 50_000
	searchBytes  = 128 << 20
	searchSlices = 100
	foundBytes   = 8 << 20 // One entry may have a megabyte.
)

// copyReach is how many events before a page are read, to find what its entries are copies of.
const copyReach = 10_000

// A Query selects some of one user's stored events. A zero field selects all.
type Query struct {
	UserID int64
	Rule   *model.Rule
	Tag    string // of the feed as it is now, or else as it was

	FeedID     int64
	FeedIsGone bool // FeedID is not known to be the user's, so the feed's own index must not be read

	// Webhook selects what its present settings pass, as it would get it.
	Webhook *model.Webhook

	Since, Until time.Time // when the event was created; Until is not included
	Newest       bool
	Cursor       int64 // the last event that an earlier search read

	// Entries selects, of an entry that was news, only the version at which it came to be selected.
	// So each has one place in the order, which no edit changes.
	Entries bool

	Limit int // how many events to return
}

// A Page is what one search found.
type Page struct {
	Events []model.Event
	Cursor int64     // the last event that was read, or zero if there was none
	ReadTo time.Time // when that was created
	AtEnd  bool      // there is no further event to read
}

// EntryOf returns a number that is the same for all events of an entry, and no other's.
// It is zero if the entry was never news.
func EntryOf(e *model.Event) int64 {
	if e.Type == model.ItemCreated && e.First == 0 {
		return e.Number
	}
	return e.First
}

// Search returns the next events that a query selects. It does bounded work, so a
// page may be short or empty before the end.
func Search(ctx context.Context, st Store, q Query) (Page, error) {
	s := search{Query: q, walk: newWalk(ctx, st), Page: Page{AtEnd: true}}
	events, err := s.prepare()
	if err != nil {
		return Page{}, err
	}
	if err := s.walk.eachPage(ctx, events, s.read); err != nil {
		return Page{}, err
	}
	if s.dedupes() && len(s.Events) > 0 {
		err = s.dropCopies(ctx)
	}
	return s.Page, err
}

type search struct {
	Query
	Page
	walk      *walk
	rule      *route.Search
	selection *selection

	foundBytes int
}

func (s *search) dedupes() bool { return s.Webhook != nil && s.Webhook.Dedupe != 0 }

// prepare returns the events to read.
func (s *search) prepare() (q model.HistoryQuery, err error) {
	if s.Rule != nil {
		s.rule = route.NewSearch(*s.Rule)
	}
	hasTag := func(r model.Rule) bool { return r.Tag != "" }
	s.walk.needsVersions = s.Entries
	s.walk.needsTags = s.Tag != "" || s.Rule != nil && (hasTag(*s.Rule) || slices.ContainsFunc(s.Rule.All, hasTag))
	if s.Webhook != nil {
		if s.selection, err = s.walk.selectFor(*s.Webhook); err != nil {
			return q, err
		}
	}
	span, err := s.walk.store.Span(s.UserID, s.Since, s.Until)
	q = model.HistoryQuery{UserID: s.UserID, After: span.After, Before: span.Before, Newest: s.Newest, Listed: s.Webhook == nil && !s.Entries}
	if !s.FeedIsGone && !s.dedupes() { // dropCopies reads all that lies between the events, which must be bounded too.
		q.FeedID = s.FeedID
	}
	switch cursor := s.Query.Cursor; {
	case cursor == 0:
	case s.Newest:
		q.Before = min(q.Before, cursor)
	default:
		q.After = max(q.After, cursor)
	}
	return q, err
}

func (s *search) read(page []model.Event) (more bool, _ error) {
	for i := range page {
		s.AtEnd = s.Page.Cursor == 0 || !s.isFull() // Each search gets on by at least one event.
		if !s.AtEnd {
			return false, nil
		}
		e, err := s.selected(&page[i])
		if err == nil && e != nil && s.Entries {
			e, err = s.ifFirstSelected(e)
		}
		if err != nil {
			return false, err
		}
		size := s.walk.note(&page[i])
		s.Page.Cursor, s.ReadTo = page[i].Number, page[i].CreatedAt
		if e != nil {
			s.Events = append(s.Events, *e)
			s.foundBytes += size
		}
	}
	return true, nil
}

func (s *search) isFull() bool {
	return len(s.Events) == s.Limit || s.foundBytes >= foundBytes ||
		s.walk.events >= searchEvents || s.walk.bytes >= searchBytes || s.walk.reader.Slices() >= searchSlices
}

// selected returns e as the query shows it, or nil.
func (s *search) selected(e *model.Event) (*model.Event, error) {
	if s.FeedID != 0 && e.FeedID != s.FeedID {
		return nil, nil
	}
	present := e
	if tags, isFollowed := s.walk.tags[e.FeedID]; isFollowed {
		present = withTags(e, tags)
	}
	if s.Tag != "" && !text.ContainsFolded(present.Feed.Tags, s.Tag) {
		return nil, nil
	}
	if s.selection != nil {
		c, err := s.selection.chooseFor(s.Webhook.ID, e)
		if err != nil || c.As == "" {
			return nil, err
		}
		e = sentAs(e, c.As)
	}
	if s.rule != nil {
		if matches, err := s.walk.reader.Matches(s.rule, present); err != nil || !matches {
			return nil, err
		}
	}
	return e, nil
}

// ifFirstSelected returns a selected event, or nil if an earlier version of its entry is selected too, or was never news.
func (s *search) ifFirstSelected(e *model.Event) (*model.Event, error) {
	for version := *e; version.Type == model.ItemUpdated; {
		earlier, isKnown := s.walk.versions[version.Previous]
		if !isKnown {
			return nil, nil
		}
		version = earlier.Event
		if selected, err := s.selected(&version); err != nil || selected != nil {
			return nil, err
		}
	}
	return e, nil
}

// dropCopies removes from the page what the webhook's Dedupe holds back.
func (s *search) dropCopies(ctx context.Context) error {
	oldest, newest := &s.Events[0], &s.Events[len(s.Events)-1]
	if s.Newest {
		oldest, newest = newest, oldest
	}
	from, err := startFor(s.walk.store, s.UserID, oldest.CreatedAt, *s.Webhook)
	if err != nil {
		return err
	}
	if nearer := oldest.Number - copyReach; nearer > from.after {
		from = start{after: nearer}
	}
	from.after = min(from.after, oldest.Number-1)
	copies, isCopy := newCopies(s.walk.store, from), map[int64]bool{}
	err = s.walk.eachPage(ctx, model.HistoryQuery{UserID: s.UserID, After: from.after, Before: newest.Number + 1}, func(page []model.Event) (bool, error) {
		copies.beginPage(page)
		for i := range page {
			c, err := s.selection.chooseFor(s.Webhook.ID, &page[i])
			var original int64
			if err == nil && c.As != "" {
				original, err = copies.admit(s.Webhook, sentAs(&page[i], c.As))
			}
			if err != nil {
				return false, err
			}
			isCopy[page[i].Number] = original != 0
		}
		return true, nil
	})
	s.Events = slices.DeleteFunc(s.Events, func(e model.Event) bool { return isCopy[e.Number] })
	return err
}
