package notifier

import (
	"strings"
	"time"
)

var teamsFormat = format{
	name:      "teams",
	batch:     1,
	secretURL: true,
	// Hosts under logic.azure.com are left out: most are Logic Apps, which take any JSON.
	detect: func(host, _ string) bool {
		return strings.HasSuffix(host, ".api.powerplatform.com") || strings.HasSuffix(host, ".webhook.office.com")
	},
	pace:   paced(4, 15*time.Second), // the Flow bot may post 25 times in 300 seconds
	render: renderTeams,
	reply:  nestedErrorReply,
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
	IsSubtle     bool           `json:"isSubtle,omitempty"`
	SelectAction *teamsElement  `json:"selectAction,omitempty"`
}

// A TextRun is not read as Markdown, but is for <at> and {{DATE()}}.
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
	if strings.HasPrefix(m.image, "https:") {
		body = append(body, teamsElement{Type: "Image", URL: m.image, AltText: "Image"})
	}
	body = append(body, teamsParagraph(teamsElement{Text: m.byline(), Size: "Small", IsSubtle: true}))

	card := teamsCard{"http://adaptivecards.io/schemas/adaptive-card.json", "AdaptiveCard", "1.2", body}
	return jsonRequest(d.webhook.URL, teamsPayload{"message", []teamsAttachment{{"application/vnd.microsoft.card.adaptive", card}}})
}
