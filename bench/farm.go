package main

import (
	"fmt"
	"image"
	"image/png"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"time"
)

const iconPath = "/icon.png"

// A farm publishes feeds from many loopback addresses, and receives what is
// announced of them. It runs in the benchmark's process, so none of its work
// counts as that of the program being measured.
type farm struct {
	*receiver
	server    http.Server
	origins   []string
	originals int // if not zero, the feeds after so many start as copies of them

	mu      sync.Mutex
	newest  []int         // of each feed
	replies [][]time.Time // of each feed, while tracing
	served  tally
	options farmOptions
}

type farmOptions struct {
	ignoreETags bool
	extra       string // text added to each feed's newest post
}

// A tally counts the replies to requests for feeds.
type tally struct{ documents, notModified int }

func (t tally) since(before tally) tally {
	return tally{t.documents - before.documents, t.notModified - before.notModified}
}

func (t tally) polls() int { return t.documents + t.notModified }

var documentBuffers = sync.Pool{New: func() any { return new([]byte) }}

// newFarm spreads feeds over at most so many hosts. It must be closed.
func newFarm(feeds, hosts int) (*farm, error) {
	f := &farm{newest: make([]int, feeds)}
	for i := range f.newest {
		f.newest[i] = listed
	}
	f.server.Handler = f
	for i := range 1 + min(hosts, feeds) {
		host := netip.AddrFrom4([4]byte{127, 1, byte(i / 250), byte(1 + i%250)})
		l, err := net.Listen("tcp", netip.AddrPortFrom(host, 0).String())
		if err != nil {
			f.close()
			return nil, err
		}
		go func() { _ = f.server.Serve(l) }() // until close
		f.origins = append(f.origins, "http://"+l.Addr().String())
	}
	f.receiver, f.origins = newReceiver(f.origins[0]), f.origins[1:]
	return f, nil
}

func (f *farm) close() { f.server.Close() }

func (f *farm) feeds() int             { return len(f.newest) }
func (f *farm) origin(feed int) string { return f.origins[feed%len(f.origins)] }
func (f *farm) url(feed int) string    { return f.origin(feed) + "/feeds/" + strconv.Itoa(feed) }

func etag(newest post) string { return fmt.Sprintf(`"%d-%d"`, newest.feed, newest.number) }

func (f *farm) set(o farmOptions) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.options = o
}

// publish adds n posts to each of the feeds, and returns them.
func (f *farm) publish(feeds []int, n int) (added []post) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, feed := range feeds {
		for range n {
			f.newest[feed]++
			added = append(added, post{feed, f.newest[feed]})
		}
	}
	return added
}

// sample returns n feeds at even distances, or all if there are no more than that.
func (f *farm) sample(n int) []int {
	feeds := make([]int, min(n, f.feeds()))
	for i := range feeds {
		feeds[i] = i * f.feeds() / len(feeds)
	}
	return feeds
}

func (f *farm) all() []int { return f.sample(f.feeds()) }

// conditional returns a request for each feed, with its present ETag.
func (f *farm) conditional() []get {
	f.mu.Lock()
	defer f.mu.Unlock()
	gets := make([]get, f.feeds())
	for feed, n := range f.newest {
		gets[feed] = get{f.url(feed), etag(post{feed, n})}
	}
	return gets
}

func (f *farm) tally() tally {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.served
}

// trace has the farm note the time of each reply from now on.
func (f *farm) trace() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.replies = make([][]time.Time, f.feeds())
}

// firstReply returns the first traced reply of a feed that was not before from.
func (f *farm) firstReply(feed int, from time.Time) (time.Time, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, at := range f.replies[feed] {
		if !at.Before(from) {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("feed %d has not been polled since %s", feed, from.Format(time.TimeOnly))
}

// untraced returns the feeds that have had no traced reply.
func (f *farm) untraced() (feeds []int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for feed, times := range f.replies {
		if len(times) == 0 {
			feeds = append(feeds, feed)
		}
	}
	return feeds
}

func (f *farm) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	number, isFeed := strings.CutPrefix(r.URL.Path, "/feeds/")
	feed, err := strconv.Atoi(number)
	switch {
	case r.Method == http.MethodPost:
		f.receive(w, r)
	case isFeed && err == nil && feed >= 0 && feed < f.feeds():
		f.serveFeed(w, feed, r.Header.Get("If-None-Match"))
	case r.URL.Path == iconPath: // Without one, Miniflux would search again at every change.
		_ = png.Encode(w, image.NewGray(image.Rect(0, 0, 16, 16)))
	default:
		http.NotFound(w, r)
	}
}

func (f *farm) serveFeed(w http.ResponseWriter, feed int, known string) {
	f.mu.Lock()
	newest, o := post{feed, f.newest[feed]}, f.options
	tag := etag(f.original(newest))
	notModified := known == tag && !o.ignoreETags
	if notModified {
		f.served.notModified++
	} else {
		f.served.documents++
	}
	if f.replies != nil {
		f.replies[feed] = append(f.replies[feed], time.Now())
	}
	f.mu.Unlock()

	if !o.ignoreETags {
		w.Header().Set("Etag", tag)
	}
	if notModified {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	buffer := documentBuffers.Get().(*[]byte)
	defer documentBuffers.Put(buffer)
	if f.originals > 0 {
		*buffer = f.appendCopy((*buffer)[:0], newest)
	} else {
		*buffer = appendDocument((*buffer)[:0], f.origin(feed), newest, o.extra)
	}
	w.Header().Set("Content-Type", "application/rss+xml; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(*buffer)))
	_, _ = w.Write(*buffer) // The reader's loss shows as a missing post.
}
