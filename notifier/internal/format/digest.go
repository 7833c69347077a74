package format

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/dustin/go-humanize/english"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/store/model"
)

// maxDigest is the most entries that one digest holds.
const maxDigest = 100

// digestChangeLength is how many characters of an update's change a digest's line has.
const digestChangeLength = 100

// digestType stands where a single event has its type.
const digestType = "digest"

// errTooLong is what rendering returns for a message that the service would refuse for its size.
var errTooLong = errors.New("the message is too long for the service")

// Split divides entry events, oldest first, into digests that the webhook's
// service takes: as few as can be without reordering the entries. Each event is
// in exactly one, and each digest fits whichever of the mentions it then has.
func (f *Format) Split(w model.Webhook, events []model.Event) [][]model.Event {
	return f.split(w, events, statusLimit{})
}

// Refit returns the digests that are to replace one that no longer fits, or nil. One
// that the receiver may have stays whole if it can: under new ids, its entries would show twice.
func (f *Format) Refit(w model.Webhook, m Message) [][]model.Event {
	digests := f.Split(w, m.Events)
	if len(digests) == 1 {
		return nil
	}
	if m.Doubt.Exists() && len(groupBy(m.Events, f.digestKey)) == 1 {
		if _, err := f.unsigned(draft{webhook: w, Message: m}); err == nil {
			return nil
		}
	}
	return digests
}

// renderShortened makes a digest that cannot be divided, in the usual words and with titles that are cut to fit.
func (f *Format) renderShortened(d draft) (Request, error) {
	return longest(chatTitleLength+digestChangeLength, func(length int) (Request, error) {
		d.lineLength = max(length, shortestValue)
		return f.renderUsual(d)
	})
}

func (f *Format) split(w model.Webhook, events []model.Event, limit statusLimit) [][]model.Event {
	var digests [][]model.Event
	for _, rest := range groupBy(events, f.digestKey) {
		for len(rest) > 0 {
			n := f.fitting(w, rest, limit)
			digests = append(digests, rest[:n:n])
			rest = rest[n:]
		}
	}
	slices.SortStableFunc(digests, func(a, b []model.Event) int { return cmp.Compare(a[0].Number, b[0].Number) })
	return digests
}

// Fitting returns how many of the events, from the first, fit in one digest. That is at least one.
func (f *Format) Fitting(w model.Webhook, events []model.Event) int {
	return f.fitting(w, events, statusLimit{})
}

func (f *Format) fitting(w model.Webhook, events []model.Event, limit statusLimit) int {
	events = events[:min(len(events), maxDigest)]
	tooLarge := sort.Search(len(events), func(i int) bool { return Size(events[:i+1]) > MaxSize })
	events = events[:max(tooLarge, 1)]
	if f.unlimited {
		return len(events)
	}
	d := draft{webhook: w, Message: Message{Digest: true}, statusLimit: limit}
	for _, mention := range w.Mentions {
		d.Mentions = append(d.Mentions, mention.Who)
	}
	fits := func(n int) bool {
		d.Events = events[:n]
		_, err := f.unsigned(d)
		return err == nil
	}
	// Doubling first keeps the cost in proportion to the digest, however small.
	good := 1
	for 2*good <= len(events) && fits(2*good) {
		good *= 2
	}
	untried := min(2*good-1, len(events)) - good
	return good + sort.Search(untried, func(i int) bool { return !fits(good + 1 + i) })
}

// A groupKey is equal for events that belong together.
type groupKey struct {
	kind model.EventType
	feed int64
}

// groupBy keeps the order within each group, and orders groups by their first
// event. With a nil key, all events are one group.
func groupBy(events []model.Event, key func(*model.Event) groupKey) [][]model.Event {
	if key == nil {
		return [][]model.Event{events}
	}
	var groups [][]model.Event
	places := map[groupKey]int{}
	for _, e := range events {
		place, found := places[key(&e)]
		if !found {
			place = len(groups)
			places[key(&e)] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], e)
	}
	return groups
}

