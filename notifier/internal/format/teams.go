package format

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/format/article"
)

var teamsFormat = Format{
	name:      "teams",
	Batch:     1,
	secretURL: true,
	// Hosts under logic.azure.com are left out: most are Logic Apps, which take any JSON.
	detect: func(host, _ string) bool {
		return strings.HasSuffix(host, ".api.powerplatform.com") || strings.HasSuffix(host, ".webhook.office.com")
	},
	pace:         paced(4, 15*time.Second), // the Flow bot may post 25 times in 300 seconds
	render:       renderTeams,
	renderDigest: renderTeamsDigest,
	markup:       &markup{escape: escapeTeams, link: encoding("()[]"), post: postTeams},
	reply:        readTeams,
}

type teamsPayload struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string    `json:"contentType"`
	Content     teamsCard `json:"content"`
}

type teamsCard struct {
	Schema  string         `json:"$schema"`
	Type    string         `json:"type"`
	Version string         `json:"version"`
	Body    []teamsElement `json:"body"`
	Teams   struct {
		Entities []teamsMention `json:"entities"`
	} `json:"msteams,omitzero"`
}

// Without a teamsMention, an <at> pings nobody.
type teamsMention struct {
	Type      string `json:"type"`
	Text      string `json:"text"`
	Mentioned struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	} `json:"mentioned"`
}

// A teamsElement is any of the Adaptive Card elements and actions that we use.
type teamsElement struct {
	Type         string         `json:"type"`
	Inlines      []teamsElement `json:"inlines,omitempty"`
	Text         string         `json:"text,omitempty"`
	URL          string         `json:"url,omitempty"`
	AltText      string         `json:"altText,omitempty"`
	Size         string         `json:"size,omitempty"`
	Weight       string         `json:"weight,omitempty"`
	Color        string         `json:"color,omitempty"`
	FontType     string         `json:"fontType,omitempty"`
	Italic       bool           `json:"italic,omitempty"`
	Struck       bool           `json:"strikethrough,omitempty"`
	IsSubtle     bool           `json:"isSubtle,omitempty"`
	Spacing      string         `json:"spacing,omitempty"`
	Wrap         bool           `json:"wrap,omitempty"`
	SelectAction *teamsElement  `json:"selectAction,omitempty"`
}

// Teams reads no Markdown in a TextRun, but it does read <at> and {{DATE()}}.
var teamsCommands = strings.NewReplacer("<", "<"+zeroWidth, "{", "{"+zeroWidth)

func teamsParagraph(run teamsElement) teamsElement {
	run.Type, run.Text = "TextRun", teamsCommands.Replace(run.Text)
	return teamsElement{Type: "RichTextBlock", Inlines: []teamsElement{run}}
}

func renderTeams(d draft) (Request, error) {
	m := d.chatMessage()
	title := teamsElement{Text: m.title, Size: "Medium", Weight: "Bolder"}
	if m.link != "" {
		title.SelectAction = &teamsElement{Type: "Action.OpenUrl", URL: m.link}
	}
	body := []teamsElement{teamsParagraph(title)}
	if m.summary != "" {
		body = append(body, teamsParagraph(teamsElement{Text: m.summary}))
	}
	body = append(body, teamsArticle(m.article)...)
	if strings.HasPrefix(m.image, "https:") {
		body = append(body, teamsElement{Type: "Image", URL: m.image, AltText: "Image"})
	}
	body = append(body, teamsParagraph(teamsElement{Text: m.byline(), Size: "Small", IsSubtle: true}))
	return teamsRequest(d, body)
}

// Teams drops the spaces that start a line, but not these.
const teamsSpace = "\u00a0"

var (
	teamsMargins = article.Style{QuoteLine: "│ ", Bullet: bullet, Indent: strings.Repeat(teamsSpace, 4)}
	teamsIndent  = strings.NewReplacer("  ", teamsSpace+teamsSpace, "\t", teamsMargins.Indent)
)

// teamsArticle has an element for each line, since the apps differ on a line break within one.
func teamsArticle(a article.Article) (body []teamsElement) {
	for i, block := range a {
		margin, others := teamsMargins.Margins(block)
		spacing := ""
		if i > 0 && block.Adjoins(a[i-1]) {
			spacing = "None"
		}
		for _, spans := range block.Lines() {
			line := teamsElement{Type: "RichTextBlock", Spacing: spacing}
			if margin != "" {
				line.Inlines = append(line.Inlines, teamsElement{Type: "TextRun", Text: margin})
			}
			for _, span := range spans {
				line.Inlines = append(line.Inlines, teamsRun(span))
			}
			body = append(body, line)
			margin, spacing = others, "None"
		}
	}
	return body
}

