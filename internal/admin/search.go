package admin

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/store/model"
)

// An entrySearch is what a person has at hand of a post: its link, or part of
// its title, link or guid. An empty one matches every entry.
type entrySearch struct {
	text   string
	words  string
	link   weburl.Address
	isLink bool
}

func newEntrySearch(search string) entrySearch {
	link, isLink := weburl.Parse(search)
	return entrySearch{text: fold(search), words: wordsOf(search), link: link, isLink: isLink}
}

// filter returns the verdicts that match. If some have the very link that is
// sought, it leaves out those that merely contain it, as /post-2 does /post.
func (s entrySearch) filter(verdicts []model.Verdict) (found []model.Verdict, byLink bool) {
	byLink = slices.ContainsFunc(verdicts, s.hasLink)
	for _, v := range verdicts {
		if byLink && s.hasLink(v) || !byLink && s.hasText(v) {
			found = append(found, v)
		}
	}
	return found, byLink
}

func (s entrySearch) hasLink(v model.Verdict) bool {
	return s.isLink && slices.ContainsFunc([]string{v.URL, v.GUID}, func(text string) bool {
		link, ok := weburl.Parse(text)
		return ok && link.SamePage(s.link)
	})
}

func (s entrySearch) hasText(v model.Verdict) bool {
	if s.words != "" && strings.Contains(wordsOf(v.Title), s.words) {
		return true
	}
	return strings.Contains(fold(v.Title)+"\n"+fold(v.URL)+"\n"+fold(v.GUID), s.text)
}

// wordsOf drops what differs between a title as it is typed and as it is
// published: case, accents, spacing, and the kind of quotes and dashes. It
// keeps + and #, which tell C++ from C#.
func wordsOf(title string) string {
	plain := strings.Map(func(r rune) rune {
		switch {
		case '\u0300' <= r && r <= '\u036f': // combining accents
			return -1
		case unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark), r == '+', r == '#':
			return unicode.ToLower(r)
		}
		return ' '
	}, norm.NFKD.String(title))
	return strings.Join(strings.Fields(plain), " ")
}
