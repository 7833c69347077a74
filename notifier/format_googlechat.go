package notifier

import (
	"net/http"
	"strings"
)

var googleChatFormat = format{
	name:      "googlechat",
	batch:     1,
	secretURL: true,
	detect:    func(host, _ string) bool { return host == "chat.googleapis.com" },
	pace:      paced(1, pacedInterval),
	render:    renderGoogleChat,
	reply: func(code int, header http.Header, body []byte) hint {
		h := nestedErrorReply(code, header, body)
		// A wrong key or token in the URL is a 400, like a wrong message.
		if code == http.StatusBadRequest && (strings.Contains(h.reason, "API key") || strings.Contains(h.reason, "token")) {
			h.final = finalForURL
		}
		return h
	},
}

type googleChatPayload struct {
	Text  string           `json:"text"`
	Cards []googleChatCard `json:"cardsV2,omitempty"`
}

type googleChatCard struct {
	ID   string `json:"cardId"`
	Card struct {
		Sections [1]struct {
			Widgets [1]struct {
				Image struct {
					URL     string `json:"imageUrl"`
					AltText string `json:"altText"`
				} `json:"image"`
			} `json:"widgets"`
		} `json:"sections"`
	} `json:"card"`
}

// Angle brackets make links and mentions, and cannot be escaped.
var googleChatBrackets = strings.NewReplacer("<", "‹", ">", "›")

func escapeGoogleChat(s string) string { return googleChatBrackets.Replace(replaceMarkers(s)) }

func renderGoogleChat(d draft) (Request, error) {
	m := d.chatMessage()
	title := escapeGoogleChat(m.title)
	if m.link != "" {
		title = "<" + m.link + "|" + title + ">"
	}
	summary := escapeGoogleChat(m.summary)
	if strings.HasPrefix(summary, "- ") { // would start a list
		summary = zeroWidth + summary
	}
	payload := googleChatPayload{Text: joinFilled("\n", "*"+title+"*", summary, "_"+escapeGoogleChat(m.byline())+"_")}
	if strings.HasPrefix(m.image, "https:") {
		card := googleChatCard{ID: "image"}
		image := &card.Card.Sections[0].Widgets[0].Image
		image.URL, image.AltText = m.image, "Image"
		payload.Cards = []googleChatCard{card}
	}
	return jsonRequest(d.webhook.URL, payload)
}
