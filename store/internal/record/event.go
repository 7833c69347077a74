package record

import (
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/feedlatch/feedlatch/store/model"
)

// An event's record is its packed head and then a Zstandard frame of its packed body.
// Between them may be a zero byte and the event's place in its poll. Otherwise the body has Poll.

// An EventHead is the part of an event that indexes and pruning need.
type EventHead struct {
	Number    int64
	CreatedAt time.Time
	UserID    int64
	FeedID    int64
	Test      bool
}

func (h *EventHead) fields() []any {
	return []any{&h.Number, &h.CreatedAt, &h.UserID, &h.FeedID, &h.Test}
}

// The order of these fields is the stored format. A slice of them would move the event to the heap.
func bodyFields(e *model.Event) [26]any {
	feed, entry, alert := &e.Feed, &e.Entry, &e.Alert
	return [...]any{
		(*string)(&e.Type), &e.Poll, &e.Previous, &e.ChangedText,
		&alert.Reason, &alert.Since, &alert.Silence, &alert.WebhookID, &alert.WebhookName,
		&feed.Name, &feed.Title, &feed.URL, &feed.SiteURL, &feed.Tags,
		&entry.GUID, &entry.URL, &entry.Title, &entry.Author, &entry.Summary, &entry.ContentHTML, &entry.Truncated,
		&entry.ImageURL, &entry.PublishedAt, &entry.Categories, &entry.Media, &entry.LinkKey,
	}
}

// laterFields follow the body's. A record may end before any of them, as one of format 2 does.
func laterFields(e *model.Event) []any {
	return []any{&e.EntryID, &e.First, &e.Unlisted, &e.HadBy, &e.HasArticle}
}

func mediaFields(m *model.Media) []any { return []any{&m.URL, &m.Type, &m.Length} }

// maxEventSize is far above any real event. It bounds what a damaged frame can claim.
const maxEventSize = 1 << 30

var (
	compressor = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithAllLitEntropyCompression(true), zstd.WithEncoderCRC(false),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(128<<10), zstd.WithLowerEncoderMem(true))
	})
	decompressor = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxEventSize))
	})
)

// A bodyBuffer has room for the body of most events. A larger one gets memory of its own.
type bodyBuffer [16 << 10]byte

var bodyBuffers = sync.Pool{New: func() any { return new(bodyBuffer) }}

// EncodeEvent returns the record of an event.
func EncodeEvent(e model.Event) ([]byte, error) {
	body, err := encodeBody(e)
	return WithHead(e, body), err
}

// encodeBody is the slow part of [EncodeEvent]. It needs none of what the store fills in.
func encodeBody(e model.Event) ([]byte, error) {
	zip, err := compressor()
	if err != nil {
		return nil, err
	}
	e.Poll = 0
	body := bodyFields(&e)
	return zip.EncodeAll(appendPacked(pack(body[:]), laterFields(&e)...), nil), nil
}

// An EncodedPoll is what of a poll is encoded before its commit, to keep the one writer free.
type EncodedPoll struct {
	Status []byte
	Bodies [][]byte // of its events
}

// EncodePoll encodes a poll's status and events.
func EncodePoll(p model.Poll) (encoded EncodedPoll, err error) {
	encoded.Bodies = make([][]byte, len(p.Events))
	for i, e := range p.Events {
		if encoded.Bodies[i], err = encodeBody(e); err != nil {
			return encoded, err
		}
	}
	encoded.Status, err = Encode(p.Status)
	return encoded, err
}

// WithHead returns the record of an event, given its body from [EncodePoll].
func WithHead(e model.Event, body []byte) []byte {
	head := EventHead{e.Number, e.CreatedAt, e.UserID, e.FeedID, e.Test}
	data := pack(head.fields())
	if e.Poll != 0 {
		data = appendPacked(append(data, 0), new(e.Number-e.Poll))
	}
	return slices.Concat(data, body)
}

// DecodeEvent reads what [EncodeEvent] wrote.
func DecodeEvent(data []byte) (model.Event, error) {
	unzip, err := decompressor()
	if err != nil {
		return model.Event{}, err
	}
	var head EventHead
	frame, err := unpack(data, head.fields())
	var place int64
	hasPlace := err == nil && len(frame) > 0 && frame[0] == 0
	if hasPlace {
		frame, err = unpack(frame[1:], []any{&place})
	}
	if err != nil {
		return model.Event{}, err
	}
	buffer := bodyBuffers.Get().(*bodyBuffer)
	defer bodyBuffers.Put(buffer) // unpack copies what it keeps.
	plain, err := unzip.DecodeAll(frame, buffer[:0])
	if err != nil {
		return model.Event{}, err
	}
	e := model.Event{Number: head.Number, CreatedAt: head.CreatedAt, UserID: head.UserID, FeedID: head.FeedID, Test: head.Test}
	body := bodyFields(&e)
	rest, err := unpack(plain, body[:])
	for later := laterFields(&e); err == nil && len(rest) > 0 && len(later) > 0; later = later[1:] {
		rest, err = unpack(rest, later[:1])
	}
	if hasPlace {
		e.Poll = e.Number - place
	}
	return e, err
}

// DecodeHead reads the head of what [EncodeEvent] wrote, and decompresses nothing.
func DecodeHead(data []byte) (head EventHead, err error) {
	_, err = unpack(data, head.fields())
	return head, err
}
