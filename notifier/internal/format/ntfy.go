package format

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

var ntfyFormat = Format{
	name:      "ntfy",
	Batch:     1,
	secretURL: true,
	detect:    func(host, _ string) bool { return host == "ntfy.sh" || strings.HasPrefix(host, "ntfy.") },
	options: map[string]option{
		"priority": optionLike(`(?i)[1-5]|min|low|default|high|max|urgent`, "1 to 5, or one of min, low, default, high, max"),
		"tags":     optionLike(`[\w+, -]{1,200}`, "tags or emoji names separated by commas, such as newspaper,go"),
		"icon":     imageOption,
	},
	checkURL: func(u *url.URL, _ model.Webhook) error {
		_, _, err := splitNtfyPath(u.Path)
		return err
	},
	// The server's default is 60 and then one in five seconds, for all that an
	// address sends.
	pace:   paced(55, 5*pacedInterval),
	render: renderNtfy,
	renderDigest: func(d draft) (Request, error) {
		return postNtfy(d, chatMessage{title: d.headline()}, d.plainDigest(verbatim, verbatim))
	},
	markup: plainMarkup(postNtfy),
	reply:  readNtfy,
}

const (
	ntfyBodyLimit    = 8000 // bytes; the server reads 8,192
	ntfyMessageLimit = 4000 // bytes; from 4,096 the server makes it an attachment
)

var ntfyPath = regexp.MustCompile(`^(.*/)([\w-]{1,64})/*$`)

// splitNtfyPath returns the server's root, to which JSON is posted, and the topic.
func splitNtfyPath(path string) (root, topic string, err error) {
	parts := ntfyPath.FindStringSubmatch(path)
	if parts == nil {
		return "", "", errors.New("the URL must end in a topic of up to 64 letters, digits, - and _, as in https://ntfy.sh/my-topic")
	}
	return parts[1], parts[2], nil
}

type ntfyPayload struct {
	Topic    string   `json:"topic"`
	Title    string   `json:"title,omitempty"`
	Message  string   `json:"message"`
	Markdown bool     `json:"markdown,omitempty"`
	Click    string   `json:"click,omitempty"`
	Attach   string   `json:"attach,omitempty"`
	Icon     string   `json:"icon,omitempty"`
	Priority int      `json:"priority,omitempty"`
	Tags     []string `json:"tags,omitempty"`
}

// The server handles the title and the links as mail headers, and would decode "=?UTF-8?B?…?=".
var ntfyLink = strings.NewReplacer("=?", "=%3F")

func renderNtfy(d draft) (Request, error) {
	m := d.chatMessage()
	if m.article != nil {
		return postNtfy(d, m, m.around("", pushStyle, pushStyle.Escape(m.byline())))
	}
	return postNtfy(d, m, joinFilled("\n\n", m.summary, m.byline()))
}

func postNtfy(d draft, m chatMessage, message string) (Request, error) {
	if len(message) > ntfyMessageLimit {
		return Request{}, errTooLong
	}
	u, err := d.url()
	if err != nil {
		return Request{}, err
	}
	root, topic, err := splitNtfyPath(u.Path)
	if err != nil {
		return Request{}, err
	}
	u.Path = root
	w := d.webhook
	payload := ntfyPayload{
		Topic:    d.hide(topic),
		Title:    breakEncodedWords(m.title),
		Message:  message,
		Markdown: m.article != nil,
		Click:    ntfyLink.Replace(m.link),
		Attach:   ntfyLink.Replace(m.image),
		Icon:     optionOf(w, "icon"),
		Priority: ntfyPriority(optionOf(w, "priority")),
		Tags:     optionList(w, "tags"),
	}
	r, err := jsonRequest(u.String(), payload)
	if len(r.Body) > ntfyBodyLimit {
		payload.Attach = ""
		return jsonRequestUpTo(ntfyBodyLimit, u.String(), payload)
	}
	return r, err
}

// ntfyPriority returns 1 to 5, or 0 for the server's default.
func ntfyPriority(name string) int {
	if n, err := strconv.Atoi(name); err == nil {
		return n
	}
	return min(5, 1+slices.Index([]string{"min", "low", "default", "high", "max", "urgent"}, strings.ToLower(name)))
}

func readNtfy(code int, _ http.Header, body []byte) Hint {
	reply := decodeReply[struct {
		Code  int
		Error string
	}](body)
	h := Hint{Final: refusal(code), Reason: reply.Error}
	const badTopic, reservedTopic, dailyQuota = 40009, 40010, 42908
	switch reply.Code {
	case badTopic, reservedTopic:
		h.Final = FinalForURL
	case dailyQuota:
		h.Wait = time.Hour
	}
	return h
}
