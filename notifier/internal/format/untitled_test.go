package format

import (
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestAnUntitledPostSaysItsWordsOnce(t *testing.T) {
	long := formattest.EventWith(`<p>Walked to the <a href="https://example.org/map">harbour</a>, and saw seals.</p>`)
	long.Entry.Title, long.Entry.Summary = "Walked to the harbour, and…", "Walked to the harbour, and saw seals."
	short, titled := long, long
	short.Entry.Title = long.Entry.Summary
	titled.Entry.Title = "Walked"
	forEachPeoplesFormat(t, func(t *testing.T, name string) {
		for _, content := range []string{"", model.ContentFull} {
			if name == "mail" && content == model.ContentFull {
				continue // Its heading is its subject.
			}
			count := func(e model.Event, word string) int {
				r, _ := shownBy(t, carrying(content, name), e)
				return strings.Count(string(r.Body), word)
			}
			// Some services are sent each part twice, so the measure is an entry with other words.
			other := long
			other.Entry.Title = "Other"
			for _, e := range []model.Event{long, short} {
				if got := count(e, "Walked"); got == 0 || got > max(count(other, "Walked"), count(other, "Other")) || count(e, "seals") == 0 {
					t.Errorf("content %q has the first word of %q %d times", content, e.Entry.Title, got)
				}
			}
			if count(titled, "Walked") != count(other, "Walked")+count(other, "Other") {
				t.Errorf("content %q drops a real title", content)
			}
		}
	})
}
