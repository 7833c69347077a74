package record

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/store/model"
)

// filled returns a value whose fields, at any depth, all differ from zero and
// from each other. So a field that a record lacks, or swaps, shows.
func filled[T any]() (v T) {
	var count int64
	var fill func(reflect.Value)
	fill = func(field reflect.Value) {
		count++
		switch {
		case field.Type() == reflect.TypeFor[time.Time]():
			field.Set(reflect.ValueOf(time.Unix(1_800_000_000+count, count).UTC()))
		case field.CanInt():
			field.SetInt(count)
		case field.CanUint():
			field.SetUint(uint64(count))
		case field.Kind() == reflect.Bool:
			field.SetBool(true)
		case field.Kind() == reflect.String:
			field.SetString(fmt.Sprint("<é\n", count))
		case field.Kind() == reflect.Slice:
			field.Set(reflect.MakeSlice(field.Type(), 2, 2))
			fill(field.Index(0))
			fill(field.Index(1))
		default:
			for _, inner := range field.Fields() {
				fill(inner)
			}
		}
	}
	fill(reflect.ValueOf(&v).Elem())
	return v
}

func roundTrip[T any](t *testing.T, want T, encode func(T) ([]byte, error), decode func([]byte) (T, error)) {
	t.Helper()
	data, err := encode(want)
	if err != nil {
		t.Fatal(err)
	}
	got, err := decode(data)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%T: %v (-want +got):\n%s", want, err, diff)
	}
	for size := 1; size < len(data); size++ {
		if _, err := decode(data[:size]); err == nil {
			t.Errorf("%T: the first %d of %d bytes pass for a record", want, size, len(data))
		}
	}
}

func encodeAs[T any](v T) ([]byte, error) { return Encode(v) }

func encodeVerdicts(batch []model.Verdict) ([]byte, error) { return EncodeVerdicts(batch), nil }

func TestRecordsKeepEveryField(t *testing.T) {
	delivery := filled[model.Delivery]()
	delivery.ID = model.DeliveryID{} // It is in the key.
	for _, d := range []model.Delivery{{}, delivery, {Digest: true}, {Waiting: true}} {
		roundTrip(t, d, encodeAs, Decode[model.Delivery])
	}
	for _, a := range []model.Attempt{{}, filled[model.Attempt]()} {
		roundTrip(t, a, encodeAs, Decode[model.Attempt])
	}
	for _, s := range []model.FeedStatus{{}, filled[model.FeedStatus]()} {
		roundTrip(t, s, encodeAs, Decode[model.FeedStatus])
	}
	for _, e := range []model.Event{{}, filled[model.Event]()} {
		roundTrip(t, e, EncodeEvent, DecodeEvent)
	}
	roundTrip(t, append(filled[[]model.Verdict](), model.Verdict{}), encodeVerdicts, DecodeVerdicts)
}

func TestAnEventsHeadIsReadAlone(t *testing.T) {
	e := filled[model.Event]()
	data, _ := EncodeEvent(e)
	head, err := DecodeHead(data)
	if want := (EventHead{e.Number, e.CreatedAt, e.UserID, e.FeedID, true}); err != nil || head != want {
		t.Errorf("got %+v, %v; want %+v", head, err, want)
	}
}

func TestAReplyOfAnyBytesIsStoredAsText(t *testing.T) {
	data, _ := Encode(model.Attempt{Reply: "a\xffb"})
	if a, err := Decode[model.Attempt](data); err != nil || a.Reply != "a\uFFFDb" {
		t.Errorf("got %q, %v", a.Reply, err)
	}
}

// These bytes are format 2. Whatever changes, they must read the same.
func TestStoredBytesKeepTheirMeaning(t *testing.T) {
	at := func(second int) time.Time { return time.Date(2027, 1, 2, 3, 4, second, 5, time.UTC) }
	reads(t, Decode[model.Delivery], "0e70656e64696e67027200040e1002000273c280d3acdc030ac480d3acdc030ac680d3acdc030a0604c880d3acdc030aee07026502", model.Delivery{
		Batch: []int64{7, 8}, Status: model.Pending, Reason: "r", Digest: true, Restored: true, Stage: "s",
		QueuedAt: at(1), NextAttemptAt: at(2), EndedAt: at(3), LastAttemptAt: at(4), Attempts: 3, Spent: 2, LastCode: 503, LastError: "e",
	})
	reads(t, Decode[model.Attempt], "04c280d3acdc030a0c6661696c6564ee070272026580a8d6b9070270", model.Attempt{
		Number: 2, At: at(1), Status: model.Failed, Code: 503, Reply: "r", Error: "e", Duration: time.Second, Posted: "p",
	})
	reads(t, DecodeVerdicts, "144c066e65770272c280d3acdc030a0274027502670e", []model.Verdict{
		{Kind: "new", Reason: "r", At: at(1), Title: "t", URL: "u", GUID: "g", Event: 7},
	})
	const storedStatus = "" +
		"0a3cc3a90a320a3cc3a90a330a3cc3a90a340a8ca4deaddc030c8ea4deaddc030e90a4deaddc031092a4deaddc03120c3cc3a90a313016" +
		"98a4deaddc03189aa4deaddc031a9ca4deaddc031c041011"
	status := filled[model.FeedStatus]()
	reads(t, Decode[model.FeedStatus], "23"+storedStatus, status)
	status.Revision = 0
	reads(t, Decode[model.FeedStatus], storedStatus, status)
	event := filled[model.Event]()
	event.First, event.EntryID, event.Unlisted, event.HadBy, event.HasArticle = 0, 0, false, nil, false
	reads(t, DecodeEvent, ""+
		"0488a4deaddc03080a0c0228b52ffd00005d030044040a3cc3a90a330e5c0c3cc3a90a343731d4a4deaddc03540258350c3cc3a90a3130"+
		"313233043638393232323233023235b4a4deaddc033432383239333233334436374c4e1408103a7d400006806582215e02071c70807155"+
		"010732107214588180014285cf44f44b1d", event)
}

func reads[T any](t *testing.T, decode func([]byte) (T, error), stored string, want T) {
	t.Helper()
	data, _ := hex.DecodeString(stored)
	got, err := decode(data)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%T: %v (-want +got):\n%s", want, err, diff)
	}
}

// These bytes are what format 3 adds.
func TestStoredFirstMatchesKeepTheirMeaning(t *testing.T) {
	reads(t, Decode[model.Delivery], "01020e0e70656e64696e6700000000000000000000000000000000000000", model.Delivery{Status: model.Pending, FirstMatches: []int64{7}})
	reads(t, DecodeEvent, "12000000000028b52ffd0000ed00005401186974656d2e757064617465640010000a0e020206015410021508",
		model.Event{Number: 9, Type: model.ItemUpdated, Previous: 8, First: 7, EntryID: 5, Unlisted: true, HadBy: []int64{3}})
	reads(t, DecodeVerdicts, "1654010a066e65770272c280d3acdc030a0274027502670e", []model.Verdict{
		{Kind: "new", Reason: "r", At: time.Date(2027, 1, 2, 3, 4, 1, 5, time.UTC), Title: "t", URL: "u", GUID: "g", Event: 7, EntryID: 5},
	})
}
