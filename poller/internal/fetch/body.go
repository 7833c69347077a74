package fetch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
)

// smallBody is the size up to which a body asks for no [Room], and
// its buffer is reused. One byte more must not make that buffer double.
const smallBody = 127 << 10

// buffers saves tens of microseconds of each poll that gets a body.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Room is asked before a body takes so many bytes of memory in all, and may wait.
// That is no fault of the server, so the timeout is paused meanwhile.
type Room func(ctx context.Context, bytes int64) error

// A Body is a reply's content, decompressed.
type Body struct {
	Bytes  []byte // valid until Release
	buffer *bytes.Buffer
}

// Size returns the memory that the body takes.
func (b *Body) Size() int64 { return int64(cap(b.Bytes)) }

// Release gives the body's memory back. It does nothing to an empty or released one.
func (b *Body) Release() {
	if b.buffer != nil && b.buffer.Cap() <= 2*smallBody {
		b.buffer.Reset()
		buffers.Put(b.buffer)
	}
	*b = Body{}
}

// readBody reads and decompresses a reply's content.
func (c *Client) readBody(ctx context.Context, resp *http.Response, t *timeout, room Room) (Body, error) {
	if resp.ContentLength > c.MaxBody {
		return Body{}, errTooLarge(c.MaxBody)
	}
	source := &connectionReader{from: resp.Body}
	body := Body{buffer: buffers.Get().(*bytes.Buffer)}
	err := c.fill(&body, source, resp, func(bytes int64) error {
		t.pause()
		defer t.resume()
		return room(ctx, bytes)
	})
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

func (c *Client) fill(body *Body, from io.Reader, resp *http.Response, askFor func(bytes int64) error) error {
	codings := codingsOf(resp.Header)
	if len(codings) > maxCodings {
		return errCompression("repeated")
	}
	var window int64
	if needsLargeWindow(codings) {
		window = maxZstdWindow
		if err := askFor(window); err != nil {
			return err
		}
	}
	for _, coding := range codings {
		from = &decoder{coding: coding, from: from}
	}
	from = Unzipped(from)
	ceiling := min(max(resp.ContentLength, smallBody), c.MaxBody)
	for {
		if ceiling > smallBody {
			if err := askFor(window + ceiling); err != nil {
				return err
			}
			body.buffer = bytes.NewBuffer(make([]byte, 0, ceiling+bytes.MinRead+1))
			body.buffer.Write(body.Bytes)
		}
		err := body.readPast(ceiling, from)
		size := int64(len(body.Bytes))
		switch {
		case size > c.MaxBody:
			return errTooLarge(c.MaxBody)
		case err != nil, size <= ceiling:
			return err
		}
		ceiling = min(grown(size), c.MaxBody)
	}
}

// grown returns the room for a body of unknown length that has reached size. The steps are
// few, since each buffer that is outgrown stays in memory until a collection.
func grown(size int64) int64 {
	if size < 512<<10 {
		return 8 * size
	}
	return 4 * size
}

// readPast reads until the body ends, or is one byte larger than ceiling.
func (b *Body) readPast(ceiling int64, from io.Reader) error {
	_, err := b.buffer.ReadFrom(io.LimitReader(from, ceiling-int64(b.buffer.Len())+1))
	b.Bytes = b.buffer.Bytes()
	return err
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
