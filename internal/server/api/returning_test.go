package api

import (
	"testing"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// A listedBoard is a board that the file lists under any names, each with a URL of its own.
type listedBoard struct {
	*board
	url string
}

func newListedBoard(t *testing.T) listedBoard {
	b := newBoard(t, "")
	return listedBoard{b, get[wire.Feed](b.local, "/v1/feeds/board").URL}
}

// pollAs has the file list just these feeds, polls them in turn, and sends what follows.
func (b listedBoard) pollAs(names ...string) {
	var feeds []model.Feed
	for i, name := range names {
		feeds = append(feeds, model.Feed{ID: int64(i + 1), Name: name, URL: b.url + "?" + name, AllowPrivate: true})
	}
	must(b.Store.ApplyFile(feeds, nil))
	for _, name := range names {
		ask[wire.PollResult](b.local, "POST /v1/feeds/"+name+"/poll", "")
		b.drain()
	}
}

func TestAFeedBesideTheOneThatReplacedItMakesNoUpdateOfAFirstMatch(t *testing.T) {
	b := newListedBoard(t)
	b.addWebhook(b.local, "in", withUpdates+`,"include":["openssl"],"dedupe":"7d"`)
	b.pollAs("first")
	b.set("a", "Awaiting analysis", "The text.")
	b.pollAs("first")
	b.pollAs("second")
	b.set("a", "A hole in OpenSSL", "The text.")
	b.pollAs("first", "second")
	b.expect("in", "created: A hole in OpenSSL")
}
