package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// fewHosts fit the daemon's pool of idle connections.
const fewHosts = 250

// A farmSetup describes what a farm serves.
type farmSetup struct {
	feeds     int
	hosts     int // zero for fewHosts
	firstHost int
	document  document    // nil for news
	gzip      bool        // compress as it is sent, so that the length is not known ahead
	tls       *tls.Config // if not nil, speak HTTPS, and close each connection after one reply
}

// A farm serves feeds from many loopback addresses, and receives their posts.
// It runs in the benchmark's process, so its work is not measured.
type farm struct {
	farmSetup
	*receiver
	scheme      string
	port        uint16
	receiverURL string

	mu      sync.Mutex
	newest  []int  // the number of each feed's newest post
	polled  []bool // by feed
	served  tally
	options farmOptions
}

type farmOptions struct {
	noETags   bool
	newsEvery int // if not zero, one in so many polls finds a post

	body []byte        // if not nil, it stands for every feed's document
	page []byte        // of every post
	pace time.Duration // over which each document is sent
}

// A tally counts the replies to requests for feeds.
type tally struct {
	documents, notModified int
	sent, pages            int // documents that were sent to their end, and posts' pages
	lastAt                 time.Time
}

func (t tally) polls() int { return t.documents + t.notModified }

var documentBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (b *bench) startFarm(s farmSetup) (*farm, error) {
	listener, err := listenOnLoopback()
	if err != nil {
		return nil, err
	}
	s.hosts = cmp.Or(s.hosts, fewHosts)
	if s.document == nil {
		s.document = news
	}
	f := &farm{farmSetup: s, receiver: newReceiver(), scheme: "http", newest: slices.Repeat([]int{listed}, s.feeds)}
	f.polled = make([]bool, s.feeds)
	f.port = listener.Addr().(*net.TCPAddr).AddrPort().Port()
	server := &http.Server{Handler: http.HandlerFunc(f.serveFeed)}
	if s.tls != nil {
		f.scheme, listener = "https", tls.NewListener(listener, s.tls)
		server.SetKeepAlivesEnabled(false)
	}
	go func() { _ = server.Serve(listener) }() // It returns when the server is closed.
	b.onCleanUp(func() { server.Close() })

	hooks := httptest.NewServer(http.HandlerFunc(f.receive))
	b.onCleanUp(hooks.Close)
	f.receiverURL = hooks.URL
	return f, nil
}

// hostAddress gives each host an address, so that the daemon limits each separately.
func hostAddress(host int) netip.Addr {
	return netip.AddrFrom4([4]byte{127, byte(1 + host/250/250), byte(host / 250 % 250), byte(1 + host%250)})
}

func (f *farm) origin(feed int) string {
	return f.scheme + "://" + netip.AddrPortFrom(hostAddress(f.firstHost+feed%f.hosts), f.port).String()
}

func (f *farm) url(feed int) string { return f.origin(feed) + "/" + strconv.Itoa(feed) }
func (f *farm) sinkURL() string     { return f.receiverURL + sinkPath }

// opml lists the feeds numbered from up to to.
func (f *farm) opml(from, to int) string {
	var outlines strings.Builder
	for feed := from; feed < to; feed++ {
		fmt.Fprintf(&outlines, "<outline text=%q xmlUrl=%q/>\n", feedName(feed), f.url(feed))
	}
	return "<opml><body>" + outlines.String() + "</body></opml>"
}

func etag(newest post) string { return fmt.Sprintf(`"post-%d"`, newest.number) }

func (f *farm) set(o farmOptions) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.options = o
}

// publish adds a post to a feed, and has the receiver expect it.
func (f *farm) publish(feed int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.publishLocked(feed)
}

func (f *farm) publishLocked(feed int) {
	f.newest[feed]++
	f.expect(post{feed, f.newest[feed]})
}

func (f *farm) publishAll() {
	for feed := range f.feeds {
		f.publish(feed)
	}
}

func (f *farm) publishEach(posts int) {
	for range posts {
		f.publishAll()
	}
}

// requests returns one for each feed, as from a client that has seen its present document.
func (f *farm) requests() []get {
	f.mu.Lock()
	defer f.mu.Unlock()
	gets := make([]get, f.feeds)
	for feed, number := range f.newest {
		gets[feed].URL = f.url(feed)
		if !f.options.noETags {
			gets[feed].ETag = etag(post{feed, number})
		}
	}
	return gets
}

func (f *farm) tally() tally {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.served
}

func (f *farm) serveFeed(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/posts/") {
		f.servePage(w)
		return
	}
	feed, err := strconv.Atoi(r.URL.Path[1:])
	if err != nil || feed < 0 || feed >= f.feeds {
		http.NotFound(w, r)
		return
	}
	newest, o, modified := f.decideReply(feed, r.Header.Get("If-None-Match"), w.Header())
	if !modified {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	body := o.body
	if body == nil {
		buffer := documentBuffers.Get().(*[]byte)
		defer documentBuffers.Put(buffer)
		*buffer = f.document((*buffer)[:0], f.origin(feed), newest)
		body = *buffer
	}
	w.Header().Set("Content-Type", "application/rss+xml; charset=utf-8")
	if bytes.HasPrefix(body, []byte(pageStart)) {
		w.Header().Set("Content-Type", pageType)
	}
	if f.gzip {
		w.Header().Set("Content-Encoding", "gzip")
		compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		defer compressed.Close()
		_, _ = compressed.Write(body) // A failure shows as a failed poll.
		return
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	if writeOver(w, body, o.pace) == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.served.sent++
	}
}

// writeOver writes body in even pieces, the last when pace has passed.
func writeOver(w io.Writer, body []byte, pace time.Duration) error {
	began, pieces := time.Now(), 1+int(pace/(100*time.Millisecond))
	for i := range pieces {
		time.Sleep(time.Until(began.Add(pace * time.Duration(i+1) / time.Duration(pieces))))
		if _, err := w.Write(body[len(body)*i/pieces : len(body)*(i+1)/pieces]); err != nil {
			return err
		}
	}
	return nil
}

func (f *farm) servePage(w http.ResponseWriter) {
	f.mu.Lock()
	page := f.options.page
	f.served.pages++
	f.mu.Unlock()
	w.Header().Set("Content-Type", pageType)
	w.Header().Set("Content-Length", strconv.Itoa(len(page)))
	_, _ = w.Write(page) // A failure shows as a post without its article.
}

// forget starts the tally again.
func (f *farm) forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.served = tally{}
	clear(f.polled)
}

func (f *farm) unpolled() (feeds int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, polled := range f.polled {
		if !polled {
			feeds++
		}
	}
	return feeds
}

// decideReply counts a request for a feed, and sets the ETag of its reply.
func (f *farm) decideReply(feed int, knownETag string, reply http.Header) (newest post, _ farmOptions, modified bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if every := f.options.newsEvery; every > 0 && f.served.polls()%every == 0 {
		f.publishLocked(feed)
	}
	f.served.lastAt, f.polled[feed] = time.Now(), true
	newest = post{feed, f.newest[feed]}
	if !f.options.noETags {
		reply.Set("Etag", etag(newest))
		if knownETag == etag(newest) {
			f.served.notModified++
			return newest, f.options, false
		}
	}
	f.served.documents++
	return newest, f.options, true
}
