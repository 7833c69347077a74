package poller

import (
	"encoding/hex"
	"errors"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

// These bytes are in users' databases. If a test here fails, add a format and go
// on reading this one; do not change the bytes.
const (
	goldenMemory = "01241b6d16b9e780c8ceb40de08fceb40d0004000004fe2eadb2471278df037b0ce86f95710d27ee1774f6d257ee9da023063edbabb8b0" +
		"f127d8e08fceb40d5714353055bc78df037b0ce86f95710d27ee1774f6d257ee78ab22d924c4000000000000000082c8ceb40d0297ea6c" +
		"70a0140432723d65120432723d651213dca8c9d1b67d9364c94f8000000000000000"
	goldenNote = "01241b6d16b9e7c321b5c4e28fa3d736758552010000000000020000000000060480bab7030c572f22ff002212796573746572646179"

	goldenFirst = `<item><guid>77</guid><link>https://www.example.org/77/?utm_source=a&amp;p=1#top</link><title>Tides &amp;amp; winds</title>` +
		`<description>&lt;p&gt;Now online.&lt;/p&gt;</description><pubDate>Fri, 15 Jan 2027 07:00:00 GMT</pubDate></item>` +
		`<item><guid>http://example.org/76</guid><title>Ferry</title></item>`
	goldenSecond = `<item><guid>77</guid><link>http://example.org/77?p=1#top</link><title>Tides</title></item>`
)

func TestMemoryFormat(t *testing.T) {
	m := &memory{}
	for i, items := range []string{goldenFirst, goldenSecond} {
		doc, err := parse([]byte(channel(items)), "", testBase, m)
		check(t, err)
		classify(m, doc.entries, policy{source: hashOf(feedURL)}, epoch+int64(i))
	}
	equal(t, "packed", hex.EncodeToString(m.pack()), goldenMemory)

	data, _ := hex.DecodeString(goldenMemory)
	read, err := unpackMemory(data)
	check(t, err)
	equal(t, "unpacked", read, m)
	for cut := 1; cut < len(data); cut++ {
		if _, err := unpackMemory(data[:cut]); !errors.Is(err, errDamaged) {
			t.Fatalf("cut at %d: got %v", cut, err)
		}
	}
	if _, err := unpackMemory([]byte{memoryFormat + 1}); !errors.Is(err, errNewer) {
		t.Errorf("a newer format: got %v", err)
	}
}

func TestNoteFormat(t *testing.T) {
	n := note{
		source:     hashOf(feedURL),
		access:     accessHash(&store.Feed{URL: feedURL, Username: "ann", Headers: map[string]string{"B": "2", "A": "1"}}),
		validators: validators{hashOf("https://example.org/"), "W/\"\xff\x00\"", "yesterday"},
		body:       1, refresh: true, moving: 2, moves: 2, hold: time.Hour, alerted: true,
	}
	equal(t, "packed", hex.EncodeToString(n.pack()), goldenNote)
	data, _ := hex.DecodeString(goldenNote)
	equal(t, "unpacked", unpackNote(data), n)
	equal(t, "cut off", unpackNote(data[:len(data)-1]), note{})
}

func TestLinkKeyIsStable(t *testing.T) {
	for _, link := range []string{"https://example.org/a?p=1", "HTTP://WWW.Example.org:80/%61/?fbclid=x&p=1&mc_cid=y"} {
		equal(t, link, readOne(t, rssItem("<link>"+link+"</link>")).LinkKey, 15387255223184844257)
	}
}

func FuzzUnpack(f *testing.F) {
	for _, golden := range []string{goldenMemory, goldenNote} {
		data, _ := hex.DecodeString(golden)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		unpackNote(data)
		m, _ := unpackMemory(data)
		classify(m, listing("77||Tides||0"), policy{}, epoch)
		again, err := unpackMemory(m.pack())
		check(t, err)
		equal(t, "unpacked", again, m)
	})
}
