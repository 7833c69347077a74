package format

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/format/article"
	"github.com/feedlatch/feedlatch/store/model"
)

var discordFormat = Format{
	name:      "discord",
	Batch:     1,
	secretURL: true,
	detect: func(host, path string) bool {
		return discordHost.MatchString(host) && strings.Contains(path, "/webhooks/")
	},
	options: map[string]option{
		"role":       optionLike(`\d{5,20}`, "the numeric id of a role; turn on Developer Mode in Discord, and use Copy Role ID"),
		"username":   discordNameOption,
		"avatar_url": imageOption,
		"forum":      switchOption,
		"tags":       optionLike(`\d{5,20}([ ,]+\d{5,20}){0,4}`, "the numeric ids of up to five of the forum's tags, separated by commas"),
	},
	// Discord promises no rate. Its replies say when to wait.
	pace:         paced(1, 500*time.Millisecond),
	render:       renderDiscord,
	renderDigest: renderDiscordDigest,
	markup:       &discordMarkup,
	mention:      new(optionLike(`@?\d{5,20}`, "the numeric id of a role, or @ and the id of a person, such as 112233445566778899")),
	canEdit:      true,
	reply:        readDiscord,
}

var discordNameOption = option{
	valid:   nameOption.valid,
	refused: regexp.MustCompile(`(?i)discord|clyde`),
	wants:   nameOption.wants + `, without "discord" or "clyde" in it`,
}

var discordHost = regexp.MustCompile(`^((ptb|canary)\.)?discord(app)?\.com$`)

const (
	discordTitleLimit       = 256
	discordDescriptionLimit = 4096
	discordThreadNameLimit  = 100
	discordContentLimit     = 2000
	discordEmbedsLimit      = 6000 // for all of a message's embeds together

	// From about 10,000 bytes, Discord answers 500.
	discordBodyLimit = 9500
)

type discordPayload struct {
	Content         string          `json:"content,omitempty"`
	Username        string          `json:"username,omitempty"`
	AvatarURL       string          `json:"avatar_url,omitempty"`
	ThreadName      string          `json:"thread_name,omitempty"`
	Tags            []string        `json:"applied_tags,omitempty"`
	Embeds          []discordEmbed  `json:"embeds"`
	AllowedMentions discordMentions `json:"allowed_mentions"`
}

type discordMentions struct {
	Parse []string `json:"parse"`
	Roles []string `json:"roles,omitempty"`
	Users []string `json:"users,omitempty"`
}

type discordEmbed struct {
	Title       string `json:"title,omitempty"`
	URL         string `json:"url,omitempty"`
	Description string `json:"description,omitempty"`
	Color       int    `json:"color"`
	Timestamp   string `json:"timestamp,omitempty"`
	Footer      struct {
		Text string `json:"text"` // never read as Markdown
	} `json:"footer,omitzero"`
	Image struct {
		URL string `json:"url"`
	} `json:"image,omitzero"`
}

var discordColors = map[model.EventType]int{
	model.ItemCreated: 0xE8833A, model.ItemUpdated: 0x5B8DEF, model.Ping: 0x8A8F98,
	model.FeedFailing: 0xD64545, model.FeedSilent: 0xD64545, model.FeedGap: 0xD64545, model.WebhookFailing: 0xD64545,
	model.FeedRecovered: 0x3BA55D,
}

var discordMarkers = regexp.MustCompile(`<|^#`)

func escapeDiscord(s string) string { return discordMarkers.ReplaceAllString(escapeMarkdown(s), `\$0`) }

var (
	labelMarkers = strings.NewReplacer("__", "ˍˍ", "||", "‖", "<", "<"+zeroWidth)
	labelScheme  = regexp.MustCompile(`(?i) ?(https?)?://`)
)

// discordLabel is for the label of a link. There Discord shows a backslash as it
// is, and drops the link if the label holds an address.
func discordLabel(s string) string {
	s = strings.TrimSpace(labelScheme.ReplaceAllString(s, " "))
	return unping(labelMarkers.Replace(bracketLookalikes.Replace(replaceMarkers(s))))
}

var discordLink = encoding("@()[]")

