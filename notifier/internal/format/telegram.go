package format

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/time/rate"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/store/model"
)

var telegramFormat = Format{
	name:      "telegram",
	Batch:     1,
	secretURL: true,
	detect:    func(host, _ string) bool { return host == "api.telegram.org" },
	options: map[string]option{
		"chat_id":           telegramChatOption,
		"message_thread_id": telegramThreadOption,
		"silent":            switchOption,
		"mention":           telegramMentionOption,
	},
	checkURL: checkTelegramURL,
	pace: func(w model.Webhook) *rate.Limiter {
		// A group or channel takes 20 messages a minute; only a person's id is positive.
		if id, _ := strconv.ParseInt(telegramSetting(w, "chat_id"), 10, 64); id > 0 {
			return rate.NewLimiter(rate.Every(pacedInterval), 1)
		}
		return rate.NewLimiter(rate.Every(3*pacedInterval), 1)
	},
	render:       renderTelegram,
	renderDigest: renderTelegramDigest,
	markup:       &markup{escape: escapeHTML, link: htmlLink, post: postTelegramWords, check: checkTelegramHTML},
	mention:      &telegramMentionOption,
	canEdit:      true,
	reply:        readTelegram,
}

var (
	telegramChatOption    = optionLike(`-?\d{1,19}|@\w{1,64}`, "a chat's number, such as -1001234567890, or a channel's @name")
	telegramThreadOption  = optionLike(`\d{1,9}`, "the number of a topic")
	telegramMentionOption = optionLike(`@?[A-Za-z]\w{3,31}`, "a username, such as @harbourmaster")
	telegramPath          = regexp.MustCompile(`(?i)^(.*/bot[^/]+)(/sendMessage)?/?$`)
)

// telegramSetting returns an option, or else the URL's parameter of that name.
func telegramSetting(w model.Webhook, name string) string {
	u, err := url.Parse(w.URL)
	if err != nil {
		return ""
	}
	return cmp.Or(optionOf(w, name), u.Query().Get(name))
}

func checkTelegramURL(u *url.URL, w model.Webhook) error {
	const example = "https://api.telegram.org/botTOKEN/sendMessage?chat_id=CHAT"
	chat, thread := u.Query().Get("chat_id"), u.Query().Get("message_thread_id")
	switch {
	case !telegramPath.MatchString(u.Path):
		return errors.New("the URL names no bot; write it as " + example)
	case telegramSetting(w, "chat_id") == "":
		return errors.New("the URL names no chat; write it as " + example)
	case chat != "" && !telegramChatOption.accepts(chat):
		return errors.New("the URL's chat_id must be " + telegramChatOption.wants)
	case thread != "" && !telegramThreadOption.accepts(thread):
		return errors.New("the URL's message_thread_id must be " + telegramThreadOption.wants)
	}
	return nil
}

type telegramPayload struct {
	ChatID    string           `json:"chat_id"`
	ThreadID  int              `json:"message_thread_id,omitempty"`
	MessageID int              `json:"message_id,omitempty"`
	ParseMode string           `json:"parse_mode,omitempty"`
	Text      string           `json:"text"`
	Entities  []telegramEntity `json:"entities,omitempty"`
	Silent    bool             `json:"disable_notification,omitempty"`
	Preview   struct {
		Disabled bool   `json:"is_disabled,omitempty"`
		URL      string `json:"url,omitempty"`
	} `json:"link_preview_options"`
}

