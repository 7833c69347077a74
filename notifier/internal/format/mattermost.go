package format

import (
	"net/http"
	"regexp"
	"strings"
)

var mattermostFormat = Format{
	name:      "mattermost",
	Batch:     1,
	secretURL: true,
	detect: func(host, path string) bool {
		return strings.HasSuffix(host, ".cloud.mattermost.com") && strings.HasPrefix(path, "/hooks/")
	},
	options: map[string]option{
		"channel":  optionLike(`[@#]?[\w.-]{1,64}`, "a channel's name as its URL spells it, such as town-square, or @username"),
		"mention":  mattermostMentionOption,
		"username": nameOption,
		"icon_url": imageOption,
	},
	pace:   paced(1, pacedInterval/10), // the server's default, where it limits at all
	render: renderMattermost,
	renderDigest: func(d draft) (Request, error) {
		return postMattermost(d, strings.Join(d.markedDigest(&mattermostMarkup, mattermostTextLimit/2), "\n"), "")
	},
	markup:  &mattermostMarkup,
	mention: &mattermostMentionOption,
	reply:   readMattermost,
}

const mattermostTextLimit = 16_383

var mattermostMentionOption = optionLike(`@?[\w.-]{1,64}`, "here, channel, or the name of a member or group")

var mattermostMarkup = markup{
	escape: escapeCommonMark,
	link:   encoding("@()[]$"),
	anchor: commonMarkAnchor,
	bold:   "**",
	post: func(d draft, marked string) (Request, error) {
		return postMattermost(d, d.above(marked, mattermostStyle), "")
	},
}

// slackLink is what the server would rewrite as a Markdown link, even in code.
var slackLink = regexp.MustCompile(`<([^\n<|>]+\|[^\n|>]+>)`)

var mattermostStyle = commonMarkStyle(func(code string) string { return disarmCode(slackLink.ReplaceAllString(code, "‹$1")) })

type mattermostPayload struct {
	Text        string            `json:"text"`
	Channel     string            `json:"channel,omitempty"`
	Username    string            `json:"username,omitempty"`
	IconURL     string            `json:"icon_url,omitempty"`
	Attachments []imageAttachment `json:"attachments,omitempty"`
}

func renderMattermost(d draft) (Request, error) {
	m := d.chatMessage()
	return postMattermost(d, m.marked(&mattermostMarkup, mattermostStyle), m.image)
}

func postMattermost(d draft, marked, image string) (Request, error) {
	marked = d.mentionPrefix(atName) + marked
	if utf16Length(marked) > mattermostTextLimit {
		return Request{}, errTooLong
	}
	w := d.webhook
	return jsonRequest(w.URL, mattermostPayload{
		Text:        marked,
		Channel:     optionOf(w, "channel"),
		Username:    optionOf(w, "username"),
		IconURL:     optionOf(w, "icon_url"),
		Attachments: imageAttachments(image),
	})
}

var mattermostMessageFault = regexp.MustCompile(`^web\.incoming_webhook\.(text|parse|decode|split_props_length)\.`)

func readMattermost(code int, _ http.Header, body []byte) Hint {
	// The reply's message repeats the hook's key, and its id says as much.
	id := decodeReply[struct{ ID string }](body).ID
	h := Hint{Final: refusal(code, http.StatusNotImplemented)}
	switch {
	case code == http.StatusBadRequest && mattermostMessageFault.MatchString(id):
		h.Reason = id
	case code == http.StatusBadRequest:
		// The server says the same when the webhook is deleted as when its
		// database fails to look it up, so neither the message nor the URL is given up.
		h.Final, h.Unavailable = NotFinal, true
		h.Reason = joinFilled(": ", id, "if this lasts, check that the webhook still exists in Mattermost")
	case code == http.StatusNotImplemented:
		h.Reason = "incoming webhooks are turned off on the server"
	case code == http.StatusNotFound && id != "":
		// Without an id it comes from a proxy, perhaps while the server restarts.
		h.Final, h.Reason = FinalForURL, "Mattermost knows no such channel"
	}
	return h
}
