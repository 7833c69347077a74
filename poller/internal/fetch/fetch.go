// Package fetch makes the HTTP requests for a document: with its credentials and
// validators, along its redirects, and within the limits of time and size. Its
// errors are written for a feed's owner, and hold no URL.
//
// It knows nothing of feeds, sites or the store.
package fetch

import (
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/publicsuffix"

	"github.com/feedlatch/feedlatch/internal/netguard"
)

const maxValidator = 4 << 10 // bytes

var (
	accept = []string{"application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8"}

	// Other codings are read too, but their decoders take megabytes each.
	acceptEncoding = []string{"gzip"}
)

// A Network carries requests, as [netguard.Transports] does.
type Network interface {
	For(netguard.Permit) http.RoundTripper
	AfterRedirect(ctx context.Context, p netguard.Permit, from, to *url.URL) netguard.Permit
}

// A Client holds what all requests share. Its fields must all be set, and not changed.
type Client struct {
	Network   Network
	UserAgent string
	Timeout   time.Duration // for all the requests of one chain together
	MaxBody   int64         // bytes, decompressed
}

// A Request names a document, and who asks for it.
type Request struct {
	URL     string // whose origin alone gets the credentials
	MovedTo string // if not empty, where to start in place of URL

	Username, Password string
	Headers            map[string]string
	Permit             netguard.Permit
}

// Validators are a reply's ETag and Last-Modified, byte for byte.
type Validators struct{ ETag, LastModified string }

// A Response is a document, a 304 or a redirect.
type Response struct {
	Redirected  bool // the chain has moved on, and the other fields are empty
	NotModified bool

	URL         *url.URL // the one that answered
	MovedTo     string   // where the permanent redirects at the start of the chain led
	Header      http.Header
	ContentType string
	Validators  Validators
	Body        Body
}

// A Chain is the requests for one document, one for each redirect. The caller
// makes them one by one, so that it can wait for each site in between; that time
// does not count towards the timeout.
type Chain struct {
	client  *Client
	home    *url.URL
	user    *url.Userinfo
	headers map[string]string

	url       *url.URL // of the next request
	previous  *url.URL // the URL that redirected to url, or nil
	permit    netguard.Permit
	timeLeft  time.Duration
	jar       *cookiejar.Jar // for the cookies that redirects set; nil before the first
	redirects int
	temporary bool // one of the redirects was temporary
	movedTo   string
}

// Start returns the chain for r. It sends nothing.
func (c *Client) Start(r Request) (*Chain, error) {
	home, err := url.Parse(r.URL)
	if err != nil || !isWeb(home) {
		return nil, errNotWeb
	}
	chain := &Chain{client: c, home: home, user: home.User, headers: r.Headers, url: home, permit: r.Permit, timeLeft: c.Timeout}
	if r.Username != "" || r.Password != "" {
		chain.user = url.UserPassword(r.Username, r.Password)
	}
	if r.MovedTo != "" {
		chain.previous = home
		chain.url, err = url.Parse(r.MovedTo)
		if err != nil {
			return nil, errNotWeb
		}
	}
	chain.url.User, chain.url.Fragment = nil, ""
	return chain, nil
}

// URL returns where the next request goes. It must not be changed.
func (c *Chain) URL() *url.URL { return c.url }

// Get makes the next request, with validators that [Chain.URL] gave earlier, if
// any. An error status is a *[StatusError]. The caller must release
// the response's body.
func (c *Chain) Get(ctx context.Context, v Validators, room Room) (Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := startTimeout(c.timeLeft, func() { cancel(errTimeout(c.client.Timeout)) })
	defer func() { c.timeLeft = timeout.pause() }()

	if c.previous != nil {
		c.permit = c.client.Network.AfterRedirect(ctx, c.permit, c.previous, c.url)
	}
	req, credentials := c.request(ctx, v)
	resp, err := c.client.Network.For(c.permit).RoundTrip(req)
	if err != nil {
		return Response{}, networkError(ctx, err)
	}
	defer resp.Body.Close()

	switch {
	case resp.StatusCode == http.StatusNotModified:
		return Response{NotModified: true, URL: c.url, MovedTo: c.movedTo, Header: resp.Header}, nil
	case isRedirect(resp.StatusCode):
		drain(resp)
		err := c.follow(resp.Header.Get("Location"), resp)
		return Response{Redirected: err == nil}, err
	case resp.StatusCode < 200 || resp.StatusCode > 299:
		drain(resp)
		return Response{}, NewStatusError(resp, credentials)
	}
	body, err := c.client.readBody(ctx, resp, timeout, room)
	if err != nil {
		return Response{}, err
	}
	return Response{
		URL:         c.url,
		MovedTo:     c.movedTo,
		Header:      resp.Header,
		ContentType: strings.Join(resp.Header["Content-Type"], "; "),
		Validators:  Validators{validator(resp.Header, "Etag"), validator(resp.Header, "Last-Modified")},
		Body:        body,
	}, nil
}

