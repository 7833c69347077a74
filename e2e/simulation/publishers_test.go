package simulation

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

// A host serves every blog, in its own manner.
type host struct {
	name   string
	site   *site
	manner manner
}

func (h *host) String() string { return h.name }

// A site is the hosts that share per_host and Retry-After.
type site struct {
	name      string
	fetches   []*fetch  // those that may still overlap a new one
	busyUntil time.Time // the end of the last slow reply
	holds     map[*user]*hold
}

// A hold is a pause that a site has asked of one user. The daemon may stop the user's
// requests until heldUntil, and must stop them from closedSince to closedUntil.
type hold struct {
	heldUntil                time.Time
	closedSince, closedUntil time.Time
	savedUntil               time.Time // what is left of closedUntil after a restart
}

func newSite(name string) *site { return &site{name: name, holds: map[*user]*hold{}} }

func (s *site) holdOf(u *user) *hold {
	if s.holds[u] == nil {
		s.holds[u] = &hold{}
	}
	return s.holds[u]
}

// listedEntries is how many a blog lists. A feed may miss those that leave between its polls.
const listedEntries = 10

type blog struct {
	name     string
	variable string  // whose value is the name
	entries  []entry // oldest first; replaced at each change
	version  int
	gone     bool
	movedTo  *host
	redirect int // the status code, with movedTo
}

func (b *blog) String() string { return b.name }

type post struct {
	name string
	blog string
	ad   bool
	date time.Time
}

// An entry is one revision of a post, from 1 up.
type entry struct {
	*post
	revision int
}

func (e entry) String() string { return e.name }

// title gains and loses the words that filters look for, by the post's name and revision.
func (e entry) title() string {
	title := fmt.Sprintf("%s %s revision %d", e.name, e.blog, e.revision)
	luck := sha256.Sum256([]byte(title))
	if luck[0]%2 == 0 {
		title += " critical"
	}
	if flipped := e.revision > 1 && luck[1]%4 == 0; e.ad != flipped {
		title += " sponsored"
	}
	return title
}

func postName(title string) string {
	name, _, _ := strings.Cut(title, " ")
	return name
}

// linkFor returns the link of the post with a title.
func linkFor(title string) string {
	words := strings.Fields(title)
	return fmt.Sprintf("https://blogs.test/%s/%s", words[1], words[0])
}

func attachmentFor(title, key string) string { return linkFor(title) + ".pdf?key=" + key }

func (b *blog) publish(name string, ad bool) {
	p := &post{name: name, blog: b.name, ad: ad, date: time.Now().Truncate(time.Second)}
	if len(b.entries) > 0 {
		p.date = latest(p.date, b.entries[len(b.entries)-1].date.Add(time.Second))
	}
	kept := b.entries[max(len(b.entries)+1-listedEntries, 0):]
	b.entries = append(kept, entry{p, 1})
	b.version++
}

func (b *blog) serve(w http.ResponseWriter, r *http.Request) {
	etag := fmt.Sprintf(`"%s-%d"`, b.name, b.version)
	w.Header().Set("ETag", etag)
	// Only ten seconds of max-age are left, so this must slow no feed.
	w.Header().Set("Cache-Control", "max-age=3600")
	w.Header().Set("Age", "3590")
	if r.Header.Get("If-None-Match") == etag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	fmt.Fprintf(w, `<rss version="2.0"><channel><title>%s</title>`, b.name)
	for _, e := range slices.Backward(b.entries) {
		fmt.Fprintf(w, "<item><guid>%s</guid><link>%s</link><title>%s</title><pubDate>%s</pubDate>",
			e.name, linkFor(e.title()), e.title(), e.date.Format(time.RFC1123Z))
		if key := r.URL.Query().Get("key"); key != "" {
			fmt.Fprintf(w, `<enclosure type="application/pdf" url="%s"/>`, attachmentFor(e.title(), key))
		}
		fmt.Fprint(w, "</item>")
	}
	fmt.Fprint(w, "</channel></rss>")
}

// An address is a URL of a blog. Each feed and preview has its own, so that a
// request shows whom it is for.
type address struct {
	leftAt time.Time // when its feed was given another; the edit takes a while, and polls go on

	name  string
	owner *user
	host  *host
	blog  *blog
	feed  *feed // nil for a preview

	edit         *urlEdit  // that is taking its feed away; mu guards it
	previewing   bool      // the next request without validators is a preview's; mu guards it
	previewedAt  time.Time // when that request ended
	ignoresHolds bool      // a preview without a daemon does not open the store
	private      bool      // it has been asked with credentials
	redirects    int       // that have not been followed yet
	sites        map[*site]bool
}

func (a *address) url() string { return fmt.Sprintf("https://%s/%s/%s", a.host, a.blog, a.name) }

func (s *sim) newAddress(owner *user, h *host, b *blog) *address {
	a := &address{name: s.newName("url"), owner: owner, host: h, blog: b, sites: map[*site]bool{h.site: true}}
	s.locked(func() { s.addresses[a.name] = a })
	return a
}

// A fetch is one request to a publisher.
type fetch struct {
	host       *host
	address    *address
	credential string
	preview    bool
	moved      bool // it asks for where a redirect has pointed
	overtaken  bool // by an edit of its feed's URL
	manner     manner
	start, end time.Time // as far as the checks have come
}

func (s *sim) publisher(h *host) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		f := &fetch{host: h, credential: credentialIn(r), preview: query.Has("preview"), moved: query.Has("moved")}
		s.locked(func() {
			f.address, f.manner = s.addresses[path.Base(r.URL.Path)], h.manner
			if f.address.previewing && !f.moved && r.Header.Get("If-None-Match") == "" {
				f.preview, f.address.previewing = true, false
			}
		})
		what := "GET " + r.Host + r.RequestURI
		s.observe(what, func(at time.Time) { s.fetchBegan(f, at) })
		signal(s.fetchBegins)

		reply := f.waitForReply(s, r)
		s.observe(fmt.Sprintf("%s: %v (abandoned: %t)", what, reply.manner, reply.abandoned), func(at time.Time) { s.fetchEnded(f, reply, at) })
		switch {
		case reply.abandoned:
		case !reply.manner.works():
			reply.manner.refuse(w)
		case reply.redirects:
			location := fmt.Sprintf("https://%s%s?moved&key=%s", reply.blog.movedTo, r.URL.Path, query.Get("key"))
			if f.preview {
				location += "&preview"
			}
			http.Redirect(w, r, location, reply.blog.redirect)
		default:
			reply.blog.serve(w, r)
		}
	}
}

// A document is a publisher's reply.
type document struct {
	manner    manner
	blog      blog // as it was then
	abandoned bool // the client left first
	redirects bool
}

func (f *fetch) waitForReply(s *sim, r *http.Request) document {
	d := document{manner: f.manner, abandoned: !f.manner.wait(r)}
	s.locked(func() {
		d.blog = *f.address.blog
		if f.address.edit != nil {
			s.askAfterReply(f.address.edit, f)
		}
	})
	if d.manner.works() && d.blog.gone {
		d.manner.status = http.StatusGone
	}
	d.redirects = !d.abandoned && d.manner.works() && d.blog.movedTo != nil && !f.moved
	return d
}