var discordMarkup = markup{
	escape: escapeDiscord,
	link:   discordLink,
	label:  discordLabel,
	anchor: discordAnchor,
	bold:   "**",
	post: func(d draft, marked string) (Request, error) {
		embeds := []discordEmbed{}
		if d.article != nil {
			embeds = append(embeds, discordEmbed{Description: discordStyle.Write(d.article), Color: discordColors[d.kind()]})
		}
		return postDiscord(d, marked, embeds)
	},
}

var discordStyle = article.Style{
	Escape: escapeDiscord, EscapeCode: disarmCode, Anchor: discordAnchor, Pad: zeroWidth,
	Bold: article.Both("**"), Italic: article.Both("*"), Struck: article.Both("~~"), Code: backticks, Fence: fences,
	QuoteLine: "> ", Bullet: "- ",
}

func discordAnchor(link, line string) string {
	if qualified, local := splitLink(link); qualified == "" {
		return escapeDiscord(line) + " `" + encodeAt(local) + "`"
	}
	return "[" + discordLabel(line) + "](" + discordLink(link) + ")"
}

func renderDiscord(d draft) (Request, error) {
	m := d.chatMessage()
	link, local := splitLink(m.link)
	embed := discordEmbed{
		Title:       fit(m.title, discordTitleLimit, escapeDiscord),
		URL:         link,
		Description: fit(m.summary, discordDescriptionLimit-chatLinkLength-3, escapeDiscord),
		Color:       discordColors[m.kind],
		Timestamp:   m.at.UTC().Format(time.RFC3339),
	}
	if m.article != nil {
		embed.Description = discordStyle.Write(m.article)
	}
	if local != "" {
		embed.Description = joinFilled("\n", embed.Description, "`"+local+"`")
	}
	embed.Footer.Text = unping(m.source())
	embed.Image.URL, _ = splitLink(m.image)
	return postDiscord(d, "", []discordEmbed{embed})
}

// renderDiscordDigest uses embeds, which hold three times as much as a message's content.
func renderDiscordDigest(d draft) (Request, error) {
	var embeds []discordEmbed
	total := 0
	for _, description := range joinUpTo(discordDescriptionLimit, d.markedDigest(&discordMarkup, discordDescriptionLimit)) {
		embeds = append(embeds, discordEmbed{Description: description, Color: discordColors[model.ItemCreated]})
		total += utf16Length(description)
	}
	if total > discordEmbedsLimit {
		return Request{}, errTooLong
	}
	return postDiscord(d, "", embeds)
}

func discordMention(who string) string {
	if strings.HasPrefix(who, "@") {
		return "<" + who + ">"
	}
	return "<@&" + who + ">"
}

var discordPing = regexp.MustCompile(`<@(?:(&)|!)?(\d+)>|@everyone|@here`)

// allowedIn allows a ping only for those whom the owner's own text names.
func allowedIn(ownWords string) discordMentions {
	allowed := discordMentions{Parse: []string{}}
	for _, ping := range discordPing.FindAllStringSubmatch(ownWords, 100) {
		list, who := &allowed.Users, ping[2]
		if who == "" {
			list, who = &allowed.Parse, "everyone"
		} else if ping[1] != "" {
			list = &allowed.Roles
		}
		if !slices.Contains(*list, who) {
			*list = append(*list, who)
		}
	}
	return allowed
}

func postDiscord(d draft, content string, embeds []discordEmbed) (Request, error) {
	w := d.webhook
	u, err := d.url()
	if err != nil {
		return Request{}, err
	}
	// These endings make Discord expect another service's payload.
	u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/slack"), "/github")

	mentions := strings.Join(d.mentions("role", discordMention), " ")
	payload := discordPayload{
		Content:         joinFilled(" ", mentions, content),
		Username:        optionOf(w, "username"),
		AvatarURL:       optionOf(w, "avatar_url"),
		Embeds:          embeds,
		AllowedMentions: allowedIn(mentions + " " + w.Text),
	}
	isTooLong := func(e discordEmbed) bool { return utf16Length(e.Description) > discordDescriptionLimit }
	if utf16Length(payload.Content) > discordContentLimit || slices.ContainsFunc(embeds, isTooLong) {
		return Request{}, errTooLong
	}
	query := u.Query()
	if optionIsOn(w, "forum") && !query.Has("thread_id") {
		name := d.chatMessage().title
		if len(d.Events) > 1 {
			name = d.headline()
		}
		payload.ThreadName = fit(name, discordThreadNameLimit, unping)
		payload.Tags = optionList(w, "tags")
	}
	// Without wait, Discord answers 204 even if it then drops the message.
	query.Set("wait", "true")
	u.RawQuery = query.Encode()
	post, err := jsonRequestUpTo(discordBodyLimit, u.String(), payload)
	if err != nil || d.toEdit() == "" {
		return post, err
	}
	edit, err := editDiscord(u, d.toEdit(), payload)
	return edit.orElse(post), err
}