// A telegramEntity styles a span of UTF-16 units, so the text needs no markup.
type telegramEntity struct {
	Type   string `json:"type"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
	URL    string `json:"url,omitempty"`
}

// Past the last two limits, Telegram drops the styles and links, or refuses the message.
const (
	telegramTextLimit   = 4096
	telegramEntityLimit = 100
	telegramLinksLimit  = 8000 // bytes, for all links together
)

// write adds to the text, in the given styles, and linked unless link is empty.
func (p *telegramPayload) write(s, style, link string) {
	span := telegramEntity{Type: style, Offset: utf16Length(p.Text), Length: utf16Length(s)}
	p.Text += s
	if style != "" {
		p.Entities = append(p.Entities, span)
	}
	if link != "" {
		span.Type, span.URL = "text_link", link
		p.Entities = append(p.Entities, span)
	}
}

func renderTelegram(d draft) (Request, error) {
	m := d.chatMessage()
	if m.article != nil {
		return postTelegramHTML(d, m.around("<b>"+telegramAnchor(m.link, m.title)+"</b>", telegramStyle, "<i>"+escapeHTML(m.byline())+"</i>"))
	}
	link, local := splitLink(m.link)
	payload := telegramPayload{Text: d.mentionPrefix(atName)}
	payload.write(unping(m.title), "bold", link)
	payload.Text = joinFilled("\n\n", payload.Text, unping(m.summary), encodeAt(local)) + "\n\n"
	payload.write(unping(m.byline()), "italic", "")
	// The image goes as a preview, since sendPhoto fails when it cannot be fetched.
	payload.Preview.URL, _ = splitLink(m.image)
	return postTelegram(d, payload)
}

func renderTelegramDigest(d draft) (Request, error) {
	payload := telegramPayload{Text: d.mentionPrefix(atName)}
	linkBytes := 0
	for i, line := range d.digestLines() {
		if line.heading {
			if i > 0 {
				payload.Text += "\n\n"
			}
			payload.write(unping(line.text), "bold", "")
			continue
		}
		link, local := splitLink(line.link)
		linkBytes += len(link)
		payload.Text += "\n" + bullet
		payload.write(unping(line.text), "", link)
		payload.Text = joinFilled("\n", payload.Text, text.Cut(encodeAt(local), chatLinkLength))
	}
	entities := len(payload.Entities) + len(d.mentions("mention", atName))
	if utf16Length(payload.Text) > telegramTextLimit || entities > telegramEntityLimit || linkBytes > telegramLinksLimit {
		return Request{}, errTooLong
	}
	return postTelegram(d, payload)
}

var telegramStyle = htmlStyle(telegramAnchor, "\n")

func telegramAnchor(link, line string) string {
	qualified, local := splitLink(link)
	return joinFilled(" ", htmlAnchor(qualified, line), htmlLink(local))
}

func postTelegramWords(d draft, marked string) (Request, error) {
	return postTelegramHTML(d, d.above(marked, telegramStyle))
}

var telegramTag = regexp.MustCompile(`<[^>]*>`)

// postTelegramHTML counts the text without its tags, as Telegram does, and the tags toward the limit for links.
func postTelegramHTML(d draft, marked string) (Request, error) {
	payload := telegramPayload{Text: d.mentionPrefix(atName) + marked, ParseMode: "HTML"}
	untagged := telegramTag.ReplaceAllString(payload.Text, "")
	length, tagBytes := utf16Length(html.UnescapeString(untagged)), len(payload.Text)-len(untagged)
	entities := strings.Count(marked, "</") + len(d.mentions("mention", atName))
	if length > telegramTextLimit || entities > telegramEntityLimit || tagBytes > telegramLinksLimit {
		return Request{}, errTooLong
	}
	if !d.Digest {
		payload.Preview.URL, _ = splitLink(d.chatMessage().image)
	}
	return postTelegram(d, payload)
}

var telegramTags = []string{"a", "b", "blockquote", "code", "del", "em", "i", "ins", "pre", "s", "span", "strike", "strong", "tg-emoji", "tg-spoiler", "u"}

// checkTelegramHTML finds what makes Telegram refuse a whole message: a tag
// that it does not know, or one that is left open.
func checkTelegramHTML(marked string) error {
	const remedy = "write a < as &lt;"
	var open []string
	decoder := xml.NewDecoder(strings.NewReader(marked))
	decoder.Strict = false
	for {
		token, err := decoder.RawToken()
		switch {
		case errors.Is(err, io.EOF) && len(open) == 0:
			return nil
		case errors.Is(err, io.EOF):
			return fmt.Errorf("<%s> is not closed", open[0])
		case err != nil:
			return errors.New("the text is not HTML, as which Telegram reads it; " + remedy)
		}
		switch tag := token.(type) {
		case xml.StartElement:
			name := strings.ToLower(tag.Name.Local)
			if !slices.Contains(telegramTags, name) {
				return fmt.Errorf("<%s> is not among Telegram's tags (%s); %s", name, strings.Join(telegramTags, ", "), remedy)
			}
			open = append(open, name)
		case xml.EndElement:
			if len(open) == 0 || !strings.EqualFold(open[len(open)-1], tag.Name.Local) {
				return fmt.Errorf("</%s> does not close the last tag", tag.Name.Local)
			}
			open = open[:len(open)-1]
		}
	}
}

func postTelegram(d draft, payload telegramPayload) (Request, error) {
	w := d.webhook
	u, err := d.url()
	if err == nil {
		err = checkTelegramURL(u, w)
	}
	if err != nil {
		return Request{}, err
	}
	// Parameters left in the query, such as parse_mode, would apply to our text.
	u.Path, u.RawQuery = telegramPath.ReplaceAllString(u.Path, "$1"), ""
	payload.ChatID = telegramSetting(w, "chat_id")
	payload.Preview.Disabled = payload.Preview.URL == ""

	fresh := payload
	fresh.Silent = optionIsOn(w, "silent")
	fresh.ThreadID, _ = strconv.Atoi(telegramSetting(w, "message_thread_id"))
	post, err := telegramRequest(u.JoinPath("sendMessage").String(), fresh)
	payload.MessageID, _ = strconv.Atoi(d.toEdit())
	if err != nil || payload.MessageID == 0 {
		return post, err
	}
	edit, err := telegramRequest(u.JoinPath("editMessageText").String(), payload)
	edit.each(func(r *Request) { r.edits = d.toEdit() })
	return edit.orElse(post), err
}

// telegramRequest falls back on a message without the preview, since Telegram
// refuses the whole message for a preview URL that it dislikes.
func telegramRequest(url string, payload telegramPayload) (Request, error) {
	r, err := jsonRequest(url, payload)
	if err != nil || payload.Preview.Disabled {
		return r, err
	}
	payload.Preview.URL, payload.Preview.Disabled = "", true
	plain, err := jsonRequest(url, payload)
	return r.orElse(plain), err
}

var (
	// A reply repeats the whole message, and may be cut off before it is decoded. The id comes first.
	telegramMessageID = regexp.MustCompile(`"message_id":\s*(\d+)`)
	// telegramTryOtherwise picks out the 400s that blame the preview, or the message to edit.
	telegramTryOtherwise = regexp.MustCompile(`WEBPAGE_|message to edit not found|message can't be edited|MESSAGE_ID_INVALID`)
)

