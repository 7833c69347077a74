package admin

import (
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/store/model"
)

// An entrySearch is what a person has at hand of a post: its link, or part of
// its title, link or guid. An empty one matches every entry.
type entrySearch struct {
	text   string
	words  []string
	link   weburl.Address
	isLink bool
}

func newEntrySearch(search string) entrySearch {
	link, isLink := weburl.Parse(search)
	return entrySearch{text: fold(search), words: text.TypedWords(search), link: link, isLink: isLink}
}

// A fit is how well an entry answers a search. A greater one is better.
type fit int

const (
	noFit   fit = iota
	inPart      // its title, link or guid contains the text
	byLink      // it has the very link
	byTitle     // it has the very title
)

func (s entrySearch) fitOf(v model.Verdict) fit {
	if s.text == "" {
		return inPart
	}
	title, words := fold(v.Title), text.TypedWords(v.Title)
	switch {
	case title == s.text, s.inWords(words, func(title, sought string) bool { return title == sought }):
		return byTitle
	case s.isLinkTo(v.URL), s.isLinkTo(v.GUID):
		return byLink
	case s.inWords(words, strings.Contains), strings.Contains(title+"\n"+fold(v.URL)+"\n"+fold(v.GUID), s.text):
		return inPart
	}
	return noFit
}

// inWords reports whether any spelling of a title matches any of the search.
func (s entrySearch) inWords(spellings []string, matches func(title, sought string) bool) bool {
	return slices.ContainsFunc(spellings, func(title string) bool {
		return slices.ContainsFunc(s.words, func(sought string) bool { return matches(title, sought) })
	})
}

func (s entrySearch) isLinkTo(address string) bool {
	if !s.isLink {
		return false
	}
	link, ok := weburl.Parse(address)
	return ok && link.SamePage(s.link)
}

// isOnHost reports whether an address is on the link's host, or on one below it.
func (s entrySearch) isOnHost(address string) bool {
	if !s.isLink {
		return false
	}
	link, ok := weburl.Parse(address)
	return ok && strings.HasSuffix("."+link.Host, "."+s.link.Host)
}

// isSiteOf reports whether a feed, or the site that it names, is on the link's host.
func (s entrySearch) isSiteOf(f model.FeedInfo) bool {
	return s.isOnHost(f.URL) || s.isOnHost(f.Status.MovedTo) || s.isOnHost(f.Status.SiteURL)
}
