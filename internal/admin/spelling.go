package admin

import (
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/store/model"
)

// otherSpelling looks for another of its owner's feeds that has f's address. It
// is only a hint: a site may serve two feeds so, and of a user with very many
// feeds only some are read.
func (a *Admin) otherSpelling(f model.Feed) (model.Feed, bool) {
	address, _ := weburl.Parse(f.URL)
	feeds, _, _ := a.feedsToSearch(Caller{UserID: f.UserID}, address)
	key := weburl.Key(f.URL)
	for _, other := range feeds {
		if other.ID != f.ID && other.RetiredAt.IsZero() && weburl.Key(other.URL) == key {
			return other.Feed, true
		}
	}
	return model.Feed{}, false
}
