package fetch

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/feedlatch/feedlatch/internal/netguard"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// get fetches a body with a Content-Encoding from a server on loopback.
func get(t *testing.T, coding string, body []byte) (string, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", coding)
		_, _ = w.Write(body)
	}))
	defer server.Close()
	c := &Client{Network: must(netguard.NewTransports(netguard.Rules{}, "")), Timeout: time.Minute, MaxBody: 2_000_000}
	chain := must(c.Start(Request{URL: server.URL, Permit: netguard.Permit{Admin: true, Private: true}}))
	var room int64 = smallBody
	response, err := chain.Get(t.Context(), Validators{}, func(_ context.Context, bytes int64) error {
		room = bytes
		return nil
	})
	got := string(response.Body.Bytes)
	response.Body.Release()
	if int64(len(got)) > room {
		t.Errorf("%s: a body of %d bytes asked for %d", coding, len(got), room)
	}
	return got, err
}

var compressors = map[string]func(io.Writer) io.WriteCloser{
	"gzip":    func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
	"deflate": func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
	"Deflate": func(w io.Writer) io.WriteCloser { return must(flate.NewWriter(w, flate.BestSpeed)) },
	"br":      func(w io.Writer) io.WriteCloser { return brotli.NewWriterLevel(w, 2) },
	"zstd":    func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) },
}

func compress(coding, s string) []byte {
	var b bytes.Buffer
	w := compressors[coding](&b)
	must(io.WriteString(w, s))
	w.Close()
	return b.Bytes()
}

func TestCompressions(t *testing.T) {
	document := "<rss>" + strings.Repeat("<item>high tide</item>", 10_000) + "</rss>"
	expect := func(coding string, body []byte) {
		t.Helper()
		if got, err := get(t, coding, body); err != nil || got != document {
			t.Errorf("%s: got %d of %d bytes, and %v", coding, len(got), len(document), err)
		}
	}
	expectError := func(coding string, body []byte, want string) {
		t.Helper()
		if _, err := get(t, coding, body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", coding, err, want)
		}
	}
	for coding := range compressors {
		packed, damaged := compress(coding, document), strings.ToLower(coding)+" compression is damaged"
		expect(coding, packed)
		expectError(coding, []byte(document), damaged)
		expectError(coding, packed[:len(packed)/2], damaged)
		expectError(coding, compress(coding, strings.Repeat(" ", 2_000_001)), "larger than the limit")
	}
	for _, trailer := range []string{"\n", "\r\n", "<!-- cached -->"} {
		expect("gzip", append(compress("gzip", document), trailer...))
	}
	expect("x-gzip", append(compress("gzip", document[:9]), compress("gzip", document[9:])...))
	expect("gzip, br", compress("br", string(compress("gzip", document))))
	expect("identity", []byte(document))
	expect("UTF-8", []byte(document))
}

func TestWaitingForRoomIsNoTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &Client{MaxBody: 1 << 20}
		for size, wait := range map[int]time.Duration{smallBody: 0, 300_000: time.Hour} {
			ctx, cancel := context.WithCancel(t.Context())
			start := time.Now()
			resp := &http.Response{ContentLength: -1, Body: io.NopCloser(strings.NewReader(strings.Repeat("x", size)))}
			body := must(c.readBody(ctx, resp, startTimeout(time.Second, cancel), func(ctx context.Context, _ int64) error {
				time.Sleep(time.Hour)
				return ctx.Err()
			}))
			if len(body.Bytes) != size || time.Since(start) != wait {
				t.Errorf("got %d of %d bytes after %v", len(body.Bytes), size, time.Since(start))
			}
		}
	})
}
