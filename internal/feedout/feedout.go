// Package feedout writes stored entries as Atom or as JSON Feed. The same
// feed always gives the same bytes, so a hash of them serves as its ETag.
package feedout

import (
	"cmp"
	"net/url"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// A Feed is entries of any of a user's feeds, newest first.
type Feed struct {
	ID, Title  string
	Self, Next string // the addresses of this page and the next; empty for none
	Entries    []Entry
}

// An Entry is the last version of a post.
type Entry struct {
	ID      string // the same for all its versions
	Updated time.Time
	model.Entry

	// Source gives its title and site. The address of the feed is never written, since it may hold a secret.
	Source model.Source
}

func (e Entry) sourceTitle() string { return cmp.Or(e.Source.Title, e.Source.Name) }

// author falls back on the source, so that a reader of a merged feed sees where each post is from.
func (e Entry) author() string { return cmp.Or(e.Author, e.sourceTitle()) }

// webLink returns an address that is safe to publish and to click, or "".
func webLink(address string) string {
	u, err := url.Parse(address)
	switch {
	case err != nil, u.Scheme != "http" && u.Scheme != "https":
		return ""
	case u.User != nil:
		u.User = nil
		return u.String()
	}
	return address
}

// stamp writes a time, or nothing for the zero one.
func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
