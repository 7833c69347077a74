package poller

import (
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/feed"
	"github.com/feedlatch/feedlatch/store/model"
)

// These bytes are in users' databases. If a test here fails, add a format and go
// on reading this one; do not change the bytes.
const (
	goldenNote = "01241b6d16b9e7c321b5c4e28fa3d736758552010000000000020000000000060480bab7030c572f22ff002212796573746572646179"
)

func TestNoteFormat(t *testing.T) {
	n := note{
		source:     packed.HashOf(feedURL),
		access:     accessHash(&model.Feed{URL: feedURL, Username: "ann", Headers: map[string]string{"B": "2", "A": "1"}}),
		validators: validators{packed.HashOf("https://example.org/"), "W/\"\xff\x00\"", "yesterday"},
		body:       1, refresh: true, moveTarget: 2, moves: 2, oldHold: time.Hour, alerted: true,
	}
	equal(t, "packed", hex.EncodeToString(n.pack()), goldenNote)
	data, _ := hex.DecodeString(goldenNote)
	equal(t, "unpacked", unpackNote(data), n)
	equal(t, "cut off", unpackNote(data[:len(data)-1]), note{})

	n.returned = lastReturn{count: 2, readAt: 3}
	equal(t, "after a return", unpackNote(n.pack()), n)
}

func TestEntriesThatAnEarlierReaderKeyedStayKnown(t *testing.T) {
	s := newStage(t, rssOf("a"))
	s.header.Set("ETag", `"1"`)
	s.expect(s.id, Changed)

	// Store what a reader would have left that made other keys of the same bytes.
	f := s.info(s.id)
	from, err := url.Parse(f.URL)
	check(t, err)
	outline, err := feed.Source{}.Outline(source.Reply{Body: []byte(s.body), URL: from})
	check(t, err)
	misread, _ := identity.NewEntry(identity.Fields{Title: "read otherwise"}, outline.Raws[0])
	memory := &identity.Memory{}
	identity.Classify(memory, []identity.Entry{misread}, identity.Policy{Source: packed.HashOf(f.URL)}, time.Now().Unix())
	earlier := unpackNote(f.Status.Fetch)
	earlier.reader = source.Version - 1
	f.Status.Fetch = earlier.pack()
	check(t, s.store.RecordPoll(model.Poll{FeedID: s.id, FromRevision: f.Status.Revision, Status: f.Status, Entries: memory.Pack()}))
	s.restart()

	var sent []string
	s.before = func(req *http.Request) { sent = append(sent, req.Header.Get("If-None-Match")) }
	s.body = rssOf() // a passing fault of the publisher
	s.header.Set("ETag", `"empty"`)
	s.pollOne(s.id)
	s.body = rssOf("a")
	s.header.Set("ETag", `"1"`)
	s.pollOne(s.id)
	s.pollOne(s.id)
	equal(t, "validators sent", sent, []string{"", `"empty"`, `"1"`})

	s.header.Set("ETag", `"2"`)
	s.body = strings.ReplaceAll(rssOf("b", "a"), "<item>", "<item>\n")
	s.expect(s.id, Changed)
	equal(t, "announced", s.announced(), []string{"b"})
}

func TestAccessHashIsStable(t *testing.T) {
	f := model.Feed{
		URL: feedURL, Password: "p", AllowPrivate: true,
		TLS:    &model.TLS{CAFile: "ca", CertFile: "cert", KeyFile: "key", Legacy: true},
		Select: model.Selectors{Item: "li", Title: "h2", Link: "a", Date: "time", Text: "p"},
	}
	equal(t, "hash", accessHash(&f), 0xa92f930d140c)
}

func FuzzUnpack(f *testing.F) {
	for _, golden := range []string{goldenNote} {
		data, _ := hex.DecodeString(golden)
		f.Add(data)
	}
	f.Fuzz(func(_ *testing.T, data []byte) {
		unpackNote(data)
	})
}

const feedURL = "https://ann:hunter2@example.org/news/feed.xml?token=hunter2"
