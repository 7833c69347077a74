package feed

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mmcdole/gofeed"

	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/store/model"
)

// window returns a feed of about 22 KB, with the 20 entries that end at newest.
func window(newest int) []byte {
	var items strings.Builder
	for n := newest; n > newest-20; n-- {
		fmt.Fprintf(&items, `<item><title>Post %[1]d</title><link>https://example.org/%[1]d</link><guid>post-%[1]d</guid>`+
			`<pubDate>%[2]s</pubDate><description><![CDATA[%[3]s %[1]d]]></description></item>`,
			n, time.Unix(epoch+int64(n), 0).UTC().Format(time.RFC1123Z),
			strings.Repeat(`<p>The harbour is open at high tide, and <a href="/tides">the tables</a> say when.</p>`, 11))
	}
	return []byte(channel(items.String()))
}

// BenchmarkGofeed is what the same document would cost if gofeed saw all its entries.
func BenchmarkGofeed(b *testing.B) {
	data := window(20)
	for b.Loop() {
		_, err := gofeed.NewParser().Parse(bytes.NewReader(data))
		check(b, err)
	}
}

// BenchmarkChangedPoll is all between the body and the commit, for one new entry of 20.
func BenchmarkChangedPoll(b *testing.B) {
	for _, remembered := range []int{0, 20, 5000} {
		b.Run(fmt.Sprint("remembered=", remembered), func(b *testing.B) {
			poll := func(stored, data []byte) []byte {
				m, err := identity.Unpack(stored)
				check(b, err)
				doc, err := readFeed(data, "", testBase, m)
				check(b, err)
				for _, v := range identity.Classify(m, doc.Entries, identity.Policy{}, epoch).Verdicts {
					if v.Kind == model.VerdictNew {
						doc.Entry(v.Index)
					}
				}
				return m.Pack()
			}
			var stored []byte
			for n := 20; n <= remembered; n += 20 {
				stored = poll(stored, window(n))
			}
			for data := window(remembered + 1); b.Loop(); {
				poll(stored, data)
			}
		})
	}
}