// editDiscord returns the request that gives an existing message the content of payload.
func editDiscord(u *url.URL, id string, payload discordPayload) (Request, error) {
	channel, message, _ := strings.Cut(id, "/")
	query := u.Query()
	query.Del("wait")
	if payload.ThreadName != "" { // a forum's post is a thread
		query.Set("thread_id", channel)
	}
	target := u.JoinPath("messages", message)
	target.RawQuery = query.Encode()
	r, err := jsonRequest(target.String(), discordEdit{payload.Content, payload.Embeds, payload.AllowedMentions})
	r.Method, r.edits = http.MethodPatch, id
	return r, err
}

// A discordEdit has even its empty fields, since one that is left out stays as it was.
type discordEdit struct {
	Content         string          `json:"content"`
	Embeds          []discordEmbed  `json:"embeds"`
	AllowedMentions discordMentions `json:"allowed_mentions"`
}

func readDiscordSuccess(header http.Header, body []byte) (h Hint) {
	message := decodeReply[struct {
		ID      string
		Channel string `json:"channel_id"`
	}](body)
	if message.ID != "" {
		h.MessageID = message.Channel + "/" + message.ID
	}
	if header.Get("X-Ratelimit-Remaining") == "0" {
		seconds, _ := strconv.ParseFloat(header.Get("X-Ratelimit-Reset-After"), 64)
		h.Wait = askedWait(seconds)
	}
	return h
}

func readDiscord(code int, header http.Header, body []byte) Hint {
	if code < http.StatusMultipleChoices {
		return readDiscordSuccess(header, body)
	}
	reply := decodeReply[struct {
		Message    string
		Code       int
		RetryAfter float64 `json:"retry_after"`
		Errors     map[string]json.RawMessage
	}](body)
	h := Hint{Final: refusal(code, http.StatusNotFound), Wait: askedWait(reply.RetryAfter), Reason: reply.Message}
	// A new message may succeed where an edit is refused.
	h.Resend = h.Final != NotFinal
	if remedy, found := discordChannelFaults[reply.Code]; found {
		h.Final, h.Reason = FinalForURL, remedy
	}
	for field, setting := range discordSettings {
		if reply.Errors[field] != nil {
			h.Final, h.Reason = FinalForURL, "Discord refuses "+setting+"; choose another"
		}
	}
	if slices.Contains(discordContentFaults, reply.Code) {
		h.Final = FinalForMessage
	}
	return h
}

// discordSettings are the fields of a request that are the same for every message.
var discordSettings = map[string]string{
	"username":     "the option username",
	"avatar_url":   "the option avatar_url",
	"applied_tags": "the option tags",
	"thread_id":    "the URL's thread_id",
}

// discordContentFaults are the error codes of its filters, which stop one message only.
var discordContentFaults = []int{200000, 200001, 240000}

// discordChannelFaults are the error codes that every message would get.
var discordChannelFaults = map[int]string{
	10003:  "Discord knows no such channel or thread; check the URL's thread_id",
	10087:  "the forum has no such tag; check the option tags",
	40067:  "the forum requires a tag; set the option tags to the id of one",
	50083:  "the thread is archived; open it, or change the URL's thread_id",
	160005: "the thread is locked; unlock it, or change the URL's thread_id",
	160006: "the server has too many active threads; close some",
	220001: "the channel is a forum; set the option forum to true, or add thread_id to the URL",
	220003: "the channel is not a forum; remove the option forum",
}
