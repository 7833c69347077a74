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

// replacedBy returns those that a new or restored feed may be, under another name and URL: all
// of them if they are few, and otherwise those with which it shares a rare word.
// Only its next poll can tell, and that reads the memory of each.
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

// heirs tells which feeds have replaced which.
type heirs struct {
	of     map[int64][]int64
	listed map[int64]bool // by the file
}

func newHeirs(stored, listed []model.Feed) heirs {
	h := heirs{of: map[int64][]int64{}, listed: map[int64]bool{}}
	for _, f := range stored {
		for _, id := range f.Replaces {
			h.of[id] = append(h.of[id], f.ID)
		}
	}
	for _, f := range listed {
		h.listed[f.ID] = true
	}
	return h
}

// ifAllRetired returns the feeds that have replaced one, however indirectly. If one of
// them is in the file, it returns none: the feed then returns beside it, and takes no place.
func (h heirs) ifAllRetired(id int64) []int64 {
	line := []int64{id}
	for i := 0; i < len(line); i++ {
		for _, heir := range h.of[line[i]] {
			if slices.Contains(line, heir) {
				continue
			}
			if h.listed[heir] {
				return nil
			}
			line = append(line, heir)
		}
	}
	return line[1:]
}

// returnedFor returns a restored feed as it takes the place of some others, if there are any.
func returnedFor(f model.Feed, others []int64) model.Feed {
	if len(others) == 0 {
		return f
	}
	ids := slices.Concat(f.Replaces, others)
	slices.Sort(ids)
	f.Replaces = slices.Compact(ids)
	f.Returns++
	return f
}
