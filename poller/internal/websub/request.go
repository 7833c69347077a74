package websub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/httpfail"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/poller/internal/fetch"
)

const maxRedirects = 5

// request asks the hub to subscribe or unsubscribe. The guard treats the hub as a
// place that the feed has redirected to. The error holds no URL, and nothing of
// the hub's reply but its status.
func (s *Subscriber) request(ctx context.Context, client *fetch.Client, sub *subscription, mode string, followers []int64) error {
	form := url.Values{"hub.mode": {mode}, "hub.topic": {sub.Topic}, "hub.callback": {sub.callback()}}
	form.Set("hub.verify", "async") // no longer in the standard, but WordPress.com's hub needs it
	if mode == modeSubscribe {
		// A hub on http:// gets the secret too, since a forged push can only cause a poll.
		form.Set("hub.secret", sub.Secret)
		form.Set("hub.lease_seconds", strconv.Itoa(int(wantedLease/time.Second)))
	}
	from, err := url.Parse(sub.Feed)
	if err != nil {
		return errors.New("the feed's URL is not valid")
	}
	permit, location := sub.Permit, sub.Hub
	for range 1 + maxRedirects {
		hub := webURL(from, location)
		if hub == nil {
			return errors.New("the hub redirected to no http or https address")
		}
		permit = client.Network.AfterRedirect(ctx, permit, from, hub)
		var resp *http.Response
		err := s.env.Send(ctx, hub, followers, func() (err error) {
			resp, err = post(ctx, client, permit, hub, form) //nolint:bodyclose // post has closed it
			if err == nil && resp.StatusCode >= 400 {
				return fetch.NewStatusError(resp, false)
			}
			return err
		})
		if resp == nil {
			return err
		}
		switch status := resp.StatusCode; {
		case status >= 200 && status <= 299:
			return nil
		case status < 300 || status > 399 || status == http.StatusSeeOther:
			return fmt.Errorf("the hub answered with status %d", status)
		}
		from, location = hub, resp.Header.Get("Location")
	}
	return errors.New("the hub redirected too many times")
}

// post returns the reply with its body closed.
func post(ctx context.Context, client *fetch.Client, permit netguard.Permit, hub *url.URL, form url.Values) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, client.Timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, hub.String(), strings.NewReader(form.Encode()))
	if err != nil {
		return nil, errors.New("the hub's address is not valid")
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("User-Agent", client.UserAgent)
	resp, err := client.Network.For(permit).RoundTrip(req)
	if blocked, ok := errors.AsType[*netguard.BlockedError](err); ok {
		return nil, fmt.Errorf("the hub's address is refused: %w", blocked)
	}
	if err != nil {
		cause, _ := httpfail.Describe(err, "hub")
		return nil, errors.New(cause)
	}
	resp.Body.Close()
	return resp, nil
}
