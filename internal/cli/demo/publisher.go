package demo

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

const window = 8

var headlines = []string{
	"Tide tables for April", "The north pier reopens", "Ferry adds a bicycle deck", "Dredging starts on Monday",
	"New moorings for visitors", "Lighthouse open day", "Fuel berth changes its hours", "Regatta entries are open",
	"Seals on the slipway", "Winter lay-up rates", "Crane booked for Saturday", "Channel buoys repainted",
}

type post struct {
	Title       string `xml:"title"`
	Link        string `xml:"link"`
	GUID        string `xml:"guid"`
	Published   string `xml:"pubDate"`
	Description string `xml:"description"`
}

// A publisher is a blog with the usual bad habits.
type publisher struct {
	mu      sync.Mutex
	posts   []post // newest first
	written int
	builds  int
}

func newPublisher() *publisher {
	p := &publisher{}
	for days := 3; days > 0; days-- {
		p.write(time.Now().AddDate(0, 0, -days))
	}
	return p
}

func (p *publisher) write(at time.Time) {
	title := headlines[p.written%len(headlines)]
	if round := p.written / len(headlines); round > 0 {
		title += fmt.Sprintf(", part %d", round+1)
	}
	p.written++
	p.posts = slices.Insert(p.posts[:min(len(p.posts), window-1)], 0, post{
		Title:       title,
		Link:        fmt.Sprintf("https://harbour.example.org/%d", p.written),
		GUID:        fmt.Sprintf("post-%d", p.written),
		Published:   at.Format(time.RFC1123Z),
		Description: fmt.Sprintf("Notice %d from the harbour office.", p.written),
	})
}

// act takes the next step of the story, and says what it did if that was not a plain post.
func (p *publisher) act(step int) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch step % 8 {
	case 2:
		p.posts[0].Title += " (corrected)"
		return "corrects the title of its last post"
	case 4:
		p.builds++
		for i := range p.posts {
			p.posts[i].GUID = fmt.Sprintf("build-%d-%d", p.builds, i)
		}
		return "moves to new software, which gives every post a new guid"
	case 6:
		p.write(time.Now().AddDate(-2, 0, 0))
		return "pins a post from two years ago to the top"
	}
	p.write(time.Now())
	return ""
}

func (p *publisher) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.Header().Set("Content-Type", "application/rss+xml")
	_ = xml.NewEncoder(w).Encode(struct { // It fails only if the poller has gone.
		XMLName xml.Name `xml:"rss"`
		Version string   `xml:"version,attr"`
		Title   string   `xml:"channel>title"`
		Link    string   `xml:"channel>link"`
		Posts   []post   `xml:"channel>item"`
	}{Version: "2.0", Title: "Harbour office", Link: "https://harbour.example.org/", Posts: p.posts})
}
