package poller

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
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
