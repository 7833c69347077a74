package notifier

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

var discordFormat = format{
	name:      "discord",
	batch:     1,
	secretURL: true,
	detect: func(host, path string) bool {
		return discordHost.MatchString(host) && strings.Contains(path, "/webhooks/")
	},
	options: map[string]option{
		"role":       optionLike(`\d{5,20}`, "the numeric id of a role; turn on Developer Mode in Discord, and use Copy Role ID"),
		"username":   nameOption,
		"avatar_url": imageOption,
		"forum":      switchOption,
	},
	// Discord promises no rate. Its replies say when to wait.
	pace:   paced(1, 500*time.Millisecond),
	render: renderDiscord,
	reply:  readDiscord,
}

var discordHost = regexp.MustCompile(`^((ptb|canary)\.)?discord(app)?\.com$`)

const (
	discordTitleLimit       = 256
	discordDescriptionLimit = 4096
	discordThreadNameLimit  = 100
)

type discordPayload struct {
	Content         string          `json:"content,omitempty"`
	Username        string          `json:"username,omitempty"`
	AvatarURL       string          `json:"avatar_url,omitempty"`
	ThreadName      string          `json:"thread_name,omitempty"`
	Embeds          []discordEmbed  `json:"embeds"`
	AllowedMentions discordMentions `json:"allowed_mentions"`
}

type discordMentions struct {
	Parse []string `json:"parse"`
	Roles []string `json:"roles,omitempty"`
}

type discordEmbed struct {
	Title       string `json:"title"`
	URL         string `json:"url,omitempty"`
	Description string `json:"description,omitempty"`
	Color       int    `json:"color"`
	Timestamp   string `json:"timestamp"`
	Footer      struct {
		Text string `json:"text"` // never read as Markdown
	} `json:"footer,omitzero"`
	Image struct {
		URL string `json:"url"`
	} `json:"image,omitzero"`
}

var discordColors = map[store.EventType]int{
	store.ItemCreated: 0xE8833A, store.ItemUpdated: 0x5B8DEF, store.Ping: 0x8A8F98,
	store.FeedFailing: 0xD64545, store.WebhookFailing: 0xD64545, store.FeedRecovered: 0x3BA55D,
}

var discordMarkers = regexp.MustCompile(`<|^#`)

func escapeDiscord(s string) string { return discordMarkers.ReplaceAllString(escapeMarkdown(s), `\$0`) }

func renderDiscord(d draft) (Request, error) {
	u, err := d.url()
	if err != nil {
		return Request{}, err
	}
	// Without wait, Discord answers 204 even if it then drops the message.
	query := u.Query()
	query.Set("wait", "true")
	u.RawQuery = query.Encode()
	// These endings make Discord expect another service's payload.
	u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/slack"), "/github")

	m := d.chatMessage()
	link, local := splitLink(m.link)
	embed := discordEmbed{
		Title:       fit(m.title, discordTitleLimit, escapeDiscord),
		URL:         link,
		Description: fit(m.summary, discordDescriptionLimit-chatLinkLength-3, escapeDiscord),
		Color:       discordColors[m.kind],
		Timestamp:   m.at.UTC().Format(time.RFC3339),
	}
	if local != "" {
		embed.Description = joinFilled("\n", embed.Description, "`"+local+"`")
	}
	embed.Footer.Text = unping(m.source())
	embed.Image.URL, _ = splitLink(m.image)

	w := d.webhook
	payload := discordPayload{
		Username:        optionOf(w, "username"),
		AvatarURL:       optionOf(w, "avatar_url"),
		Embeds:          []discordEmbed{embed},
		AllowedMentions: discordMentions{Parse: []string{}},
	}
	if role := optionOf(w, "role"); role != "" {
		payload.Content, payload.AllowedMentions.Roles = "<@&"+role+">", []string{role}
	}
	if optionIsOn(w, "forum") && !query.Has("thread_id") {
		payload.ThreadName = fit(m.title, discordThreadNameLimit, unping)
	}
	return jsonRequest(u.String(), payload)
}

func readDiscord(code int, header http.Header, body []byte) hint {
	if code < http.StatusMultipleChoices {
		if header.Get("X-Ratelimit-Remaining") != "0" {
			return hint{}
		}
		seconds, _ := strconv.ParseFloat(header.Get("X-Ratelimit-Reset-After"), 64)
		return hint{wait: askedWait(seconds)}
	}
	reply := decodeReply[struct {
		Message    string
		Code       int
		RetryAfter float64 `json:"retry_after"`
	}](body)
	h := hint{final: refusal(code, http.StatusNotFound), wait: askedWait(reply.RetryAfter), reason: reply.Message}
	const unknownChannel, forumNeedsThread = 10003, 220001
	switch reply.Code {
	case unknownChannel:
		h.final, h.reason = finalForURL, "Discord knows no such channel or thread; check the URL's thread_id"
	case forumNeedsThread:
		h.final, h.reason = finalForURL, "the channel is a forum; set the option forum to true, or add thread_id to the URL"
	}
	return h
}
