package dedupe

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/store/model"
)

const (
	// A title tells one story from another only with this many words, not counting numbers.
	headlineWords = 4

	// titleMemory is for how long, at least, a feed's titles are known, so that
	// one which it uses every week or month is seen to recur.
	titleMemory = 62 * 24 * time.Hour
)

// headline returns an entry's title without its case and punctuation, or "" if it is too short to count.
func headline(e *model.Event) string {
	words := strings.FieldsFunc(strings.ToLower(e.Entry.Title), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
	})
	count := 0
	for _, word := range words {
		count += wordsIn(word)
	}
	if count < headlineWords {
		return ""
	}
	return strings.Join(words, " ")
}

// wordsIn counts three characters as a word in the scripts that have no spaces.
func wordsIn(word string) int {
	unspaced := 0
	for _, r := range word {
		if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
			unspaced++
		}
	}
	switch {
	case unspaced > 0:
		return unspaced / 3
	case strings.ContainsFunc(word, unicode.IsNumber):
		return 0
	}
	return 1
}

// storyOf is the key of a title that any feed has announced.
func storyOf(webhookID int64, title string) Link {
	return Link{webhookID, xxhash.Sum64String("story " + title)}
}

// titleInFeed is the key of a title that one feed has used.
func titleInFeed(webhookID, feedID int64, title string) Link {
	return Link{webhookID, xxhash.Sum64String("used " + strconv.FormatInt(feedID, 16) + " " + title)}
}

// recurs reports whether e's feed has had another entry with the title.
func recurs(webhookID int64, e *model.Event, title string, announced func(Link) Announcement) bool {
	used := announced(titleInFeed(webhookID, e.FeedID, title))
	return used.Event != e.Number && e.CreatedAt.Before(used.Until)
}

// sameStory returns the event of another feed that announced the title of the new entry e, or zero.
func sameStory(webhookID int64, e *model.Event, announced func(Link) Announcement) int64 {
	title := headline(e)
	if title == "" {
		return 0
	}
	last := announced(storyOf(webhookID, title))
	if recurs(webhookID, e, title, announced) || last.Shared || !last.Covers(e) {
		return 0
	}
	return last.Event
}

// noteTitle notes the title of a new entry, which is announced as a unless it is held back.
func (l Ledger) noteTitle(webhookID int64, e *model.Event, a Announcement, heldBack bool) {
	title := headline(e)
	if title == "" {
		return
	}
	if !heldBack {
		a.Shared = recurs(webhookID, e, title, l.get)
		l.Noted[storyOf(webhookID, title)] = a
	}
	until := e.CreatedAt.Add(max(titleMemory, a.Until.Sub(e.CreatedAt)))
	l.Noted[titleInFeed(webhookID, e.FeedID, title)] = Announcement{Event: e.Number, Until: until}
}
