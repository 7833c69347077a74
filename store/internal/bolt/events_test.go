package bolt

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestEventRecordKeepsItsTexts(t *testing.T) {
	for _, entry := range []model.Entry{
		{Title: "no text"},
		{Title: "two\nlines", Summary: "only\na summary"},
		{ContentHTML: "\n<p>only \"content\"</p>\n"},
		{Summary: "søme\x00", ContentHTML: "{}\n", Categories: []string{"a"}},
	} {
		want := model.Event{Number: 7, Type: model.ItemCreated, UserID: 2, Entry: entry}
		data := ok(record.EncodeEvent(want))
		if diff := cmp.Diff(want, ok(record.DecodeEvent(data))); diff != "" {
			t.Error(diff)
		}
		if head := ok(record.DecodeHead(data)); head.UserID != 2 {
			t.Errorf("the head is %+v", head)
		}
	}
}

func TestEventRecordThatIsCutShortIsDamage(t *testing.T) {
	data := ok(record.EncodeEvent(model.Event{Entry: model.Entry{Summary: "summary", ContentHTML: "content"}}))
	for _, lost := range []int{1, 10, 20, 40} {
		_, err := new(txn).decodeEvent(data[:len(data)-lost])
		if !isDamage(err) {
			t.Errorf("%d lost bytes: %v", lost, err)
		}
	}
}
