package fetch

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
)

// smallBody is the size up to which a body takes nothing from the budget, and
// its buffer is reused.
const smallBody = 128 << 10

// buffers halves the CPU time that the poller itself spends on an unchanged body.
var buffers = sync.Pool{New: func() any { return new(make([]byte, 0, 32<<10)) }}

// A Budget bounds the memory of all bodies together. A body takes a slot in each
// tier whose size it passes. Slots are taken in one order, so bodies of unknown
// length cannot deadlock, and a few huge ones keep out no small ones.
type Budget []tier

type tier struct {
	above int
	slots chan struct{}
}

// NewBudget returns a budget of which nothing is taken.
func NewBudget() Budget {
	return Budget{
		{smallBody, make(chan struct{}, 64)},
		{1 << 20, make(chan struct{}, 12)},
		{8 << 20, make(chan struct{}, 3)},
	}
}

// A Body is a reply's content, decompressed.
type Body struct {
	Bytes []byte // valid until Release

	pooled *[]byte
	taken  Budget // the tiers in which it has a slot
}

// Release gives the body's memory back. It does nothing to an empty or released one.
func (b *Body) Release() {
	for _, t := range b.taken {
		<-t.slots
	}
	if b.pooled != nil && cap(b.Bytes) <= 2*smallBody {
		*b.pooled = b.Bytes[:0]
		buffers.Put(b.pooled)
	}
	*b = Body{}
}

// takeSlot takes one in the budget's next tier. The wait is no fault of the
// server, so the timeout is paused meanwhile.
func (b *Body) takeSlot(ctx context.Context, budget Budget, t *timeout) error {
	t.pause()
	defer t.resume()
	select {
	case budget[len(b.taken)].slots <- struct{}{}:
		b.taken = budget[:len(b.taken)+1]
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// readBody reads and decompresses a reply's content.
func (c *Client) readBody(ctx context.Context, resp *http.Response, t *timeout) (Body, error) {
	if resp.ContentLength > c.MaxBody {
		return Body{}, errTooLarge(c.MaxBody)
	}
	source := &connectionReader{from: resp.Body}
	pooled := buffers.Get().(*[]byte)
	body := Body{Bytes: *pooled, pooled: pooled}
	err := c.fill(ctx, &body, source, resp, t)
	if err == nil {
		return body, nil
	}
	body.Release()
	switch {
	case source.err == nil:
		return Body{}, err
	case ctx.Err() == nil && errors.Is(source.err, io.ErrUnexpectedEOF):
		return Body{}, errCutOff
	}
	return Body{}, networkError(ctx, source.err)
}

func (c *Client) fill(ctx context.Context, body *Body, from io.Reader, resp *http.Response, t *timeout) error {
	codings := codingsOf(resp.Header)
	if len(codings) > maxCodings {
		return errCompression("repeated")
	}
	if needsLargeWindow(codings) {
		if err := body.takeSlot(ctx, c.Budget, t); err != nil {
			return err
		}
	}
	for _, coding := range codings {
		from = &decoder{coding: coding, from: from}
	}
	for {
		size := len(body.Bytes)
		ceiling := c.MaxBody // the size that the body may reach with the slots it has
		if next := len(body.taken); next < len(c.Budget) {
			ceiling = min(ceiling, int64(c.Budget[next].above))
		}
		if int64(size) > ceiling {
			if err := body.takeSlot(ctx, c.Budget, t); err != nil {
				return err
			}
			continue
		}
		if size == cap(body.Bytes) {
			capacity := min(max(nextCapacity(size), resp.ContentLength), ceiling)
			if len(codings) == 0 && resp.ContentLength > int64(size) {
				capacity = min(capacity, resp.ContentLength)
			}
			// The byte to spare lets a full buffer see the end of the body.
			body.Bytes = append(make([]byte, 0, capacity+1), body.Bytes...)
		}
		n, err := from.Read(body.Bytes[size:cap(body.Bytes)])
		body.Bytes = body.Bytes[:size+n]
		switch {
		case int64(size+n) > c.MaxBody:
			return errTooLarge(c.MaxBody)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

// nextCapacity returns the capacity that follows a full one. Large bodies take large
// steps, since each buffer that is outgrown stays in memory until a collection.
func nextCapacity(size int) int64 {
	if size >= 1<<20 {
		return 8 * int64(size)
	}
	return 2 * int64(size)
}

// A connectionReader notes its error, to tell a failure of the connection from
// one of the decoder that reads it.
type connectionReader struct {
	from io.Reader
	err  error
}

func (r *connectionReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}