// headline counts a digest's entries, as in "3 new entries, 1 updated".
func (d draft) headline() string {
	updated := 0
	for i := range d.Events {
		if d.Events[i].Type == model.ItemUpdated {
			updated++
		}
	}
	fresh := len(d.Events) - updated
	switch {
	case updated == 0:
		return english.Plural(fresh, "new entry", "")
	case fresh == 0:
		return english.Plural(updated, "updated entry", "")
	}
	return fmt.Sprintf("%s, %d updated", english.Plural(fresh, "new entry", ""), updated)
}

// A digestLine is a feed's name or an entry's title, not yet escaped.
type digestLine struct {
	text    string
	link    string // as webLink returns it
	heading bool
}

// digestLines lists a digest's entries under their feeds.
func (d draft) digestLines() []digestLine {
	var lines []digestLine
	for _, events := range groupBy(d.Events, func(e *model.Event) groupKey { return groupKey{feed: e.FeedID} }) {
		lines = append(lines, digestLine{text: chatFeed(&events[0]), heading: true})
		for i := range events {
			e := &events[i]
			title := d.digestTitle(e)
			if d.lineLength > 0 {
				title = text.Cut(title, d.lineLength)
			}
			lines = append(lines, digestLine{text: title, link: webLink(leadsTo(e.Entry))})
		}
	}
	return lines
}

// digestTitle adds what an update changed, or its line would only repeat the entry's.
func (d draft) digestTitle(e *model.Event) string {
	if d.webhook.Content == model.ContentNone {
		return chatTitle(e, e.Entry.Title)
	}
	return joinFilled(" — ", chatTitle(e, e.Entry.Title), text.Cut(text.Line(changeBesideTitle(e)), digestChangeLength))
}

// bullet starts an entry's line in the services that have no lists.
const bullet = "• "

// plainDigest is a digest for a service without markup. Texts and links pass
// through the two functions.
func (d draft) plainDigest(escape, link func(string) string) string {
	var lines []string
	for i, line := range d.digestLines() {
		switch {
		case !line.heading:
			lines = append(lines, bullet+escape(line.text), link(line.link))
		case i == 0:
			lines = append(lines, escape(line.text))
		default:
			lines = append(lines, "\n"+escape(line.text))
		}
	}
	return joinFilled("\n", lines...)
}

// markedDigest returns the lines of a digest in a service's markup. A link that
// would take its line past lineLimit is left out.
func (d draft) markedDigest(m *markup, lineLimit int) []string {
	var lines []string
	for _, line := range d.digestLines() {
		label := m.escape(line.text)
		if line.heading {
			lines = append(lines, m.bold+label+m.bold)
			continue
		}
		marked := bullet + label
		if line.link != "" {
			linked := bullet + m.anchor(line.link, line.text)
			if utf16Length(linked) <= lineLimit {
				marked = linked
			}
		}
		lines = append(lines, marked)
	}
	return lines
}

// joinUpTo joins lines into as few texts of at most limit characters as it can.
func joinUpTo(limit int, lines []string) []string {
	var texts []string
	room := 0
	for _, line := range lines {
		length := utf16Length(line)
		if length < room {
			texts[len(texts)-1] += "\n" + line
			room -= length + 1
		} else {
			texts = append(texts, line)
			room = limit - length
		}
	}
	return texts
}

func chatTitle(e *model.Event, title string) string {
	return text.Cut(titleMarks(e)+cmp.Or(text.Line(title), "Untitled"), chatTitleLength)
}

// titleMarks returns what stands before an event's title.
func titleMarks(e *model.Event) string {
	if isTestEntry(e) {
		return testMark + " " + chatPrefixes[e.Type]
	}
	return chatPrefixes[e.Type]
}

func chatFeed(e *model.Event) string {
	return text.Cut(cmp.Or(text.Line(e.Feed.Title), text.Line(e.Feed.Name), "Feed"), chatNameLength)
}

// MaxSize bounds the [Size] of a batch or digest, and so the memory that sending it takes.
const MaxSize = 4 << 20

// Size returns about how many bytes of the feeds' own text a message of events can hold.
func Size(events []model.Event) (size int) {
	for i := range events {
		e := &events[i].Entry
		size += len(e.Title) + len(e.Summary) + len(e.ContentHTML) + len(e.URL) + len(e.GUID)
		for _, category := range e.Categories {
			size += len(category)
		}
		for _, m := range e.Media {
			size += len(m.URL)
		}
	}
	return size
}
