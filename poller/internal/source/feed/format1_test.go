package feed

import (
	"encoding/hex"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/store/model"
)

// testdata/format1/memories.json has what feedlatch stored, in format 1, after
// one poll of each document beside it. Today each of their entries is read
// otherwise. Never change these files.
func TestFormat1MemoriesStillMatch(t *testing.T) {
	var polls []struct {
		File, URL, ContentType, Memory string
		PolledAt                       int64
	}
	data, err := os.ReadFile("testdata/format1/memories.json")
	check(t, err)
	check(t, json.Unmarshal(data, &polls))
	equal(t, "documents", len(polls), 4)

	for _, p := range polls {
		t.Run(p.File, func(t *testing.T) {
			body, err := os.ReadFile(filepath.Join("testdata/format1", p.File))
			check(t, err)
			stored, err := hex.DecodeString(p.Memory)
			check(t, err)
			from, err := url.Parse(p.URL)
			check(t, err)
			poll := func(body string) []string {
				var changes []string
				changes, stored = changesIn(t, stored, body, p.ContentType, from, p.PolledAt+60)
				return changes
			}

			// The entries first leave, so their keys must outlive the upgrade.
			original := stored
			equal(t, "another document", poll(rssOf("other")), []string{"new other"})
			equal(t, "on their return", poll(string(body)), nil)

			stored = original
			withNew := strings.NewReplacer(
				"<!-- NEW -->\n</feed>", "<entry><title>fresh</title></entry></feed>",
				"<!-- NEW -->", "<item><title>fresh</title></item>",
				"\n]}", `, {"title": "fresh"}]}`,
			).Replace(string(body))
			equal(t, "at the upgrade", poll(withNew), []string{"new fresh"})
			respaced := strings.NewReplacer("<item>", "<item> ", "<entry>", "<entry> ", `{"`, `{ "`).Replace(withNew)
			equal(t, "once the bytes change", poll(respaced), nil)
		})
	}
}

func TestEditAtTheUpgradeIsAnUpdate(t *testing.T) {
	stored, _ := hex.DecodeString(goldenMemory1)
	changes, _ := changesIn(t, stored, channel(strings.Replace(goldenSecond, "Tides", "Ebb", 1)), "", testBase, epoch+60)
	equal(t, "changes", changes, []string{"updated Ebb"})
}

// changesIn polls one document, and returns the verdicts other than "unchanged" and the new memory.
func changesIn(t *testing.T, stored []byte, body, contentType string, from *url.URL, now int64) (changes []string, next []byte) {
	t.Helper()
	m, err := identity.Unpack(stored)
	check(t, err)
	doc, err := readFeed([]byte(body), contentType, from, m)
	check(t, err)
	for _, v := range identity.Classify(m, doc.Entries, identity.Policy{Source: packed.HashOf(from.String())}, now).Verdicts {
		if v.Kind != model.VerdictUnchanged {
			changes = append(changes, string(v.Kind)+" "+doc.Entry(v.Index).Title)
		}
	}
	return changes, m.Pack()
}
