package format

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/feedlatch/feedlatch/notifier/internal/format/article"
)

var googleChatFormat = Format{
	name:      "googlechat",
	Batch:     1,
	secretURL: true,
	detect:    func(host, _ string) bool { return host == "chat.googleapis.com" },
	pace:      paced(1, pacedInterval),
	render:    renderGoogleChat,
	renderDigest: func(d draft) (Request, error) {
		return postGoogleChat(d, strings.Join(d.markedDigest(&googleChatMarkup, googleChatTextLimit-googleChatReserve), "\n"), "")
	},
	markup:  &googleChatMarkup,
	options: map[string]option{"mention": googleChatMentionOption},
	mention: &googleChatMentionOption,
	reply:   readGoogleChat,
}

const (
	// A message may be 32,000 bytes, but the apps show no more than this many characters of its text.
	googleChatTextLimit = 4096
	googleChatReserve   = 800 // for a heading and the mentions
)

var googleChatMentionOption = optionLike(`@?all|\d{5,25}`, "all, or a user's numeric id")

func googleChatMention(who string) string { return "<users/" + strings.TrimPrefix(who, "@") + ">" }

var googleChatMarkup = markup{
	escape: escapeGoogleChat,
	link:   verbatim,
	anchor: googleChatAnchor,
	bold:   "*",
	post: func(d draft, marked string) (Request, error) {
		return postGoogleChat(d, d.above(marked, &googleChatStyle), "")
	},
}

var googleChatStyle = article.Style{
	Escape: escapeGoogleChat, EscapeCode: disarmCode, Anchor: googleChatAnchor, Pad: zeroWidth,
	Bold: article.Both("*"), Italic: article.Both("_"), Struck: article.Both("~"), Code: backticks, Fence: fences,
	QuoteLine: "> ", Bullet: "- ", Indent: "    ",
}

func googleChatAnchor(link, line string) string {
	return "<" + link + "|" + escapeGoogleChat(line) + ">"
}

func postGoogleChat(d draft, marked, image string) (Request, error) {
	marked = d.mentionPrefix(googleChatMention) + marked
	if utf16Length(marked) > googleChatTextLimit {
		return Request{}, errTooLong
	}
	payload := googleChatPayload{Text: marked}
	if strings.HasPrefix(image, "https:") {
		card := googleChatCard{ID: "image"}
		shown := &card.Card.Sections[0].Widgets[0].Image
		shown.URL, shown.AltText = image, "Image"
		payload.Cards = []googleChatCard{card}
	}
	return jsonRequest(d.webhook.URL, payload)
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

func escapeGoogleChat(s string) string {
	if strings.HasPrefix(s, "- ") { // would start a list
		s = zeroWidth + s
	}
	return googleChatBrackets.Replace(replaceMarkers(s))
}

func renderGoogleChat(d draft) (Request, error) {
	m := d.chatMessage()
	return postGoogleChat(d, m.marked(&googleChatMarkup, &googleChatStyle), m.image)
}

// A wrong key, token or space in the URL is a 400, like a wrong message.
var googleChatURLFault = regexp.MustCompile(`API key|token|resource name|FAILED_PRECONDITION`)

func readGoogleChat(code int, _ http.Header, body []byte) Hint {
	reply := decodeReply[struct {
		Error struct{ Status, Message string }
	}](body).Error
	h := Hint{Final: refusal(code, http.StatusNotFound), Reason: reply.Message}
	if code == http.StatusBadRequest && googleChatURLFault.MatchString(reply.Status+" "+reply.Message) {
		h.Final = FinalForURL
	}
	return h
}
