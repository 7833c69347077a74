package simulation

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	storemodel "github.com/feedlatch/feedlatch/store/model"
)

// A club has one blog at a few URLs, which its members follow with and without credentials.
// A request does not show whom it is for, so these users are apart from the model's. But
// each document has its own number as its title, so a feed shows which reply it has read.
type club struct {
	members []*member

	// mu guards these.
	posts     []clubPost // oldest first, and all listed; replaced at each change
	version   int
	replies   []*clubReply  // by number
	nextDelay time.Duration // of the next reply alone
}

type clubPost struct {
	name     string
	revision int // from 1 up
}

func (p clubPost) String() string { return p.name }
func (p clubPost) title() string  { return fmt.Sprintf("%s revision %d", p.name, p.revision) }

// A clubReply has the posts as they were when its request began.
type clubReply struct {
	number     int
	page       string
	credential string
	version    int
	start, end time.Time
	reader     *member // the first that is known to have read it
}

func (r *clubReply) String() string {
	return fmt.Sprintf("reply %d (%s for %q, version %d)", r.number, r.page, r.credential, r.version)
}

type member struct {
	user
	feedID   int64
	periods  []period // oldest first
	baseline int      // how many posts there were when it joined
	shown    int      // the version that its feed was last shown with
	got      []clubDelivery
}

// A period is when a feed may have had an access. Periods overlap for as long as an edit takes.
type period struct {
	access
	from, until time.Time // the last has no end
}

func (p period) covers(at time.Time) bool {
	return !at.Before(p.from) && (p.until.IsZero() || !at.After(p.until))
}

func (m *member) access() access { return m.periods[len(m.periods)-1].access }

type clubDelivery struct {
	id      string
	event   int64 // its number, which is in the order of the polls
	title   string
	update  bool
	version int
}

// An access is where and as whom a feed asks for the club's blog.
type access struct {
	page    string
	way     way
	account string
}

// A way is how a feed gives its account.
type way string

const (
	anonymously way = "anonymously"
	inURL       way = "in the URL"
	byLogin     way = "by username and password"
	byUsername  way = "by a username alone"
	byPassword  way = "by a password alone"
	byHeader    way = "in a header"
)

var ways = []way{anonymously, inURL, byLogin, byUsername, byPassword, byHeader}

func (a access) String() string { return fmt.Sprintf("%s as %s, %s", a.page, a.account, a.way) }

func (a access) settings() storemodel.Feed {
	f := storemodel.Feed{URL: "https://club.test/" + a.page}
	switch a.way {
	case inURL:
		f.URL = fmt.Sprintf("https://member:%s@club.test/%s", a.account, a.page)
	case byLogin:
		f.Username, f.Password = "member", a.account
	case byUsername:
		f.Username = a.account
	case byPassword:
		f.Password = a.account
	case byHeader:
		f.Headers = headersWith(a.account)
	}
	return f
}

func (a access) url() string { return a.settings().URL }

// credential is what the club sees of the account.
func (a access) credential() string {
	switch a.way {
	case inURL, byLogin:
		return "member:" + a.account
	case byUsername:
		return a.account + ":"
	case byPassword:
		return ":" + a.account
	case byHeader:
		return a.account
	}
	return ""
}

func (s *sim) serveClub() {
	s.club.posts = []clubPost{{"club-first", 1}}
	s.network.Handle("club.test", http.HandlerFunc(s.serveClubFeed))
	s.network.Handle("members.test", http.HandlerFunc(s.receiveForMember))
}

func (s *sim) serveClubFeed(w http.ResponseWriter, r *http.Request) {
	c := &s.club
	reply := &clubReply{page: path.Base(r.URL.Path), credential: r.Header.Get(credentialHeader), start: time.Now()}
	if username, password, ok := r.BasicAuth(); ok {
		reply.credential = username + ":" + password
	}
	var posts []clubPost
	var m manner
	s.locked(func() {
		posts, m.delay, c.nextDelay = c.posts, c.nextDelay, 0
		reply.number, reply.version, reply.end = len(c.replies), c.version, reply.start.Add(latency+m.delay)
		c.replies = append(c.replies, reply)
	})
	s.note(fmt.Sprintf("the club %v with %s", m, reply))
	if !m.wait(r) {
		return
	}
	etag := fmt.Sprintf(`"%d"`, reply.version)
	w.Header().Set("ETag", etag)
	if r.Header.Get("If-None-Match") == etag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	fmt.Fprintf(w, `<rss version="2.0"><channel><title>%d</title>`, reply.number)
	for _, p := range slices.Backward(posts) {
		fmt.Fprintf(w, "<item><guid>%s</guid><title>%s</title></item>", p, p.title())
	}
	fmt.Fprint(w, "</channel></rss>")
}

func (s *sim) receiveForMember(_ http.ResponseWriter, r *http.Request) {
	var got struct {
		ID, Type string
		Data     struct {
			Feed struct{ Title string }
			Item struct {
				ID    int64
				Title string
			}
		}
	}
	if json.NewDecoder(r.Body).Decode(&got) != nil {
		return // The daemon stopped while it sent this.
	}
	name := path.Base(r.URL.Path)
	s.observe(fmt.Sprintf("%s gets %+v", name, got), func(time.Time) {
		members := s.club.members
		m := members[slices.IndexFunc(members, func(m *member) bool { return m.name == name })]
		reply := s.checkReply(m, got.Data.Feed.Title)
		s.checkClubDelivery(m, clubDelivery{got.ID, got.Data.Item.ID, got.Data.Item.Title, strings.HasSuffix(got.Type, "updated"), reply.version})
	})
}
