package notifier

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/feedlatch/feedlatch/store"
)

var gotifyFormat = format{
	name:      "gotify",
	batch:     1,
	secretURL: true,
	detect:    func(host, _ string) bool { return strings.HasPrefix(host, "gotify.") },
	options:   map[string]option{"priority": optionLike(`\d|10`, "a number from 0 to 10")},
	checkURL:  checkGotifyURL,
	render:    renderGotify,
	reply: func(code int, _ http.Header, body []byte) hint {
		return hint{final: refusal(code), reason: decodeReply[struct{ ErrorDescription string }](body).ErrorDescription}
	},
}

const gotifyTokenHeader = "X-Gotify-Key"

func checkGotifyURL(u *url.URL, w store.Webhook) error {
	for name := range w.Headers {
		if strings.EqualFold(name, gotifyTokenHeader) || strings.EqualFold(name, "Authorization") {
			return nil
		}
	}
	if u.Query().Get("token") == "" {
		return errors.New("the URL has no application token; write it as https://gotify.example.org/message?token=TOKEN")
	}
	return nil
}

type gotifyPayload struct {
	Title    string `json:"title"`
	Message  string `json:"message"`
	Priority *int   `json:"priority,omitempty"` // absent for the application's default
	Extras   struct {
		Notification struct {
			Click struct {
				URL string `json:"url"`
			} `json:"click,omitzero"`
			Image string `json:"bigImageUrl,omitempty"`
		} `json:"client::notification"`
	} `json:"extras,omitzero"`
}

func renderGotify(d draft) (Request, error) {
	u, err := d.url()
	if err != nil {
		return Request{}, err
	}
	// In a header, the token stays out of the access logs of proxies.
	query := u.Query()
	token := query.Get("token")
	query.Del("token")
	u.Path, u.RawQuery = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/message")+"/message", query.Encode()

	// Only the Android app knows the extras, so the link is in the text as well.
	m := d.chatMessage()
	payload := gotifyPayload{Title: m.title, Message: joinFilled("\n\n", m.summary, joinFilled("\n", m.byline(), m.link))}
	payload.Extras.Notification.Click.URL, payload.Extras.Notification.Image = m.link, m.image
	if priority, err := strconv.Atoi(optionOf(d.webhook, "priority")); err == nil {
		payload.Priority = &priority
	}
	r, err := jsonRequest(u.String(), payload)
	if token != "" {
		r.Header.Set(gotifyTokenHeader, d.hide(token))
	}
	return r, err
}
