package feed

import (
	"encoding/hex"
	"errors"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
)

// These bytes are in users' databases. If a test here fails, add a format and go
// on reading this one; do not change the bytes.
const (
	goldenMemory1 = "01241b6d16b9e780c8ceb40de08fceb40d0004000004fe2eadb2471278df037b0ce86f95710d27ee1774f6d257ee9da023063edbabb8b0" +
		"f127d8e08fceb40d5714353055bc78df037b0ce86f95710d27ee1774f6d257ee78ab22d924c4000000000000000082c8ceb40d0297ea6c" +
		"70a0140432723d65120432723d651213dca8c9d1b67d9364c94f8000000000000000"
	goldenMemory2 = "02241b6d16b9e780c8ceb40d0004000004fe2eadb2471278df037b0ce86f95710d27ee1774f6d257ee9da023063edbabb8b0f127d8e0" +
		"8fceb40d5714353055bc78df037b0ce86f95710d27ee1774f6d257ee78ab22d924c40000000000000000000000000000000082c8ceb4" +
		"0d0297ea6c70a0140432723d65120432723d651213dca8c9d1b67d9364c94f80000000000000000000000000000000"
	goldenMemory3 = "03241b6d16b9e780c8ceb40d000000000004000004fe2eadb2471278df037b0ce86f95710d27ee1774f6d257ee9da023063edbabb8b0f1" +
		"27d8e08fceb40d088778d79745875714353055bc78df037b0ce86f95710d27ee1774f6d257ee78ab22d924c400000000000000088778d7" +
		"9745870000028080808080808080400000aaee040082c8ceb40d0297ea6c70a0140432723d65120432723d651213dca8c9d1b67d9364c9" +
		"4f800000000000000000000000040000a601"
	goldenMemory = "04241b6d16b9e780c8ceb40d000000000004000004fe2eadb2471278df037b0ce86f95710d27ee1774f6d257ee9da023063edbabb8b0f1" +
		"27d8e08fceb40d088778d79745875714353055bc78df037b0ce86f95710d27ee1774f6d257ee78ab22d924c400000000000000088778d7" +
		"9745874000028080808080808080400000aaee040082c8ceb40d0297ea6c70a0140432723d65120432723d651213dca8c9d1b67d9364c9" +
		"4f800000000000000000400000040000a601"

	goldenFirst = `<item><guid>77</guid><link>https://www.example.org/77/?utm_source=a&amp;p=1#top</link><title>Tides &amp;amp; winds</title>` +
		`<description>&lt;p&gt;Now online.&lt;/p&gt;</description><pubDate>Fri, 15 Jan 2027 07:00:00 GMT</pubDate></item>` +
		`<item><guid>http://example.org/76</guid><title>Ferry</title></item>`
	goldenSecond = `<item><guid>77</guid><link>http://example.org/77?p=1#top</link><title>Tides</title></item>`
)

func TestMemoryFormat(t *testing.T) {
	m := &identity.Memory{}
	for i, items := range []string{goldenFirst, goldenSecond} {
		doc, err := readFeed([]byte(channel(items)), "", testBase, m)
		check(t, err)
		identity.Classify(m, doc.Entries, identity.Policy{Source: packed.HashOf(feedURL)}, epoch+int64(i))
	}
	equal(t, "packed", hex.EncodeToString(m.Pack()), goldenMemory)

	data, _ := hex.DecodeString(goldenMemory)
	read, err := identity.Unpack(data)
	check(t, err)
	equal(t, "unpacked", read, m)
	for cut := 1; cut < len(data); cut++ {
		if _, err := identity.Unpack(data[:cut]); !errors.Is(err, packed.ErrDamaged) {
			t.Fatalf("cut at %d: got %v", cut, err)
		}
	}
	if _, err := identity.Unpack([]byte{99}); !errors.Is(err, packed.ErrNewer) {
		t.Errorf("a newer format: got %v", err)
	}
}

func TestAMemoryOfFormat3IsReadWhole(t *testing.T) {
	stored, _ := hex.DecodeString(goldenMemory3)
	m, err := identity.Unpack(stored)
	check(t, err)
	equal(t, "packed again", hex.EncodeToString(m.Pack()), goldenMemory)
}

func TestAMemoryOfFormat2GoesOnMatching(t *testing.T) {
	stored, _ := hex.DecodeString(goldenMemory2)
	changes, stored := changesIn(t, stored, channel(goldenSecond), "", testBase, epoch+60)
	equal(t, "changes", changes, nil)
	changes, _ = changesIn(t, stored, channel(strings.Replace(goldenFirst, "Tides", "Ebb", 1)), "", testBase, epoch+120)
	equal(t, "changes after an edit", changes, []string{"updated Ebb & winds"})
}

func TestLinkKeyIsStable(t *testing.T) {
	for _, link := range []string{"https://example.org/a?p=1", "HTTP://WWW.Example.org:80/%61/?fbclid=x&p=1&mc_cid=y"} {
		equal(t, link, readOne(t, rssItem("<link>"+link+"</link>")).LinkKey, 15387255223184844257)
	}
}

func FuzzUnpack(f *testing.F) {
	for _, golden := range []string{goldenMemory1, goldenMemory2, goldenMemory3, goldenMemory} {
		data, _ := hex.DecodeString(golden)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := readFeed([]byte(channel(goldenSecond)), "", testBase, nil)
		check(t, err)
		m, _ := identity.Unpack(data)
		identity.Classify(m, doc.Entries, identity.Policy{}, epoch)
		again, err := identity.Unpack(m.Pack())
		check(t, err)
		equal(t, "unpacked", again, m)
	})
}
