package rules

import (
	"slices"

	"github.com/feedlatch/feedlatch/store/model"
)

// mostAlike is how many retired feeds may share a word of their URLs, if it is to point to them.
const mostAlike = 10

// retiredFeeds are the ids of those that have just left the file, by the words of
// their URLs. They all have the empty word.
type retiredFeeds map[string][]int64

func newRetiredFeeds(feeds []model.Feed) retiredFeeds {
	r := retiredFeeds{}
	for _, f := range feeds {
		for _, word := range urlWords(f) {
			r[word] = append(r[word], f.ID)
		}
	}
	return r
}

// replacedBy returns those that a new feed may be, under another name and URL: all
// of them if they are few, and otherwise those with which it shares a rare word.
// Only its first poll can tell, and that reads the memory of each.
func (r retiredFeeds) replacedBy(f model.Feed) (ids []int64) {
	if len(r) == 0 {
		return nil
	}
	for _, word := range urlWords(f) {
		if len(r[word]) <= mostAlike {
			ids = append(ids, r[word]...)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func urlWords(f model.Feed) []string {
	words := append(feedCandidate(f).words(), "")
	slices.Sort(words)
	return slices.Compact(words)
}
