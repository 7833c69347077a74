// Package source turns a reply into entries. It declares [Source], which each kind
// of document implements in a package below this one, and has what the kinds share:
// links, charsets, sanitising, pictures, and skipping the entries that are known.
//
// Neither it nor a source uses the network or the store.
package source

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/store/model"
)

// Version stands for how documents are read. Raise it with any change that can give
// the same bytes other keys or another sketch. Each feed is then read in
// full once, and its known entries get their new keys without being announced.
const Version = 3

// A Source is one kind of document that lists entries. Its methods are safe for
// concurrent use.
type Source interface {
	// Matches reports whether r is of this kind, by its selectors or by the start of
	// its body. When settings are checked, r has only the selectors.
	Matches(r Reply) bool

	// CheckSelector says what is wrong with the selector of a part, such as "title", and what to write instead.
	CheckSelector(part, selector string) error

	// Slow reports whether one document can take seconds. Those are read apart from
	// the others, so that they delay none.
	Slow() bool

	// Memory returns about how many bytes it takes to read a body, besides the body itself.
	Memory(body []byte) int64

	// Outline finds the entries of r. The outline may point into r.Body, but never changes it.
	Outline(r Reply) (*Outline, error)
}

// A Suggester is a source that can say how to follow a document which has no selectors yet.
type Suggester interface {
	Source

	// Suggest returns the best first, and none for a document of another kind.
	Suggest(r Reply) []Suggestion
}

// A Reply is a fetched document, with the settings that say how to read it.
type Reply struct {
	Body        []byte
	ContentType string
	URL         *url.URL // that answered; it may hold secrets
	Link        []string // its Link headers
	Select      model.Selectors
}

// An Outline is a document whose entries are found, but not yet read.
type Outline struct {
	Format  string // as a preview shows it, such as "rss" or "html"
	Title   string
	SiteURL string
	Hints   Hints

	// Raws has a hash for each item, in the publisher's order: of its bytes, and of whatever around
	// it changes its meaning. They are stored, and an item whose hash is known is not read.
	Raws []packed.Hash

	// Shapes has a hash for each item, equal for those that are presented alike. It may be nil.
	Shapes []packed.Hash

	// Read reads one item. It may be called more than once for each, but not concurrently.
	Read func(item int) *Post

	// Format1 returns what a memory of format 1 has of an item. It is nil for a kind
	// of document that has no such memories.
	Format1 func(item int) identity.Format1
}

// OutlineOf returns the outline of entries that selectors have read already.
func OutlineOf(posts []Post) *Outline {
	o := &Outline{Read: func(i int) *Post { return new(posts[i]) }}
	for i, p := range posts {
		posts[i].selected = true
		written := strings.Join([]string{p.Link, p.Title, p.Published.String(), p.Content}, "\x00") + p.GUID
		o.Raws = append(o.Raws, packed.HashOf(written))
	}
	return o
}

// Hints are what a document says of how to follow it.
type Hints struct {
	TTL       time.Duration // RSS's <ttl>, or zero
	Written   time.Time     // when the document says that it was made, or zero
	Hub, Self string        // its first WebSub hub and its own URL, absolute or empty
	Next      string        // the page with the entries before these, absolute or empty
}

// A Suggestion is a way to follow a document that is no feed, with what it would find.
type Suggestion struct {
	Select model.Selectors
	Count  int
	Titles []string // of the first entries
}

// The limits on what is suggested for one document.
const (
	MaxSuggestions     = 5
	MaxSuggestedTitles = 3
)

// A BlankError is for a document in which the selectors find no entries. That may be a
// redesign, so the poll fails, or a list that has none yet.
type BlankError struct {
	Format, Title string // as an [Outline] would have them
	Message       string
}

func (e *BlankError) Error() string { return e.Message }

// Malformed returns the error for a document that a parser refuses.
func Malformed(cause error) error {
	return fmt.Errorf("the document is malformed (%s)"+AskPublisher, text.Clip(cause.Error(), 200))
}
