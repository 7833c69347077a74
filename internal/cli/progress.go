package cli

import (
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strconv"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/feedlatch/feedlatch/internal/lib/progress"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// progress returns a bar that shows only to a person at a terminal.
func (a *app) progress(doing string, total int) *progressbar.ProgressBar {
	return progressbar.NewOptions(max(total, 1),
		progressbar.OptionSetWriter(a.stderr),
		progressbar.OptionSetVisibility(a.stderr.terminal && !a.json),
		progressbar.OptionSetDescription(doing),
		progressbar.OptionSetWidth(30),
		progressbar.OptionShowCount(),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish(),
	)
}

// Work that ends sooner shows no progress. In a log, as in CI, a line takes the place of the bar.
const (
	barAfter  = 500 * time.Millisecond
	lineEvery = 10 * time.Second
)

// longWork shows how far one request has got, once it has proved to be long.
type longWork struct {
	app   *app
	doing string

	mu    sync.Mutex
	shown time.Time // when it began, or last wrote a line
	bar   *progressbar.ProgressBar
}

func (a *app) longWork(doing string) *longWork {
	return &longWork{app: a, doing: doing, shown: time.Now()}
}

// follow returns req so that its progress is shown, whether a daemon does the work or this process.
func (w *longWork) follow(req *http.Request) *http.Request {
	trace := &httptrace.ClientTrace{Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
		if percent, err := strconv.Atoi(header.Get(wire.ProgressHeader)); err == nil {
			w.show(float64(percent) / 100)
		}
		return nil
	}}
	req.Header.Set(wire.ProgressHeader, "percent")
	return req.WithContext(progress.With(httptrace.WithClientTrace(req.Context(), trace), w.show))
}

func (w *longWork) show(done float64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	percent := int(100 * done)
	switch waited := time.Since(w.shown); {
	case w.app.stderr.terminal && waited >= barAfter:
		if w.bar == nil {
			w.bar = w.app.progress(w.doing, 100)
		}
		_ = w.bar.Set(percent)
	case !w.app.stderr.terminal && waited >= lineEvery:
		w.shown = time.Now()
		w.app.hint("%s: %d%%", w.doing, percent)
	}
}

func (w *longWork) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.bar != nil {
		_ = w.bar.Finish()
	}
}
