package store

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEventRecordKeepsItsTexts(t *testing.T) {
	for _, entry := range []Entry{
		{Title: "no text"},
		{Title: "two\nlines", Summary: "only\na summary"},
		{ContentHTML: "\n<p>only \"content\"</p>\n"},
		{Summary: "søme\x00", ContentHTML: "{}\n", Categories: []string{"a"}},
	} {
		want := Event{Number: 7, Type: ItemCreated, UserID: 2, Entry: entry}
		record := encodeEvent(want)
		if diff := cmp.Diff(want, decodeEvent(record)); diff != "" {
			t.Error(diff)
		}
		if head := decodeHead(record); head.UserID != 2 {
			t.Errorf("the head is %+v", head)
		}
	}
}

func TestEventRecordThatIsCutShortIsDamage(t *testing.T) {
	record := encodeEvent(Event{Entry: Entry{Summary: "summary", ContentHTML: "content"}})
	for _, lost := range []int{1, 10, 20, 40} {
		if survive("file", func() error { decodeEvent(record[:len(record)-lost]); return nil }) == nil {
			t.Errorf("%d lost bytes went unnoticed", lost)
		}
	}
}
