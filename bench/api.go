package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/cookiejar"
	"strconv"
	"strings"
)

// An api is a client of a daemon, at its socket or with a key. It uses none of
// feedlatch's types, so that it can drive a binary of any version.
type api struct {
	client *http.Client
	origin string
	header http.Header
}

// as returns admin's client, acting for a user.
func (a api) as(user string) api {
	a.header = http.Header{"Feedlatch-User": {user}}
	return a
}

func feedName(feed int) string { return "feed-" + strconv.Itoa(feed) }

func newAPI(socket string) api {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return api{client: &http.Client{Timeout: waitLimit, Transport: &http.Transport{DialContext: dial}}, origin: "http://localhost"}
}

// signIn returns a client that has a key, and is signed in to the console with it.
func signIn(ctx context.Context, address, key string) (api, error) {
	jar, _ := cookiejar.New(nil) // It cannot fail without options.
	a := api{
		client: &http.Client{Timeout: waitLimit, Jar: jar, Transport: &http.Transport{MaxIdleConnsPerHost: pollsAtOnce}},
		origin: "http://" + address,
		header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
	}
	_, err := a.call(ctx, http.MethodPost, "/sign-in", "key="+key)
	a.header = http.Header{"Authorization": {"Bearer " + key}}
	return a, err
}

// A statusError is a reply that is no success.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return e.message }

// statusOf returns zero unless err is a statusError.
func statusOf(err error) int {
	if e, ok := errors.AsType[*statusError](err); ok {
		return e.status
	}
	return 0
}

// send copies the body of a successful reply to w.
func (a api) send(ctx context.Context, method, path, body string, w io.Writer) error {
	req, err := http.NewRequestWithContext(ctx, method, a.origin+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	maps.Copy(req.Header, a.header)
	resp, err := a.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode >= 300:
		reply, _ := io.ReadAll(resp.Body) // The status says enough.
		return &statusError{resp.StatusCode, fmt.Sprintf("%s %s: %s: %.500s", method, path, resp.Status, reply)}
	case resp.Request.URL.Path == "/sign-in":
		return fmt.Errorf("%s %s led to the sign-in page", method, path)
	}
	_, err = io.Copy(w, resp.Body)
	return err
}

func (a api) call(ctx context.Context, method, path, body string) ([]byte, error) {
	var reply bytes.Buffer
	err := a.send(ctx, method, path, body, &reply)
	return reply.Bytes(), err
}

// decode makes a request, and reads its reply into v.
func (a api) decode(ctx context.Context, method, path string, v any) error {
	reply, err := a.call(ctx, method, path, "")
	if err != nil {
		return err
	}
	return json.Unmarshal(reply, v)
}

func (a api) post(ctx context.Context, path, format string, args ...any) error {
	return a.send(ctx, http.MethodPost, path, fmt.Sprintf(format, args...), io.Discard)
}

func (a api) editWebhook(ctx context.Context, patch string) error {
	_, err := a.call(ctx, http.MethodPatch, "/v1/webhooks/hook", patch)
	return err
}

func (a api) nonePending(ctx context.Context) error {
	var webhook struct{ Deliveries struct{ Pending int } }
	if err := a.decode(ctx, http.MethodGet, "/v1/webhooks/hook", &webhook); err != nil || webhook.Deliveries.Pending == 0 {
		return err
	}
	return fmt.Errorf("%d deliveries are still pending", webhook.Deliveries.Pending)
}

func (a api) pollAll(ctx context.Context) error { return a.pollAt(ctx, "/v1/poll") }

func (a api) poll(ctx context.Context, feed int) error {
	return a.pollAt(ctx, "/v1/feeds/"+feedName(feed)+"/poll")
}

func (a api) pollAt(ctx context.Context, path string) error {
	reply, err := a.call(ctx, http.MethodPost, path, "")
	if at := bytes.Index(reply, []byte(`"failed"`)); at >= 0 {
		return fmt.Errorf("a poll %.300s", reply[at:])
	}
	return err
}

func (a api) metric(ctx context.Context, series string) (float64, error) {
	page, err := a.call(ctx, http.MethodGet, "/metrics", "")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(page)) {
		if value, ok := strings.CutPrefix(line, series+" "); ok {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("/metrics has no %s", series)
}

// databaseSize includes free pages.
func (a api) databaseSize(ctx context.Context) (megabytes, error) {
	size, err := a.metric(ctx, "feedlatch_database_size_bytes")
	return megabytes(size / 1e6), err
}