func teamsRun(span article.Span) teamsElement {
	run := teamsElement{Type: "TextRun", Text: teamsCommands.Replace(span.Text), Italic: span.Italic, Struck: span.Struck}
	if span.Bold {
		run.Weight = "Bolder"
	}
	if span.Code {
		run.FontType, run.Text = "Monospace", cmp.Or(teamsIndent.Replace(disarmCode(span.Text)), teamsSpace)
	}
	if span.Link != "" {
		run.Color, run.SelectAction = "Accent", &teamsElement{Type: "Action.OpenUrl", URL: span.Link}
	}
	return run
}

func renderTeamsDigest(d draft) (Request, error) {
	var body []teamsElement
	for _, line := range d.digestLines() {
		if line.heading {
			body = append(body, teamsParagraph(teamsElement{Text: line.text, Weight: "Bolder"}))
			continue
		}
		run := teamsElement{Text: bullet + line.text}
		if line.link != "" {
			run.SelectAction = &teamsElement{Type: "Action.OpenUrl", URL: line.link}
		}
		paragraph := teamsParagraph(run)
		paragraph.Spacing = "Small"
		body = append(body, paragraph)
	}
	return teamsRequest(d, body)
}

// The Markdown of a TextBlock has no escape that all the apps know.
var teamsBlockStart = regexp.MustCompile(`^([-+#>]|\d+[.)] )`)

func escapeTeams(s string) string {
	return teamsBlockStart.ReplaceAllString(teamsCommands.Replace(bracketLookalikes.Replace(replaceMarkers(s))), zeroWidth+"$0")
}

// teamsAt finds the mention of a person by the address with which they sign in.
var teamsAt = regexp.MustCompile(`<at>([\w.+'#-]+@[\w.-]+)</at>`)

func postTeams(d draft, marked string) (Request, error) {
	body := append([]teamsElement{{Type: "TextBlock", Text: marked, Wrap: true}}, teamsArticle(d.article)...)
	return teamsRequest(d, body, d.ownMentions(teamsAt, marked)...)
}

// teamsBodyLimit is in bytes. Teams takes 28 KB, with what a workflow adds.
const teamsBodyLimit = 26_000

func teamsRequest(d draft, body []teamsElement, pinged ...string) (Request, error) {
	card := teamsCard{Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Type: "AdaptiveCard", Version: "1.2", Body: body}
	for _, who := range pinged {
		mention := teamsMention{Type: "mention", Text: "<at>" + who + "</at>"}
		mention.Mentioned.ID, mention.Mentioned.Name = who, who
		card.Teams.Entities = append(card.Teams.Entities, mention)
	}
	return jsonRequestUpTo(teamsBodyLimit, d.webhook.URL, teamsPayload{"message", []teamsAttachment{{"application/vnd.microsoft.card.adaptive", card}}})
}

var teamsInnerStatus = regexp.MustCompile(`endpoint returned HTTP error ([45]\d\d)`)

// readTeams also reads the text of a 200, in which a connector, unlike a workflow, reports its errors.
func readTeams(code int, _ http.Header, body []byte) Hint {
	if code != http.StatusOK {
		return readWorkflow(code, body)
	}
	reason, _, _ := strings.Cut(string(body), " with ContextId")
	if match := teamsInnerStatus.FindStringSubmatch(reason); match != nil {
		status, _ := strconv.Atoi(match[1])
		return Hint{Status: status, Final: refusal(status, http.StatusNotFound), Reason: reason}
	}
	if strings.Contains(reason, "delivery failed") {
		return Hint{Status: http.StatusBadGateway, Reason: reason}
	}
	return Hint{}
}

// workflowFault picks out the 400s that are about the workflow or its URL. All
// our messages have one shape, so a trigger that refuses it refuses them all.
var workflowFault = regexp.MustCompile(`^Workflow|^Trigger|ApiVersion`)

func readWorkflow(code int, body []byte) Hint {
	reply := decodeReply[struct {
		Error struct{ Code, Message string }
	}](body).Error
	h := Hint{Final: refusal(code, http.StatusNotFound), Reason: reply.Message}
	switch {
	case reply.Code == "WorkflowTriggerIsNotEnabled":
		h.Final, h.Reason = FinalForURL, reply.Code+": the workflow is off, suspended or deleted; turn it on in Teams, and resume the webhook"
	case code == http.StatusBadRequest && workflowFault.MatchString(reply.Code):
		h.Final = FinalForURL
	}
	return h
}
