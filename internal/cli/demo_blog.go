package cli

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

// demoWindow is how many posts the blog lists.
const demoWindow = 8

var demoTitles = []string{
	"Tide tables for April", "The north pier reopens", "Ferry adds a bicycle deck", "Dredging starts on Monday",
	"New moorings for visitors", "Lighthouse open day", "Fuel berth changes its hours", "Regatta entries are open",
	"Seals on the slipway", "Winter lay-up rates", "Crane booked for Saturday", "Channel buoys repainted",
}

type demoPost struct {
	Title       string `xml:"title"`
	Link        string `xml:"link"`
	GUID        string `xml:"guid"`
	Published   string `xml:"pubDate"`
	Description string `xml:"description"`
}

// A demoBlog serves a feed, and does what often makes feed readers announce a post twice.
type demoBlog struct {
	mu      sync.Mutex
	posts   []demoPost // newest first
	written int
	builds  int
}

func newDemoBlog() *demoBlog {
	b := &demoBlog{}
	for days := 3; days > 0; days-- {
		b.write(time.Now().AddDate(0, 0, -days))
	}
	return b
}

func (b *demoBlog) write(at time.Time) {
	title := demoTitles[b.written%len(demoTitles)]
	if round := b.written / len(demoTitles); round > 0 {
		title += fmt.Sprintf(", part %d", round+1)
	}
	b.written++
	b.posts = slices.Insert(b.posts[:min(len(b.posts), demoWindow-1)], 0, demoPost{
		Title:       title,
		Link:        fmt.Sprintf("https://harbour.example.org/%d", b.written),
		GUID:        fmt.Sprintf("post-%d", b.written),
		Published:   at.Format(time.RFC1123Z),
		Description: fmt.Sprintf("Notice %d from the harbour office.", b.written),
	})
}

// act makes the change of a step, and describes it unless it is an ordinary new post.
func (b *demoBlog) act(step int) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch step % 8 {
	case 2:
		b.posts[0].Title += " (corrected)"
		return "corrects the title of its last post"
	case 4:
		b.builds++
		for i := range b.posts {
			b.posts[i].GUID = fmt.Sprintf("build-%d-%d", b.builds, i)
		}
		return "moves to new software, which gives every post a new guid"
	case 6:
		b.write(time.Now().AddDate(-2, 0, 0))
		return "pins a post from two years ago to the top"
	}
	b.write(time.Now())
	return ""
}

func (b *demoBlog) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	w.Header().Set("Content-Type", "application/rss+xml")
	_ = xml.NewEncoder(w).Encode(struct { // It fails only if the poller has gone.
		XMLName xml.Name   `xml:"rss"`
		Version string     `xml:"version,attr"`
		Title   string     `xml:"channel>title"`
		Link    string     `xml:"channel>link"`
		Posts   []demoPost `xml:"channel>item"`
	}{Version: "2.0", Title: "Harbour office", Link: "https://harbour.example.org/", Posts: b.posts})
}
