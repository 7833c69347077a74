package notifier

import (
	"net/http"
	"regexp"
	"strings"
)

var mattermostFormat = format{
	name:      "mattermost",
	batch:     1,
	secretURL: true,
	detect: func(host, path string) bool {
		return strings.HasSuffix(host, ".cloud.mattermost.com") && strings.HasPrefix(path, "/hooks/")
	},
	options: map[string]option{
		"channel":  optionLike(`[@#]?[\w.-]{1,64}`, "a channel's name as its URL spells it, such as town-square, or @username"),
		"mention":  optionLike(`@?[\w.-]{1,64}`, "here, channel, or the name of a member or group"),
		"username": nameOption,
		"icon_url": imageOption,
	},
	pace:   paced(1, pacedInterval/10), // the server's default, where it limits at all
	render: renderMattermost,
	reply:  readMattermost,
}

type mattermostPayload struct {
	Text        string            `json:"text"`
	Channel     string            `json:"channel,omitempty"`
	Username    string            `json:"username,omitempty"`
	IconURL     string            `json:"icon_url,omitempty"`
	Attachments []imageAttachment `json:"attachments,omitempty"`
}

var (
	// The server rewrites <!channel> and <url|label> before it reads Markdown,
	// so a backslash would not stop them.
	mattermostMarkers = strings.NewReplacer("<", "&lt;", "&", "&amp;", "#", `\#`, "$", `\$`)
	mattermostLinkEnd = regexp.MustCompile(`[@()]`)
)

func escapeMattermost(s string) string { return mattermostMarkers.Replace(escapeMarkdown(s)) }

func renderMattermost(d draft) (Request, error) {
	m, w := d.chatMessage(), d.webhook
	title := escapeMattermost(m.title)
	if m.link != "" {
		title = "[" + title + "](" + mattermostLinkEnd.ReplaceAllStringFunc(m.link, percentEncode) + ")"
	}
	title = "**" + title + "**"
	if who := strings.TrimPrefix(optionOf(w, "mention"), "@"); who != "" {
		title = "@" + who + " " + title
	}
	return jsonRequest(w.URL, mattermostPayload{
		Text:        joinFilled("\n", title, escapeMattermost(m.summary), "_"+escapeMattermost(m.byline())+"_"),
		Channel:     optionOf(w, "channel"),
		Username:    optionOf(w, "username"),
		IconURL:     optionOf(w, "icon_url"),
		Attachments: imageAttachments(m.image),
	})
}

func readMattermost(code int, _ http.Header, body []byte) hint {
	// The reply's message repeats the hook's key, and its id says as much.
	id := decodeReply[struct{ ID string }](body).ID
	h := hint{final: refusal(code, http.StatusNotImplemented)}
	switch {
	case id == "web.incoming_webhook.invalid.app_error":
		h.final, h.reason = finalForURL, "Mattermost knows no such webhook"
	case code == http.StatusBadRequest:
		h.reason = joinFilled(": ", id, "check that the webhook still exists in Mattermost")
	case code == http.StatusNotImplemented:
		h.reason = "incoming webhooks are turned off on the server"
	case code == http.StatusNotFound && id != "":
		// Without an id it comes from a proxy, perhaps while the server restarts.
		h.final, h.reason = finalForURL, "Mattermost knows no such channel"
	}
	return h
}
