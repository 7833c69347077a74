package simulation

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const (
	linkLife   = 15 * time.Minute
	signInLife = 7 * 24 * time.Hour
)

// An admission is a sign-in link, or a browser's sign-in.
type admission struct {
	name          string
	user          *user
	key           *key // that it goes back to; nil for the socket
	end           time.Time
	timesDisabled int // of the user, when it was made

	url     string // of a link
	used    bool
	cookies []*http.Cookie // of a sign-in
}

func (a *admission) String() string { return a.name }

func (s *sim) newAdmission(kind string, u *user, k *key, life time.Duration) *admission {
	return &admission{name: s.newName(kind), user: u, key: k, end: k.limit(time.Now().Add(life)), timesDisabled: u.timesDisabled}
}

func (a *admission) works() bool {
	keepsUser := a.user.exists() && a.user.timesDisabled == a.timesDisabled
	return keepsUser && !a.used && !hasEnded(a.end) && (a.key == nil || a.key.works())
}

// makeLink asks for a sign-in link, which is opened at once, at its end, or by a later step.
func (s *sim) makeLink() {
	s.needDisk()
	r, u := s.drawCaller("POST /v1/sign-in-links")
	if u.disabled {
		panic(&noObject{})
	}
	link := s.askForLink(r, u, "link")
	if link == nil {
		return
	}
	switch s.rand.IntN(5) {
	case 0:
		return
	case 1, 2:
		at := link.end.Add(oneOf(s, -timePrecision, timePrecision))
		s.say("%v pass", time.Until(at))
		s.pass(time.Until(at) / 2)
		s.askForLink(r, u, "later-link") // It must not prolong the first.
		s.pass(time.Until(at))
	}
	s.visit(link)
	s.visit(link)
}

// askForLink returns nil if that is refused, as it must be.
func (s *sim) askForLink(r request, u *user, kind string) *admission {
	s.say("%s asks with %s for a sign-in link", u, r.key)
	reply, opened := s.checkAccess(r)
	if !opened {
		return nil
	}
	var shown wire.SignInLink
	s.must(json.Unmarshal(reply, &shown))
	link := s.newAdmission(kind, u, r.key, linkLife)
	link.url, link.end = shown.URL, s.checkEnd(link.name, shown.ExpiresAt, link.end)
	s.links = append(s.links, link)
	return link
}

func (s *sim) openLink() {
	s.needDisk()
	s.visit(pick(s, latestOf(s.links, 3), nil))
}

// visit opens a link in a new browser, and sends its form.
func (s *sim) visit(link *admission) {
	s.say("a browser opens %s", link)
	s.count("sign-in links that work", link.works())
	s.count("sign-in links that are used", link.used && !hasEnded(link.end))
	s.count("sign-in links that have expired", !link.used && hasEnded(link.end))
	page := s.browse(http.MethodGet, link.url, nil, nil)
	if offered := page.status == http.StatusOK; offered != link.works() {
		s.failf("%s gets %d, and must offer to sign in: %t", link, page.status, !offered)
	}
	address, query, _ := strings.Cut(link.url, "?")
	form, err := url.ParseQuery(query)
	s.must(err)
	page = s.browse(http.MethodPost, address, form, nil)
	s.checkSignedIn(page, s.newAdmission("browser", link.user, link.key, signInLife), link.works())
	link.used = true
}

func (s *sim) signInWithKey() {
	s.needDisk()
	s.signInWith(s.pickKey())
}

func (s *sim) signInWith(k *key) {
	s.say("a browser signs in with %s", k)
	page := s.browse(http.MethodPost, publicURL+"/sign-in", url.Values{"key": {k.secret}}, nil)
	s.checkSignedIn(page, s.newAdmission("browser", k.owner, k, signInLife), k.works() && k.scope != wire.ScopeItems)
}

func (s *sim) checkSignedIn(page consolePage, signIn *admission, want bool) {
	if got := len(page.cookies) > 0; got != want {
		s.failf("a browser gets %d, and is signed in as %s: %t", page.status, signIn.user, got)
	}
	if want {
		signIn.cookies = page.cookies
		s.signIns = append(s.signIns, signIn)
	}
	s.checkSignIns()
}

// checkSignIns checks that each recent browser is its user's for as long as it should be, and can do no more than its key.
func (s *sim) checkSignIns() {
	for _, signIn := range latestOf(s.signIns, 5) {
		page := s.browse(http.MethodGet, publicURL+"/keys", nil, signIn.cookies)
		if got := page.status == http.StatusOK; got != signIn.works() {
			s.failf("%s gets %d, and must be signed in: %t", signIn, page.status, !got)
		}
		u, k := signIn.user, signIn.key
		s.count("sign-ins that have ended with their key", k != nil && !k.works() && !u.disabled)
		s.count("sign-ins of a user who was enabled again", !u.disabled && u.timesDisabled > signIn.timesDisabled)
		if !signIn.works() {
			continue
		}
		if !bytes.Contains(page.body, []byte(">"+u.name+"</bdi>")) {
			s.failf("%s is not signed in as %s", signIn, u)
		}
		if k != nil && k.scope != wire.ScopeFull {
			if page := s.browse(http.MethodPost, publicURL+"/keys", nil, signIn.cookies); page.status != http.StatusForbidden {
				s.failf("%s, signed in with the scope %s, asks for a key and gets %d", signIn, k.scope, page.status)
			}
			s.count("sign-ins that may only read", true)
		}
	}
}

type consolePage struct {
	status  int
	body    []byte
	cookies []*http.Cookie
}

// browse follows no redirect.
func (s *sim) browse(method, address string, form url.Values, cookies []*http.Cookie) consolePage {
	req, err := http.NewRequestWithContext(s.t.Context(), method, address, strings.NewReader(form.Encode()))
	s.must(err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, cookie := range cookies {
		req.AddCookie(cookie)
	}
	resp, err := s.daemon.public.RoundTrip(req)
	s.must(err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	s.must(err)
	return consolePage{resp.StatusCode, body, resp.Cookies()}
}
