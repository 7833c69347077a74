package format

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/feedlatch/feedlatch/store/model"
)

var gotifyFormat = Format{
	name:      "gotify",
	Batch:     1,
	secretURL: true,
	detect:    func(host, _ string) bool { return strings.HasPrefix(host, "gotify.") },
	options:   map[string]option{"priority": optionLike(`\d|10|(?i)default`, "a number from 0 to 10, or default for the application's own")},
	checkURL:  checkGotifyURL,
	render:    renderGotify,
	renderDigest: func(d draft) (Request, error) {
		return postGotify(d, chatMessage{title: d.headline()}, d.plainDigest(verbatim, verbatim))
	},
	markup: plainMarkup(postGotify),
	reply: func(code int, _ http.Header, body []byte) Hint {
		return Hint{Final: refusal(code), Reason: decodeReply[struct{ ErrorDescription string }](body).ErrorDescription}
	},
}

const (
	gotifyTokenHeader = "X-Gotify-Key"

	// An application's own default starts as 0, for which the Android app shows
	// no notification. From 4 to 7 it shows one, with a sound.
	gotifyUsualPriority = "5"
)

func checkGotifyURL(u *url.URL, w model.Webhook) error {
	if hasHeader(w, gotifyTokenHeader) || hasHeader(w, "Authorization") {
		return nil
	}
	if u.Query().Get("token") == "" {
		return errors.New("the URL has no application token; write it as https://gotify.example.org/message?token=TOKEN")
	}
	return nil
}

type gotifyPayload struct {
	Title    string `json:"title,omitempty"`
	Message  string `json:"message"`
	Priority *int   `json:"priority,omitempty"` // absent for the application's default
	Extras   struct {
		Notification struct {
			Click struct {
				URL string `json:"url"`
			} `json:"click,omitzero"`
			Image string `json:"bigImageUrl,omitempty"`
		} `json:"client::notification,omitzero"`
		Display struct {
			ContentType string `json:"contentType"`
		} `json:"client::display,omitzero"`
	} `json:"extras,omitzero"`
}

func renderGotify(d draft) (Request, error) {
	// Only the Android app knows the extras, so the link is in the text as well.
	m := d.chatMessage()
	if m.article != nil {
		byline := pushStyle.Escape(m.byline())
		if m.link != "" {
			byline = pushStyle.Anchor(m.link, m.byline())
		}
		return postGotify(d, m, m.around("", pushStyle, byline))
	}
	return postGotify(d, m, joinFilled("\n\n", m.summary, joinFilled("\n", m.byline(), m.link)))
}

// gotifyMessageLimit is in bytes. It is that of the column in which a server on MySQL keeps a message.
const gotifyMessageLimit = 65_535

func postGotify(d draft, m chatMessage, message string) (Request, error) {
	if len(message) > gotifyMessageLimit {
		return Request{}, errTooLong
	}
	u, err := d.url()
	if err != nil {
		return Request{}, err
	}
	// In a header, the token stays out of the access logs of proxies.
	query := u.Query()
	token := query.Get("token")
	query.Del("token")
	u.Path, u.RawQuery = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/message")+"/message", query.Encode()

	payload := gotifyPayload{Title: m.title, Message: message}
	payload.Extras.Notification.Click.URL, payload.Extras.Notification.Image = m.link, m.image
	if m.article != nil {
		payload.Extras.Display.ContentType = "text/markdown"
	}
	if priority, err := strconv.Atoi(cmp.Or(optionOf(d.webhook, "priority"), gotifyUsualPriority)); err == nil {
		payload.Priority = &priority
	}
	r, err := jsonRequest(u.String(), payload)
	if token != "" {
		r.Header.Set(gotifyTokenHeader, d.hide(token))
	}
	return r, err
}
