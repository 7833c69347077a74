package notifier

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"golang.org/x/net/idna"
	"golang.org/x/time/rate"

	"github.com/feedlatch/feedlatch/internal/text"
	"github.com/feedlatch/feedlatch/store"
)

// The parts of a chat message are cut to these lengths, in characters. At four
// bytes a character, and escaped, they are within most limits of most services;
// a format uses [fit] where they are not.
const (
	chatTitleLength   = 200
	chatSummaryLength = 300
	chatNameLength    = 80
	chatLinkLength    = 2000 // bytes; a longer link is left out, since a cut one leads nowhere
)

// zeroWidth, a space that takes no room, breaks up what a service would read as a command.
const zeroWidth = "\u200b"

// A chatMessage is an event as every chat service shows it. Its texts are
// single lines, not yet escaped. Only title and at are always set.
type chatMessage struct {
	title, summary string
	feed, author   string
	link, image    string // as webLink returns them
	at             time.Time
	kind           store.EventType
}

func (d draft) chatMessage() chatMessage {
	e := &d.events[0]
	m := chatMessage{kind: e.Type, at: e.CreatedAt, feed: "feedlatch"}
	if isEntryEvent(e.Type) {
		m.title = cmp.Or(text.Line(e.Entry.Title), "Untitled")
		m.summary, m.author = e.Entry.Summary, e.Entry.Author
		m.feed = cmp.Or(text.Line(e.Feed.Title), e.Feed.Name)
		m.link, m.image = webLink(e.Entry.URL), webLink(e.Entry.ImageURL)
		// Services refuse a message for a date in the year 1 or 20000.
		if at := e.Entry.PublishedAt; e.Type == store.ItemCreated && at.Unix() > 0 && at.Year() < 3000 {
			m.at = at
		}
	} else {
		m.title, m.summary = noticeOf(e)
		m.link = webLink(e.Feed.SiteURL)
	}
	if m.at.IsZero() {
		m.at = time.Now()
	}
	if text.Line(m.summary) == m.title {
		m.summary = ""
	}
	m.title = text.Cut(chatPrefixes[e.Type]+text.Line(m.title), chatTitleLength)
	m.summary = text.Cut(text.Line(m.summary), chatSummaryLength)
	m.feed = text.Cut(text.Line(m.feed), chatNameLength)
	m.author = text.Cut(text.Line(m.author), chatNameLength)
	if m.author == m.feed {
		m.author = ""
	}
	return m
}

var chatPrefixes = map[store.EventType]string{
	store.ItemUpdated:    "Updated: ",
	store.FeedFailing:    "⚠️ ",
	store.WebhookFailing: "⚠️ ",
	store.FeedRecovered:  "✅ ",
}

// source names the feed and the author.
func (m chatMessage) source() string { return joinFilled(" · ", m.feed, m.author) }

// byline is the source and the time, for services that cannot show a time in the reader's zone.
func (m chatMessage) byline() string { return joinFilled(" · ", m.source(), readableTime(m.at)) }

// joinFilled joins the parts that are not empty.
func joinFilled(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}

// fit escapes s, cutting it first by as much as keeps the result within limit.
// It counts UTF-16 units, the strictest of the services' ideas of a character.
func fit(s string, limit int, escape func(string) string) string {
	for length := limit; ; length-- {
		if escaped := escape(text.Cut(s, length)); utf16Length(escaped) <= limit || length <= 0 {
			return escaped
		}
	}
}

