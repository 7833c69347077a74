package notifier

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

var slackFormat = format{
	name:      "slack",
	batch:     1,
	secretURL: true,
	detect:    func(host, _ string) bool { return host == "hooks.slack.com" || host == "hooks.slack-gov.com" },
	options: map[string]option{
		"mention": optionLike(`@?(here|channel|[UWS][A-Z0-9]{6,20})`, "here, channel, or the id of a member or group, such as U024BE7LH"),
	},
	pace:   paced(1, pacedInterval),
	render: renderSlack,
	reply:  readSlack,
}

const slackTextLimit = 3000 // in one block

type slackPayload struct {
	Text        string            `json:"text"` // for notifications
	Blocks      []slackBlock      `json:"blocks"`
	Attachments []imageAttachment `json:"attachments,omitempty"`
	UnfurlLinks bool              `json:"unfurl_links"`
	UnfurlMedia bool              `json:"unfurl_media"`
}

type slackBlock struct {
	Type     string      `json:"type"`
	Text     slackText   `json:"text,omitzero"`
	Elements []slackText `json:"elements,omitempty"`
}

type slackText struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Verbatim bool   `json:"verbatim,omitempty"`
	Emoji    *bool  `json:"emoji,omitempty"`
}

// An imageAttachment is Slack's older way to show an image, and Mattermost's.
// An image block would have Slack refuse the message if it cannot fetch the file.
type imageAttachment struct {
	Fallback string `json:"fallback"`
	ImageURL string `json:"image_url"`
}

func imageAttachments(image string) []imageAttachment {
	if image == "" {
		return nil
	}
	return []imageAttachment{{"Image", image}}
}

var slackEntities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func escapeSlack(s string) string { return slackEntities.Replace(unping(replaceMarkers(s))) }

func slackMarkup(s string) slackText { return slackText{Type: "mrkdwn", Text: s, Verbatim: true} }

func renderSlack(d draft) (Request, error) {
	m := d.chatMessage()
	mention := slackMention(optionOf(d.webhook, "mention"))
	before, after := mention+"*", "*"
	if link := slackEntities.Replace(m.link); link != "" && len(link) < slackTextLimit-2*chatTitleLength {
		before, after = before+"<"+link+"|", ">*"
	}
	title := before + fit(m.title, slackTextLimit-len(before)-len(after), escapeSlack) + after

	blocks := []slackBlock{{Type: "section", Text: slackMarkup(title)}}
	if m.summary != "" {
		blocks = append(blocks, slackBlock{Type: "section", Text: slackText{Type: "plain_text", Text: m.summary, Emoji: new(false)}})
	}
	date := fmt.Sprintf("<!date^%d^{date_short_pretty} {time}|%s>", m.at.Unix(), readableTime(m.at))
	blocks = append(blocks, slackBlock{Type: "context", Elements: []slackText{
		slackMarkup(joinFilled(" · ", escapeSlack(m.source()), date)),
	}})
	return jsonRequest(d.webhook.URL, slackPayload{
		Text:        mention + escapeSlack(joinFilled(" · ", m.title, m.feed)),
		Blocks:      blocks,
		Attachments: imageAttachments(m.image),
	})
}

func slackMention(who string) string {
	switch who = strings.TrimPrefix(who, "@"); {
	case who == "":
		return ""
	case who == "here", who == "channel":
		return "<!" + who + "> "
	case who[0] == 'S':
		return "<!subteam^" + who + "> "
	}
	return "<@" + who + "> "
}

var slackErrorCode = regexp.MustCompile(`^[a-z]+(_[a-z]+)+`)

func readSlack(code int, _ http.Header, body []byte) hint {
	h := hint{final: refusal(code, http.StatusNotFound), reason: string(slackErrorCode.Find(body))}
	if h.final != notFinal && h.reason == "invalid_token" {
		h.final = finalForURL
	}
	return h
}
