package notifier

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/time/rate"

	"github.com/feedlatch/feedlatch/store"
)

var telegramFormat = format{
	name:      "telegram",
	batch:     1,
	secretURL: true,
	detect:    func(host, _ string) bool { return host == "api.telegram.org" },
	options: map[string]option{
		"chat_id":           telegramChatOption,
		"message_thread_id": telegramThreadOption,
		"silent":            switchOption,
	},
	checkURL: checkTelegramURL,
	pace: func(w store.Webhook) *rate.Limiter {
		// A group or channel takes 20 messages a minute; only a person's id is positive.
		if id, _ := strconv.ParseInt(telegramSetting(w, "chat_id"), 10, 64); id > 0 {
			return rate.NewLimiter(rate.Every(pacedInterval), 1)
		}
		return rate.NewLimiter(rate.Every(3*pacedInterval), 1)
	},
	render: renderTelegram,
	reply:  readTelegram,
}

var (
	telegramChatOption   = optionLike(`-?\d{1,19}|@\w{1,64}`, "a chat's number, such as -1001234567890, or a channel's @name")
	telegramThreadOption = optionLike(`\d{1,9}`, "the number of a topic")
	telegramPath         = regexp.MustCompile(`(?i)^(.*/bot[^/]+)(/sendMessage)?/?$`)
)

// telegramSetting returns an option, or else the URL's parameter of that name.
func telegramSetting(w store.Webhook, name string) string {
	u, err := url.Parse(w.URL)
	if err != nil {
		return ""
	}
	return cmp.Or(optionOf(w, name), u.Query().Get(name))
}

func checkTelegramURL(u *url.URL, w store.Webhook) error {
	const example = "https://api.telegram.org/botTOKEN/sendMessage?chat_id=CHAT"
	chat, thread := u.Query().Get("chat_id"), u.Query().Get("message_thread_id")
	switch {
	case !telegramPath.MatchString(u.Path):
		return errors.New("the URL names no bot; write it as " + example)
	case telegramSetting(w, "chat_id") == "":
		return errors.New("the URL names no chat; write it as " + example)
	case chat != "" && !telegramChatOption.valid.MatchString(chat):
		return errors.New("the URL's chat_id must be " + telegramChatOption.wants)
	case thread != "" && !telegramThreadOption.valid.MatchString(thread):
		return errors.New("the URL's message_thread_id must be " + telegramThreadOption.wants)
	}
	return nil
}

type telegramPayload struct {
	ChatID   string           `json:"chat_id"`
	ThreadID int              `json:"message_thread_id,omitempty"`
	Text     string           `json:"text"`
	Entities []telegramEntity `json:"entities"`
	Silent   bool             `json:"disable_notification,omitempty"`
	Preview  struct {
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

func renderTelegram(d draft) (Request, error) {
	w := d.webhook
	u, err := d.url()
	if err == nil {
		err = checkTelegramURL(u, w)
	}
	if err != nil {
		return Request{}, err
	}
	// Parameters left in the query, such as parse_mode, would apply to our text.
	u.Path, u.RawQuery = telegramPath.ReplaceAllString(u.Path, "$1/sendMessage"), ""

	m := d.chatMessage()
	title, byline := unping(m.title), unping(m.byline())
	link, local := splitLink(m.link)
	payload := telegramPayload{
		ChatID: telegramSetting(w, "chat_id"),
		Text:   joinFilled("\n\n", title, unping(m.summary), strings.ReplaceAll(local, "@", "%40"), byline),
		Silent: optionIsOn(w, "silent"),
	}
	payload.ThreadID, _ = strconv.Atoi(telegramSetting(w, "message_thread_id"))
	payload.Entities = []telegramEntity{{Type: "bold", Length: utf16Length(title)}}
	if link != "" {
		payload.Entities = append(payload.Entities, telegramEntity{Type: "text_link", Length: utf16Length(title), URL: link})
	}
	payload.Entities = append(payload.Entities,
		telegramEntity{Type: "italic", Offset: utf16Length(payload.Text) - utf16Length(byline), Length: utf16Length(byline)})
	// The image goes as a preview, since sendPhoto fails when it cannot be fetched.
	payload.Preview.URL, _ = splitLink(m.image)
	payload.Preview.Disabled = payload.Preview.URL == ""
	return jsonRequest(u.String(), payload)
}

func readTelegram(code int, _ http.Header, body []byte) hint {
	reply := decodeReply[struct {
		Description string
		Parameters  struct {
			RetryAfter float64 `json:"retry_after"`
			MigratedTo int64   `json:"migrate_to_chat_id"`
		}
	}](body)
	h := hint{final: refusal(code, http.StatusNotFound), wait: askedWait(reply.Parameters.RetryAfter), reason: reply.Description}
	if id := reply.Parameters.MigratedTo; id != 0 {
		h.final, h.reason = finalForURL, fmt.Sprintf("the group has a new id; change chat_id to %d", id)
	} else if code == http.StatusBadRequest && telegramChatTrouble.MatchString(h.reason) {
		h.final = finalForURL
	}
	return h
}

// telegramChatTrouble picks out the 400s that are about the chat, not the message.
var telegramChatTrouble = regexp.MustCompile(`chat not found|thread not found|rights|TOPIC_CLOSED`)
