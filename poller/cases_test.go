package poller

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

type casePoll struct {
	File       string
	Status     int
	Headers    map[string]string
	Expect     []string
	ExpectURLs []string `json:"expect_urls"`
	Gap        bool
	body       []byte
}

func (p *casePoll) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Content-Type", "application/xml")
	for name, value := range p.Headers {
		w.Header().Set(name, value)
	}
	if etag := p.Headers["ETag"]; etag != "" && etag == req.Header.Get("If-None-Match") {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.WriteHeader(cmp.Or(p.Status, http.StatusOK))
	fmt.Fprintf(w, "%s", p.body)
}

var timeToken = regexp.MustCompile(`\{\{(RFC822|RFC3339):([+-]\d+)([smhd])\}\}`)

func expandCase(body []byte, base string, start time.Time) []byte {
	return timeToken.ReplaceAllFunc(bytes.ReplaceAll(body, []byte("{{BASE}}"), []byte(base)), func(token []byte) []byte {
		m := timeToken.FindStringSubmatch(string(token))
		n, _ := strconv.Atoi(m[2])
		unit := map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}[m[3]]
		layout := map[string]string{"RFC822": http.TimeFormat, "RFC3339": time.RFC3339}[m[1]]
		return start.Add(time.Duration(n)*unit).UTC().AppendFormat(nil, layout)
	})
}

func TestCases(t *testing.T) {
	files, _ := filepath.Glob("testdata/cases/*/case.json")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		dir := filepath.Dir(file)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			var c struct{ Polls []casePoll }
			data, err := os.ReadFile(file)
			check(t, err)
			check(t, json.Unmarshal(data, &c))

			var current atomic.Pointer[casePoll]
			base := serve(t, func(w http.ResponseWriter, req *http.Request) { current.Load().ServeHTTP(w, req) }) + "/c"
			r := newRig(t, Options{}, nil)
			start := time.Now().Truncate(time.Minute).Add(-time.Second) // a time on the hour would pass for a day's date
			id := r.add(model.Feed{URL: base + "/feed"})
			for i, poll := range c.Polls {
				if poll.File != "" {
					body, err := os.ReadFile(filepath.Join(dir, poll.File))
					check(t, err)
					poll.body = expandCase(body, base, start)
				}
				current.Store(&poll)
				result := r.pollOne(id)
				what := fmt.Sprintf("poll %d (error: %v)", i+1, result.Err)
				equal(t, "gap at "+what, result.Gap, poll.Gap)
				var titles, urls []string
				for _, e := range r.events() {
					if e.Type == model.FeedGap {
						continue
					}
					titles, urls = append(titles, e.Entry.Title), append(urls, strings.Replace(e.Entry.URL, base, "{{BASE}}", 1))
				}
				if equal(t, what, titles, poll.Expect); poll.ExpectURLs != nil {
					equal(t, what, urls, poll.ExpectURLs)
				}
			}
		})
	}
}
