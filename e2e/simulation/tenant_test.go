package simulation

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"time"
)

const (
	textSize = 1200

	// mostPerEntry is what an entry with that text may count against the quota.
	mostPerEntry = 3 * textSize

	// mostPerAlert is the same for an alert, with its delivery to the pager.
	mostPerAlert = textSize
)

// A tenant is a user with little storage. The model takes every entry to stay stored, so
// this user is apart from it. They meet the same restarts, reloads and broken disks.
type tenant struct {
	user     *user // nil until an operation needs it
	journals []*journal
	vaults   []*vault

	quota      int64
	leastQuota int64 // since the last check
}

// A journal is one of the tenant's feeds. It lists all its texts, so none is missed while it waits.
type journal struct {
	name     string
	followed bool // by the vaults; the texts of the other are owed to nobody
	feedID   int64
	texts    []*text // oldest first; mu guards the slice
	read     int     // how many of them a poll has saved, as of the last check

	alerts, recoveries int
	alertReason        string // of the last
}

func (j *journal) String() string { return j.name }
func (j *journal) path() string   { return "/v1/feeds/" + j.name }

type text struct {
	title, body string
	journal     *journal
	index       int   // in its journal
	event       int64 // its number, once a search has shown it
	dropped     bool
	wasUnowed   bool // at the last check
}

func (x *text) String() string { return x.title }

// isOlder reports whether x is known to have been stored before other.
func (x *text) isOlder(other *text) bool {
	if x.journal == other.journal {
		return x.index < other.index
	}
	return x.event != 0 && x.event < other.event
}

// A vault is one of the tenant's webhooks.
type vault struct {
	name   string
	paused bool
	got    map[string]string // the delivery's id, by title
}

func (v *vault) String() string { return v.name }

func (t *tenant) isOwed(x *text) bool {
	return x.journal.followed && slices.ContainsFunc(t.vaults, func(v *vault) bool { return v.got[x.title] == "" })
}

func (t *tenant) isUnowed(x *text) bool { return !t.isOwed(x) }

// newText has a body that no store could compress by much.
func (j *journal) newText(r *rand.Rand) *text {
	noise := make([]byte, base64.RawURLEncoding.DecodedLen(textSize))
	for i := range noise {
		noise[i] = byte(r.Uint32())
	}
	index := len(j.texts)
	return &text{title: fmt.Sprint(j.name, "-", index), body: base64.RawURLEncoding.EncodeToString(noise), journal: j, index: index}
}

func (s *sim) serveTenant() {
	t := &s.tenant
	t.journals = []*journal{{name: "letters", followed: true}, {name: "diary"}}
	t.vaults = []*vault{{name: "cellar", got: map[string]string{}}, {name: "attic", got: map[string]string{}}}
	s.network.Handle("journals.test", http.HandlerFunc(s.serveJournal))
	s.network.Handle("tenant.test", http.HandlerFunc(s.receiveForTenant))
}

func named[T fmt.Stringer](objects []T, name string) T {
	return objects[slices.IndexFunc(objects, func(object T) bool { return object.String() == name })]
}

func (s *sim) serveJournal(w http.ResponseWriter, r *http.Request) {
	j := named(s.tenant.journals, path.Base(r.URL.Path))
	var texts []*text
	s.locked(func() { texts = j.texts })
	s.note(fmt.Sprintf("GET %s, which has %d texts", j, len(texts)))
	etag := fmt.Sprintf(`"%d"`, len(texts))
	w.Header().Set("ETag", etag)
	if r.Header.Get("If-None-Match") == etag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	fmt.Fprint(w, `<rss version="2.0"><channel><title>Journal</title>`)
	for _, x := range slices.Backward(texts) {
		fmt.Fprintf(w, "<item><guid>%s</guid><title>%[1]s</title><description>%s</description></item>", x, x.body)
	}
	fmt.Fprint(w, "<item><guid>first</guid><title>first</title></item></channel></rss>")
}

func (s *sim) receiveForTenant(_ http.ResponseWriter, r *http.Request) {
	var got struct {
		ID, Type string
		Data     struct {
			Feed  struct{ Name string }
			Item  struct{ Title, ContentHTML string }
			Alert struct{ Reason string }
		}
	}
	if json.NewDecoder(r.Body).Decode(&got) != nil {
		return // The daemon stopped while it sent this.
	}
	name, title := path.Base(r.URL.Path), got.Data.Item.Title
	s.observe(fmt.Sprintf("%s gets %s %s %s", name, got.ID, got.Type, title), func(time.Time) {
		t := &s.tenant
		j := named(t.journals, got.Data.Feed.Name)
		isRepeat := s.ids[got.ID] != ""
		s.ids[got.ID] = name
		switch {
		case isRepeat: // after a crash
		case got.Type == "feed.failing":
			j.alerts, j.alertReason = j.alerts+1, got.Data.Alert.Reason
		case got.Type == "feed.recovered":
			j.recoveries++
		default:
			s.checkTextArrived(named(t.vaults, name), j, got.ID, title, got.Data.Item.ContentHTML)
		}
	})
}
