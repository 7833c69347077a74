package record

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"

	"github.com/klauspost/compress/snappy"

	"github.com/feedlatch/feedlatch/store/model"
)

// UpgradeJSON turns a status, a delivery or an attempt of format 1, which was JSON, into the present format.
func UpgradeJSON[T model.FeedStatus | model.Delivery | model.Attempt](old []byte) ([]byte, error) {
	var v T
	if err := json.Unmarshal(old, &v); err != nil {
		return nil, err
	}
	return Encode(v)
}

// UpgradeVerdicts turns one poll's verdicts of format 1, which were JSON in Snappy, into the present format.
func UpgradeVerdicts(old []byte) ([]byte, error) {
	plain, err := snappy.Decode(nil, old)
	if err != nil {
		return nil, err
	}
	batch, err := Decode[[]model.Verdict](plain)
	if err != nil {
		return nil, err
	}
	return EncodeVerdicts(batch), nil
}

var errTextLength = errors.New("an event's text has the wrong length")

// UpgradeEvent turns an event of format 1 into the present format. It was a line of
// JSON and then, unless both were empty, two lengths, the summary and the content.
func UpgradeEvent(old []byte) ([]byte, error) {
	const lengthsSize = 2 * 8
	line, rest, _ := bytes.Cut(old, []byte("\n"))
	e, err := Decode[model.Event](line)
	switch {
	case err != nil:
		return nil, err
	case len(rest) == 0:
		return EncodeEvent(e)
	case len(rest) < lengthsSize:
		return nil, errTextLength
	}
	summary, content := binary.BigEndian.Uint64(rest), binary.BigEndian.Uint64(rest[8:])
	texts := string(rest[lengthsSize:])
	if summary > uint64(len(texts)) || content != uint64(len(texts))-summary {
		return nil, errTextLength
	}
	e.Entry.Summary, e.Entry.ContentHTML = texts[:summary], texts[summary:]
	return EncodeEvent(e)
}