// request builds the next request, and reports whether it carries credentials.
// Any of the feed's headers but User-Agent, Accept and Accept-Language counts as one.
func (c *Chain) request(ctx context.Context, v Validators) (req *http.Request, credentials bool) {
	header := http.Header{"User-Agent": {c.client.UserAgent}, "Accept": accept, "Accept-Encoding": acceptEncoding}
	req = (&http.Request{Method: http.MethodGet, URL: c.url, Header: header}).WithContext(ctx)
	trusted := c.url == c.home || netguard.SameOrigin(c.home, c.url)
	if c.user != nil && trusted {
		password, _ := c.user.Password()
		req.SetBasicAuth(c.user.Username(), password)
		credentials = true
	}
	for name, value := range c.headers {
		name = http.CanonicalHeaderKey(name)
		switch {
		case name == "User-Agent", name == "Accept", name == "Accept-Language":
			header.Set(name, value)
		case name == "Accept-Encoding", !trusted:
		case name == "Host":
			req.Host = value
			credentials = true
		default:
			header.Set(name, value)
			credentials = true
		}
	}
	if v.ETag != "" {
		header["If-None-Match"] = []string{v.ETag}
	}
	if v.LastModified != "" {
		header["If-Modified-Since"] = []string{v.LastModified}
	}
	if c.jar != nil {
		for _, cookie := range c.jar.Cookies(c.url) {
			req.AddCookie(cookie)
		}
	}
	return req, credentials
}

// validator returns a header's value, if that can be sent back.
func validator(h http.Header, name string) string {
	v := h.Get(name)
	if len(v) > maxValidator || !httpguts.ValidHeaderFieldValue(v) {
		return ""
	}
	return v
}

// drain reads a short body that nobody wants, so that its connection is reused.
func drain(resp *http.Response) {
	if resp.ContentLength > 0 && resp.ContentLength <= 16<<10 {
		_, _ = io.Copy(io.Discard, resp.Body) // an error only costs the connection
	}
}

// A timeout calls a function when its time is up, and can be paused.
type timeout struct {
	timer *time.Timer
	left  time.Duration
	since time.Time
}

func startTimeout(d time.Duration, expire func()) *timeout {
	return &timeout{time.AfterFunc(d, expire), d, time.Now()}
}

// pause returns the time that is left.
func (t *timeout) pause() time.Duration {
	t.timer.Stop()
	t.left -= time.Since(t.since)
	return t.left
}

func (t *timeout) resume() {
	t.since = time.Now()
	t.timer.Reset(t.left)
}

const (
	maxRedirects = 10
	maxLocation  = 8 << 10 // bytes
)

func isRedirect(status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}

// Refresh moves the chain on from a document that only leads to location, as a
// temporary redirect would. header is that of the document.
func (c *Chain) Refresh(location string, header http.Header) error {
	return c.follow(location, &http.Response{StatusCode: http.StatusFound, Header: header})
}

// follow moves the chain to where a redirect points.
func (c *Chain) follow(location string, resp *http.Response) error {
	if c.redirects == maxRedirects {
		return errTooManyRedirects
	}
	next, err := c.url.Parse(location)
	if err != nil || location == "" || len(location) > maxLocation || !isWeb(next) {
		return errBadLocation
	}
	next.User, next.Fragment = nil, ""

	if c.jar == nil {
		c.jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
	}
	c.jar.SetCookies(c.url, resp.Cookies())
	if resp.StatusCode != http.StatusMovedPermanently && resp.StatusCode != http.StatusPermanentRedirect {
		c.temporary = true
	}
	if !c.temporary {
		c.movedTo = next.String()
	}
	c.previous, c.url = c.url, next
	c.redirects++
	return nil
}

func isWeb(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}
