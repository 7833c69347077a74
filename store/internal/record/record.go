// Package record is the one place that turns stored values into bytes and back.
// Every backend keeps these bytes whole, and copies out only what it searches by.
//
// What is stored for each poll or post is compact: statuses, deliveries, attempts,
// events and verdicts are packed, and the last two also compressed. All else is JSON.
package record

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"

	"github.com/klauspost/compress/snappy"

	"github.com/feedlatch/feedlatch/store/model"
)

// Encode returns the record of any value but an event or a list of verdicts.
func Encode(v any) ([]byte, error) {
	switch v := v.(type) {
	case model.Delivery:
		return packDelivery(&v), nil
	case model.FeedStatus:
		return packStatus(&v), nil
	case model.Attempt:
		return pack(attemptFields(&v)), nil
	}
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	err := e.Encode(v)
	return b.Bytes(), err
}

// Decode reads what [Encode] wrote. It keeps no reference to data.
func Decode[T any](data []byte) (v T, err error) {
	switch target := any(&v).(type) {
	case *model.Delivery:
		err = unpackDelivery(data, target)
	case *model.FeedStatus:
		err = unpackStatus(data, target)
	case *model.Attempt:
		_, err = unpack(data, attemptFields(target))
	default:
		err = json.Unmarshal(data, target)
	}
	return v, err
}

// packStatus puts a revision, if there is one, first and negated. That tells it
// from the length with which the other fields begin.
func packStatus(s *model.FeedStatus) []byte {
	b := make([]byte, 0, 64)
	if s.Revision > 0 {
		b = binary.AppendVarint(b, -s.Revision)
	}
	return appendPacked(b, statusFields(s)...)
}

func unpackStatus(data []byte, s *model.FeedStatus) error {
	if first, size := binary.Varint(data); first < 0 {
		s.Revision = -first
		data = data[size:]
	}
	_, err := unpack(data, statusFields(s))
	return err
}

// addedFields are those that deliveries have gained, in that order.
func addedFields(d *model.Delivery) []any { return []any{&d.FirstMatches, &d.Behind} }

// packDelivery puts the added fields first, as far as they are set, after their count negated.
func packDelivery(d *model.Delivery) []byte {
	added := min(len(d.FirstMatches), 1)
	if d.Behind {
		added = 2
	}
	b := make([]byte, 0, 64)
	if added > 0 {
		b = binary.AppendVarint(b, int64(-added))
		b = appendPacked(b, addedFields(d)[:added]...)
	}
	return appendPacked(b, deliveryFields(d)...)
}

func unpackDelivery(data []byte, d *model.Delivery) error {
	fields := deliveryFields(d)
	if first, size := binary.Varint(data); first < 0 {
		added := addedFields(d)
		if first < int64(-len(added)) {
			return errors.New("a delivery has fields that this release does not know")
		}
		fields, data = append(added[:-first], fields...), data[size:]
	}
	_, err := unpack(data, fields)
	return err
}

// appendVerdict puts an entry's id, if there is one, first and after a negative number.
func appendVerdict(b []byte, v *model.Verdict) []byte {
	if v.EntryID != 0 {
		b = appendPacked(b, new(-1), &v.EntryID)
	}
	return appendPacked(b, verdictFields(v)...)
}

func unpackVerdict(data []byte, v *model.Verdict) (rest []byte, err error) {
	fields := verdictFields(v)
	if first, _ := binary.Varint(data); first < 0 {
		fields = append([]any{&first, &v.EntryID}, fields...)
	}
	return unpack(data, fields)
}

// The order of these fields is the stored format.

func deliveryFields(d *model.Delivery) []any {
	return []any{
		(*string)(&d.Status), &d.Reason, &d.Dismissed, &d.Batch, &d.Digest, &d.Waiting, (*string)(&d.Stage),
		&d.QueuedAt, &d.NextAttemptAt, &d.EndedAt,
		&d.Attempts, &d.Spent, &d.LastAttemptAt, &d.LastCode, &d.LastError, &d.Restored,
	}
}

func statusFields(s *model.FeedStatus) []any {
	return []any{
		&s.Title, &s.SiteURL, &s.MovedTo, &s.Entries, &s.BaselineAt, &s.LastPollAt, &s.LastNewAt, &s.GapAt,
		&s.Error, &s.Failures, &s.FailingSince, &s.WorkedAt, &s.SilentSince, &s.Fetch,
	}
}

func attemptFields(a *model.Attempt) []any {
	return []any{&a.Number, &a.At, (*string)(&a.Status), &a.Code, &a.Reply, &a.Error, (*int64)(&a.Duration), &a.Posted}
}

func verdictFields(v *model.Verdict) []any {
	return []any{(*string)(&v.Kind), &v.Reason, &v.At, &v.Title, &v.URL, &v.GUID, &v.Event}
}

// EncodeVerdicts returns the record of one poll's verdicts.
func EncodeVerdicts(batch []model.Verdict) []byte {
	var plain []byte
	for i := range batch {
		plain = appendVerdict(plain, &batch[i])
	}
	return snappy.Encode(nil, plain)
}

// DecodeVerdicts reads what [EncodeVerdicts] wrote.
func DecodeVerdicts(data []byte) (batch []model.Verdict, err error) {
	rest, err := snappy.Decode(nil, data)
	for err == nil && len(rest) > 0 {
		var v model.Verdict
		rest, err = unpackVerdict(rest, &v)
		batch = append(batch, v)
	}
	return batch, err
}