func utf16Length(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

var (
	plainHost  = regexp.MustCompile(`^([a-z0-9._-]+|\[[0-9a-f:.]+\])(:[0-9]+)?$`)
	unsafeLink = regexp.MustCompile("[^!-~]|[\"*<>\\\\^`{|}]")
)

// webLink returns an http or https URL in ASCII, without credentials and without
// the characters that end a link in some markup. For any other it returns "".
func webLink(rawURL string) string {
	u, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || len(rawURL) > chatLinkLength {
		return ""
	}
	host, err := idna.Punycode.ToASCII(strings.ToLower(u.Hostname()))
	if err != nil {
		return ""
	}
	u.User, u.Host = nil, strings.Replace(strings.ToLower(u.Host), strings.ToLower(u.Hostname()), host, 1)
	link := unsafeLink.ReplaceAllStringFunc(u.String(), percentEncode)
	if !plainHost.MatchString(u.Host) || len(link) > chatLinkLength {
		return ""
	}
	return link
}

func percentEncode(s string) string {
	var encoded []byte
	for _, b := range []byte(s) {
		encoded = fmt.Appendf(encoded, "%%%02X", b)
	}
	return string(encoded)
}

// splitLink returns a link as qualified if its host has a dot, and otherwise as
// local. Discord and Telegram refuse a whole message that links to a host such
// as "wiki", so there a local link goes in the text.
func splitLink(link string) (qualified, local string) {
	if u, err := url.Parse(link); err == nil && strings.Contains(strings.Trim(u.Hostname(), "."), ".") {
		return link, ""
	}
	return "", link
}

// unping keeps @name from notifying anyone.
func unping(s string) string { return strings.ReplaceAll(s, "@", "@"+zeroWidth) }

var (
	markdownInline = regexp.MustCompile("[\\\\*_~`|\\[\\]]|://")
	markdownBlock  = regexp.MustCompile(`^([-+=>])|^(\d+)([.)](?: |$))`)
)

// escapeMarkdown makes one line literal, but for "<", "#" and "&", which each dialect treats in its own way.
func escapeMarkdown(s string) string {
	return unping(markdownBlock.ReplaceAllString(markdownInline.ReplaceAllString(s, `\$0`), `$2\$1$3`))
}

var (
	markerLookalikes = strings.NewReplacer("*", "∗", "~", "∼", "`", "ˋ")
	edgeUnderscores  = regexp.MustCompile(`\b_+|_+\b`)
)

// replaceMarkers is for the markup of Slack and Google Chat, which has no
// escape. An underscore inside a word means nothing to either, and stays.
func replaceMarkers(s string) string {
	return edgeUnderscores.ReplaceAllStringFunc(markerLookalikes.Replace(s), func(run string) string {
		return strings.Repeat("ˍ", len(run))
	})
}

// paced allows a burst of requests, and then one in each interval.
func paced(burst int, interval time.Duration) func(store.Webhook) *rate.Limiter {
	return func(store.Webhook) *rate.Limiter { return rate.NewLimiter(rate.Every(interval), burst) }
}

// pacedInterval is a second, with a margin for requests that arrive closer together than they left.
const pacedInterval = 1100 * time.Millisecond

// refusal is what every chat service means by a status: a bad message, or a
// URL that is of no more use, which for some includes further statuses.
func refusal(code int, alsoForURL ...int) finality {
	switch {
	case code == http.StatusBadRequest, code == http.StatusRequestEntityTooLarge:
		return finalForMessage
	case code == http.StatusUnauthorized, code == http.StatusForbidden, slices.Contains(alsoForURL, code):
		return finalForURL
	}
	return notFinal
}

// askedWait converts a service's count of seconds, whatever its size.
func askedWait(seconds float64) time.Duration {
	if seconds > 0 {
		return time.Duration(min(seconds, time.Hour.Seconds()) * float64(time.Second))
	}
	return 0
}

// decodeReply reads what it can of a service's JSON. A reply from something
// else, such as a proxy, yields the zero value.
func decodeReply[T any](body []byte) (reply T) {
	_ = json.Unmarshal(body, &reply)
	return reply
}

// nestedErrorReply reads the replies of Microsoft's and Google's APIs.
func nestedErrorReply(code int, _ http.Header, body []byte) hint {
	reply := decodeReply[struct{ Error struct{ Message string } }](body)
	return hint{final: refusal(code, http.StatusNotFound), reason: reply.Error.Message}
}
