package poller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/publicsuffix"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/store"
)

const (
	maxRedirects = 10
	maxValidator = 4 << 10 // bytes
)

var accept = []string{"application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8"}

// A reply is the end of a chain of redirects. Its body must be released.
type reply struct {
	status      int
	url         *url.URL
	movedTo     string // where the permanent redirects at the start of the chain led
	contentType string
	validators  validators
	body        body
}

// A deadline is a timeout that can stand still.
type deadline struct {
	timer *time.Timer
	left  time.Duration
	since time.Time
}

func (d *deadline) pause() {
	d.timer.Stop()
	d.left -= time.Since(d.since)
}

func (d *deadline) resume() {
	d.since = time.Now()
	d.timer.Reset(d.left)
}

// fetch requests a job's feed, from movedTo if that is not empty. Any answer but
// a document or a 304 is an error, which holds no URL.
func (p *Poller) fetch(j *job, movedTo string, v validators) (r reply, err error) {
	defer func() { p.fetched(j, err) }()
	s := p.settings.Load()
	ctx, cancel := context.WithCancelCause(j.caller.ctx)
	defer cancel(nil)
	d := &deadline{time.AfterFunc(s.Timeout, func() { cancel(s.errTimeout) }), s.Timeout, time.Now()}
	defer d.timer.Stop()

	resp, err := s.follow(ctx, &j.info.Feed, movedTo, v, &r, func(next string) error {
		d.pause()
		defer d.resume()
		return p.visit(ctx, j, next)
	})
	if err != nil {
		return r, networkError(ctx, err)
	}
	defer resp.Body.Close()
	switch r.status = resp.StatusCode; {
	case r.status == http.StatusNotModified:
		return r, nil
	case r.status < 200 || r.status > 299:
		drain(resp)
		return r, newStatusError(resp, p.now())
	case resp.ContentLength > s.MaxBody:
		return r, errTooLarge(s.MaxBody)
	}
	r.body, err = p.room.read(ctx, resp.Body, s.MaxBody, d)
	if err != nil {
		r.body.release()
		return r, networkError(ctx, err)
	}
	r.contentType = strings.Join(resp.Header["Content-Type"], "; ")
	r.validators = validators{hashOf(r.url.String()), validator(resp.Header, "Etag"), validator(resp.Header, "Last-Modified")}
	return r, nil
}

// validator returns a header's value, if that can be sent back.
func validator(h http.Header, name string) string {
	if v := h.Get(name); len(v) <= maxValidator && httpguts.ValidHeaderFieldValue(v) {
		return v
	}
	return ""
}

// follow makes the requests of one poll, and notes in r where they led. It
// calls visit before it follows a redirect.
func (s *settings) follow(ctx context.Context, f *store.Feed, movedTo string, v validators, r *reply, visit func(string) error) (*http.Response, error) {
	home, err := url.Parse(f.URL)
	if r.url = home; err == nil && movedTo != "" {
		r.url, err = url.Parse(movedTo)
	}
	if err != nil || !isWebURL(f.URL) {
		return nil, errors.New("the feed's URL is not a web address; write one like https://example.org/feed.xml")
	}
	user := home.User
	if f.Username != "" || f.Password != "" {
		user = url.UserPassword(f.Username, f.Password)
	}
	transport := s.transport(netguard.Permit{Admin: cmp.Or(f.UserID, store.AdminID) == store.AdminID, Private: f.AllowPrivate})

	var jar *cookiejar.Jar
	for redirects, permanent := 0, true; ; redirects++ {
		r.url.User, r.url.Fragment = nil, ""
		req := s.request(ctx, r.url, f.Headers, user, sameOrigin(home, r.url))
		if v.of != 0 && v.of == hashOf(r.url.String()) {
			setIfAny(req.Header, "If-None-Match", v.etag)
			setIfAny(req.Header, "If-Modified-Since", v.lastModified)
		}
		if jar != nil {
			for _, c := range jar.Cookies(r.url) {
				req.AddCookie(c)
			}
		}
		resp, err := transport.RoundTrip(req)
		if err != nil || !isRedirect(resp.StatusCode) {
			return resp, err
		}
		drain(resp)
		resp.Body.Close()

		if redirects == maxRedirects {
			return nil, fmt.Errorf("the server redirects more than the limit of %d times; check the URL in a browser", maxRedirects)
		}
		if cookies := resp.Cookies(); len(cookies) > 0 {
			if jar == nil {
				jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
			}
			jar.SetCookies(r.url, cookies)
		}
		location := resp.Header.Get("Location")
		next, err := r.url.Parse(location)
		if err != nil || location == "" || len(location) > maxURL || !isWebURL(next.String()) {
			return nil, errors.New("the server redirects to something that is not a web address" + askPublisher)
		}
		next.User, next.Fragment, r.url = nil, "", next
		if err := visit(next.String()); err != nil {
			return nil, err
		}
		if permanent = permanent && (resp.StatusCode == http.StatusMovedPermanently || resp.StatusCode == http.StatusPermanentRedirect); permanent {
			r.movedTo = next.String()
		}
	}
}

// request sends the feed's credentials, and headers that could be some, only if trusted.
func (s *settings) request(ctx context.Context, u *url.URL, headers map[string]string, user *url.Userinfo, trusted bool) *http.Request {
	req := (&http.Request{Method: http.MethodGet, URL: u, Header: http.Header{"User-Agent": s.userAgent, "Accept": accept}}).WithContext(ctx)
	if user != nil && trusted {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	for name, value := range headers {
		switch name = http.CanonicalHeaderKey(name); {
		case name == "Accept-Encoding": // it would stop net/http from decompressing
		case name == "Host" && trusted:
			req.Host = value
		case trusted, name == "User-Agent", name == "Accept", name == "Accept-Language":
			req.Header.Set(name, value)
		}
	}
	return req
}

// sameOrigin also accepts the step from http to https on the usual ports.
func sameOrigin(home, u *url.URL) bool {
	if !strings.EqualFold(home.Hostname(), u.Hostname()) {
		return false
	}
	if home.Scheme == u.Scheme {
		return port(home) == port(u)
	}
	return u.Scheme == "https" && port(home) == "80" && port(u) == "443"
}

func port(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

func setIfAny(h http.Header, name, value string) {
	if value != "" {
		h[name] = []string{value}
	}
}

func isRedirect(status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}

// drain reads a short body that nobody wants, so that its connection is reused.
func drain(resp *http.Response) {
	if resp.ContentLength > 0 && resp.ContentLength <= 16<<10 {
		_, _ = io.Copy(io.Discard, resp.Body) // an error only costs the connection
	}
}
