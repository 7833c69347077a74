package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
)

// An api is a client of a daemon's socket. It uses none of feedlatch's types, so
// that it can drive a binary of any version.
type api struct {
	client *http.Client
	user   string // empty for admin
}

func (a api) as(user string) api { return api{a.client, user} }

func feedName(feed int) string { return "feed-" + strconv.Itoa(feed) }

func newAPI(socket string) api {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return api{client: &http.Client{Timeout: waitLimit, Transport: &http.Transport{DialContext: dial}}}
}

func (a api) call(ctx context.Context, method, path, body string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, "http://localhost"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if a.user != "" {
		req.Header.Set("Feedlatch-User", a.user)
	}
	resp, err := a.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode >= 300 {
		return nil, fmt.Errorf("%s %s: %s: %.500s", method, path, resp.Status, reply)
	}
	return reply, err
}

func (a api) editWebhook(ctx context.Context, patch string) error {
	_, err := a.call(ctx, http.MethodPatch, "/v1/webhooks/hook", patch)
	return err
}

func (a api) nonePending(ctx context.Context) error {
	reply, err := a.call(ctx, http.MethodGet, "/v1/webhooks/hook", "")
	if err != nil {
		return err
	}
	var webhook struct{ Deliveries struct{ Pending int } }
	if err := json.Unmarshal(reply, &webhook); err != nil || webhook.Deliveries.Pending == 0 {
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
