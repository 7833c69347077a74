package poller

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"
)

// smallBody is the size up to which a body needs no room, and a buffer is reused.
const smallBody = 128 << 10

type buffer struct{ bytes []byte }

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// borrow returns an empty buffer with space for size bytes, and a little more.
func borrow(size int) *buffer {
	b := buffers.Get().(*buffer)
	b.bytes = slices.Grow(b.bytes[:0], size+512)
	return b
}

func (b *buffer) release() {
	if cap(b.bytes) <= 2*smallBody {
		buffers.Put(b)
	}
}

// A room bounds the bodies in flight together. A body takes a place in each
// tier whose size it passes. Places are taken in one order, so bodies of
// unknown length cannot deadlock, and a few huge ones keep out no small ones.
type room []tier

type tier struct {
	above  int
	places chan struct{}
}

func newRoom() room {
	return room{
		{smallBody, make(chan struct{}, 64)},
		{1 << 20, make(chan struct{}, 12)},
		{8 << 20, make(chan struct{}, 3)},
	}
}

// A body is a reply's content, and the places that it holds.
type body struct {
	*buffer
	held room
}

func (b *body) release() {
	for _, t := range b.held {
		<-t.places
	}
	if b.buffer != nil {
		b.buffer.release()
	}
	*b = body{}
}

func errTooLarge(limit int64) error {
	return fmt.Errorf("the document is larger than the limit of %s; raise polling.max_body if it is really a feed", humanize.Bytes(uint64(limit)))
}

// read reads at most limit bytes. Waiting for room is no fault of the server,
// so the deadline stands still meanwhile.
func (r room) read(ctx context.Context, from io.Reader, limit int64, d *deadline) (b body, err error) {
	b.buffer = borrow(32 << 10)
	for {
		size := len(b.bytes)
		if int64(size) > limit {
			return b, errTooLarge(limit)
		}
		if len(r) > len(b.held) && size > r[len(b.held)].above {
			d.pause()
			select {
			case r[len(b.held)].places <- struct{}{}:
				b.held = r[:len(b.held)+1]
				d.resume()
			case <-ctx.Done():
				return b, context.Cause(ctx)
			}
		}
		if size == cap(b.bytes) {
			most := limit
			if len(r) > len(b.held) {
				most = min(most, int64(r[len(b.held)].above))
			}
			b.bytes = append(make([]byte, 0, min(2*int64(size), most)+1), b.bytes...)
		}
		n, err := from.Read(b.bytes[size:cap(b.bytes)])
		b.bytes = b.bytes[:size+n]
		switch {
		case err == nil, int64(size+n) > limit:
		case errors.Is(err, io.EOF):
			return b, nil
		default:
			return b, err
		}
	}
}
