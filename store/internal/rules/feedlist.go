package rules

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/store/model"
)

// A FeedState is what listings filter and count a feed by.
type FeedState int

// The states of a feed. Where several apply, the last of them holds.
const (
	FeedWorking FeedState = iota
	FeedFailing
	FeedPaused
	FeedRetired
)

// StateOfFeed returns the state of a feed.
func StateOfFeed(f model.Feed, status model.FeedStatus) FeedState {
	switch {
	case !f.RetiredAt.IsZero():
		return FeedRetired
	case f.Paused:
		return FeedPaused
	case f.Disabled != "" || status.Error != "" || f.ExpectEvery > 0 && !status.SilentSince.IsZero():
		return FeedFailing
	}
	return FeedWorking
}

// FeedsInTotal returns what a feed adds to the total: 0 if it is retired or the zero Feed, else 1.
func FeedsInTotal(f model.Feed) int64 {
	if f.ID == 0 || !f.RetiredAt.IsZero() {
		return 0
	}
	return 1
}

// SearchText returns the text in which a feed is searched for. The URL's
// secrets are masked, so that a search cannot confirm a guess at one.
func SearchText(f model.Feed, status model.FeedStatus) string {
	// Only the tags are between tabs, so that they can be told from the rest.
	words := strings.ReplaceAll(f.Name+"\n"+redact.URL(f.URL)+"\n"+status.Title, "\t", " ")
	return strings.ToLower(words + "\t" + strings.Join(f.Tags, "\t") + "\t")
}

// SearchTerm returns what the [SearchText] of each feed of a query contains.
func SearchTerm(q model.FeedQuery) string { return strings.ToLower(q.Search) }

// HasTag reports whether a list has a tag, compared by [text.Fold]. The list is
// what follows the first tab of a feed's [SearchText].
func HasTag(list, tag string) bool {
	isTab := func(r rune) bool { return r == '\t' }
	return text.ContainsFolded(strings.FieldsFunc(list, isTab), tag)
}

// CountTags returns how many feeds have each tag, folded by [text.Fold]. lists
// counts the feeds by what follows the first tab of their [SearchText].
func CountTags(lists map[string]int) map[string]int {
	counts := map[string]int{}
	for list, feeds := range lists {
		tags := map[string]bool{}
		for tag := range strings.SplitSeq(list, "\t") {
			tags[text.Fold(tag)] = true
		}
		for tag := range tags {
			counts[tag] += feeds
		}
	}
	delete(counts, "")
	return counts
}

// FeedCursor returns the cursor of the page that begins with a feed.
func FeedCursor(foldedName string, id int64) string {
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64([]byte(foldedName+"\x00"), uint64(id)))
}

// ParseFeedCursor reads what [FeedCursor] wrote. The empty cursor is that of the first page.
func ParseFeedCursor(cursor string) (foldedName string, id int64, err error) {
	if cursor == "" {
		return "", 0, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(cursor)
	idStart := max(len(data)-8, 0)
	foldedName, isWhole := strings.CutSuffix(string(data[:idStart]), "\x00")
	if err != nil || !isWhole {
		return "", 0, fmt.Errorf("cursor %q: %w", cursor, model.ErrNotFound)
	}
	return foldedName, int64(binary.BigEndian.Uint64(data[idStart:])), nil
}
