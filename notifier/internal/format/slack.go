package format

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/feedlatch/feedlatch/notifier/internal/format/article"
)

var slackFormat = Format{
	name:         "slack",
	Batch:        1,
	secretURL:    true,
	detect:       func(host, _ string) bool { return host == "hooks.slack.com" || host == "hooks.slack-gov.com" },
	options:      map[string]option{"mention": slackMentionOption},
	mention:      &slackMentionOption,
	pace:         paced(1, pacedInterval),
	render:       renderSlack,
	renderDigest: renderSlackDigest,
	markup:       &slackMarkup,
	reply:        readSlack,
}

const (
	slackBlockLimit = 50
	slackTextLimit  = 3000 // in one block
	// Slack documents no limit for all blocks together, but has refused 11,400
	// characters. Its unit is unknown too, so this is in bytes.
	slackMessageLimit = 10_000
)

var slackMentionOption = optionLike(`@?(here|channel|[UWS][A-Z0-9]{6,20})`, "here, channel, or the id of a member or group, such as U024BE7LH")

var slackMarkup = markup{
	escape: escapeSlack,
	link:   func(link string) string { return slackEntities.Replace(encodeAt(link)) },
	anchor: slackAnchor,
	bold:   "*",
	post: func(d draft, marked string) (Request, error) {
		marked = d.mentionPrefix(slackMention) + marked
		return slackSections(d, marked, strings.Split(marked, "\n"), false)
	},
}

var slackStyle = article.Style{
	Escape: escapeSlack, Anchor: slackAnchor, Pad: zeroWidth,
	Bold: article.Both("*"), Italic: article.Both("_"), Struck: article.Both("~"), Code: backticks, Fence: fences,
	QuoteLine: "> ", Bullet: bullet, Indent: "    ",
	EscapeCode: func(code string) string { return slackEntities.Replace(disarmCode(code)) },
}

func slackAnchor(link, line string) string {
	return "<" + slackEntities.Replace(link) + "|" + escapeSlack(line) + ">"
}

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

func slackMarked(s string) slackText { return slackText{Type: "mrkdwn", Text: s, Verbatim: true} }

func renderSlack(d draft) (Request, error) {
	m := d.chatMessage()
	mention := d.mentionPrefix(slackMention)
	before, after := mention+"*", "*"
	if link := slackEntities.Replace(m.link); link != "" && len(mention)+len(link) < slackTextLimit-2*chatTitleLength {
		before, after = before+"<"+link+"|", ">*"
	}
	title := before + fit(m.title, slackTextLimit-len(before)-len(after), escapeSlack) + after

	blocks := []slackBlock{{Type: "section", Text: slackMarked(title)}}
	if m.summary != "" {
		blocks = append(blocks, slackBlock{Type: "section", Text: slackText{Type: "plain_text", Text: m.summary, Emoji: new(false)}})
	}
	blocks = append(blocks, slackArticle(m.article)...)
	date := fmt.Sprintf("<!date^%d^{date_short_pretty} {time}|%s>", m.at.Unix(), readableTime(m.at))
	blocks = append(blocks, slackBlock{Type: "context", Elements: []slackText{
		slackMarked(joinFilled(" · ", escapeSlack(m.source()), date)),
	}})
	if m.article != nil && !fitsSlack(blocks) {
		return Request{}, errTooLong
	}
	return jsonRequest(d.webhook.URL, slackPayload{
		Text:        mention + escapeSlack(joinFilled(" · ", m.title, m.feed)),
		Blocks:      blocks,
		Attachments: imageAttachments(m.image),
	})
}

func renderSlackDigest(d draft) (Request, error) {
	mention := d.mentionPrefix(slackMention)
	lines := d.markedDigest(&slackMarkup, slackTextLimit)
	lines[0] = mention + lines[0]
	return slackSections(d, mention+d.headline(), lines, true)
}

// slackSections posts lines of markup, in as many blocks as they need. Unless
// they are verbatim, Slack makes links and mentions of bare addresses and names.
func slackSections(d draft, notification string, lines []string, verbatim bool) (Request, error) {
	payload := slackPayload{Text: notification}
	for _, section := range joinUpTo(slackTextLimit, lines) {
		if strings.TrimSpace(section) != "" {
			payload.Blocks = append(payload.Blocks, slackBlock{Type: "section", Text: slackText{Type: "mrkdwn", Text: section, Verbatim: verbatim}})
		}
	}
	payload.Blocks = append(payload.Blocks, slackArticle(d.article)...)
	if !fitsSlack(payload.Blocks) {
		return Request{}, errTooLong
	}
	return jsonRequest(d.webhook.URL, payload)
}

func slackArticle(a article.Article) (blocks []slackBlock) {
	for _, section := range slackStyle.Sections(a, slackTextLimit) {
		if strings.TrimSpace(section) != "" {
			blocks = append(blocks, slackBlock{Type: "section", Text: slackMarked(section)})
		}
	}
	return blocks
}

func fitsSlack(blocks []slackBlock) bool {
	total := 0
	for _, block := range blocks {
		total += len(block.Text.Text)
		if utf16Length(block.Text.Text) > slackTextLimit {
			return false
		}
	}
	return total <= slackMessageLimit && len(blocks) <= slackBlockLimit
}

func slackMention(who string) string {
	who = strings.TrimPrefix(who, "@")
	switch {
	case who == "here", who == "channel":
		return "<!" + who + ">"
	case strings.HasPrefix(who, "S"):
		return "<!subteam^" + who + ">"
	}
	return "<@" + who + ">"
}

var (
	slackErrorCode = regexp.MustCompile(`^[a-z]+(_[a-z]+)+`)
	slackURLFault  = regexp.MustCompile(`token|user|team|channel|service|account`)
)

func readSlack(code int, _ http.Header, body []byte) Hint {
	h := Hint{Final: refusal(code, http.StatusNotFound), Reason: string(slackErrorCode.Find(body))}
	if h.Final != NotFinal && slackURLFault.MatchString(h.Reason) {
		h.Final = FinalForURL
	}
	return h
}