func readTelegram(code int, _ http.Header, body []byte) Hint {
	if id := telegramMessageID.FindSubmatch(body); id != nil && code == http.StatusOK {
		return Hint{MessageID: string(id[1])}
	}
	reply := decodeReply[struct {
		Description string
		Parameters  struct {
			RetryAfter float64 `json:"retry_after"`
			MigratedTo int64   `json:"migrate_to_chat_id"`
		}
	}](body)
	if strings.Contains(reply.Description, "message is not modified") {
		return Hint{Status: http.StatusOK} // the message already says what the edit would
	}
	h := Hint{Final: refusal(code, http.StatusNotFound), Wait: askedWait(reply.Parameters.RetryAfter), Reason: reply.Description}
	if id := reply.Parameters.MigratedTo; id != 0 {
		h.Final, h.Reason = FinalForURL, fmt.Sprintf("the group has a new id; change chat_id to %d", id)
	} else if code == http.StatusBadRequest && telegramChatTrouble.MatchString(h.Reason) {
		h.Final = FinalForURL
	}
	h.Resend = code == http.StatusBadRequest && telegramTryOtherwise.MatchString(h.Reason)
	return h
}

// telegramChatTrouble picks out the 400s that are about the chat, not the message.
var telegramChatTrouble = regexp.MustCompile(`chat not found|chat was|thread not found|rights|no access|Logged out|TOPIC_(CLOSED|DELETED)|PEER_ID_INVALID|CHANNEL_PRIVATE|CHAT_(RESTRICTED|ADMIN_REQUIRED|\w+_FORBIDDEN)`)
