package formattest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/feedlatch/feedlatch/internal/testkit/mastodontest"
)

// A Service applies a service's documented rules to a request. It shares
// no type or constant with the formats, so that it can disagree with them.
type Service struct {
	check func(*inspection)
	title string // where the title is in the body

	// It takes a burst of requests and then one in each interval, or else
	// the burst in any window of that length.
	Burst            int
	Interval, Window time.Duration
	SlowDown         func(h http.Header, wait time.Duration) (body string)
	SlowDownIn200    bool // that reply is a 200, not a 429
}

func retryAfterHeader(h http.Header, wait time.Duration) string {
	h.Set("Retry-After", fmt.Sprint(int(wait.Seconds())+1))
	return ""
}

// A Request is what a service receives.
type Request struct {
	URL    string
	Header http.Header
	Body   []byte
}

// Services holds the stand-ins, by the name of their format.
var Services = map[string]Service{
	"slack": {title: "blocks.0.text.text", Burst: 1, Interval: time.Second, SlowDown: retryAfterHeader, check: func(in *inspection) {
		in.inert(in.text("text", 1, 40_000), `[<>*~]|@\w`)
		for i := range in.count("blocks") {
			object := fmt.Sprintf("blocks.%d.text", i)
			if in.at(object) == nil {
				object = fmt.Sprintf("blocks.%d.elements.0", i)
			}
			if s := in.text(object+".text", 1, 3000); in.at(object+".type") != "plain_text" {
				in.require(in.at(object+".verbatim") == true, "mrkdwn is not verbatim")
				in.inert(in.without(s, `^\*(?:<https?://[^\s<>|]+\|(.*)>|(.*))\*$|<!date\^\d+\^[^<>]+>$`), "[<>*~`]|\\b_|_\\b")
			}
		}
		in.link("attachments.0.image_url", 3000)
	}},
	"discord": {title: "embeds.0.title", Burst: 5, Window: 2 * time.Second, check: func(in *inspection) {
		in.require(in.url.Query().Get("wait") == "true", "no wait=true")
		in.discordSize()
		in.require(in.at("allowed_mentions.parse") != nil && in.count("allowed_mentions.parse") == 0, "mentions are allowed")
		title, description := in.text("embeds.0.title", 1, 256), in.text("embeds.0.description", 0, 4096)
		in.require(utf8.RuneCountInString(title+description+in.text("embeds.0.footer.text", 0, 2048)) <= 6000, "embed too long")
		for _, s := range []string{title, in.without(description, "(?m)^`https?://[^`\\s]+`$")} {
			in.inert(escapedCharacter.ReplaceAllString(s, "e"), "[\\\\*_~`|<\\[]|@\\w|://|^[#>-]")
		}
		in.qualified(in.link("embeds.0.url", 2048), in.link("embeds.0.image.url", 2048))
		_, err := time.Parse(time.RFC3339, in.text("embeds.0.timestamp", 1, 40))
		in.require(err == nil, "bad timestamp")
	}, SlowDown: func(_ http.Header, wait time.Duration) string {
		return fmt.Sprintf(`{"message": "You are being rate limited.", "retry_after": %.3f}`, wait.Seconds()+0.001)
	}},
	"teams": {title: "attachments.0.content.body.0.inlines.0.text", Burst: 25, Window: 300 * time.Second, SlowDownIn200: true, SlowDown: func(http.Header, time.Duration) string {
		return TeamsFailure(http.StatusTooManyRequests)
	}, check: func(in *inspection) {
		in.require(in.size <= 28_000, "over 28 KB")
		in.require(in.at("attachments.0.content.type") == "AdaptiveCard", "no card")
		for i := range in.count("attachments.0.content.body") {
			element := fmt.Sprintf("attachments.0.content.body.%d.", i)
			if in.link(element+"url", 28_000) == "" {
				in.require(in.at(element+"inlines.0.type") == "TextRun", "text that would be read as Markdown")
				in.inert(in.text(element+"inlines.0.text", 1, 28_000), `<at>|\{\{`)
				in.link(element+"inlines.0.selectAction.url", 28_000)
			}
		}
	}},
	"googlechat": {title: "text", Burst: 60, Window: time.Minute, SlowDown: func(http.Header, time.Duration) string { return "{}" }, check: func(in *inspection) {
		in.require(in.size <= 32_000, "over 32,000 bytes")
		in.inert(in.without(in.text("text", 1, 32_000), `(?m)^\*(?:<https?://[^\s<>|]+\|(.*)>|(.*))\*$|^_(.*)_$`), "[<>*~`]|\\b_|_\\b")
		in.link("cardsV2.0.card.sections.0.widgets.0.image.imageUrl", 32_000)
	}},
	"mattermost": {title: "text", Burst: 10, Window: time.Second, SlowDown: retryAfterHeader, check: func(in *inspection) {
		s := in.text("text", 1, 16_383)
		in.inert(s, `<|@\w`) // the server looks for these before it reads escapes
		s = in.without(s, `(?m)^\*\*(?:\[(.*)\]\(https?://[^\s()]+\)|(.*))\*\*$|^_(.*)_$`)
		in.inert(escapedCharacter.ReplaceAllString(s, "e"), "(?m)[\\\\*_~`|#$\\[\\]]|://|^[>=+-]")
		in.link("attachments.0.image_url", 16_383)
	}},
	"telegram": {title: "text", Burst: 20, Window: time.Minute, check: func(in *inspection) {
		in.require(in.at("parse_mode") == nil && !in.url.Query().Has("parse_mode"), "text is parsed")
		in.text("chat_id", 1, 64)
		s := in.text("text", 1, 4096)
		in.inert(s, `@\w`)
		units := utf16.Encode([]rune(s))
		for i := range in.count("entities") {
			entity := fmt.Sprintf("entities.%d.", i)
			from, length := int(in.at(entity+"offset").(float64)), int(in.at(entity+"length").(float64))
			to := from + length
			in.require(length > 0 && to <= len(units) && (from == 0 || units[from-1] == '\n') && (to == len(units) || units[to] == '\n'),
				"an entity does not span whole lines")
			in.qualified(in.link(entity+"url", 4096))
		}
	}, SlowDown: func(_ http.Header, wait time.Duration) string {
		return fmt.Sprintf(`{"ok": false, "parameters": {"retry_after": %d}}`, int(wait.Seconds())+1)
	}},
	"matrix": {title: "body", Burst: 10, Interval: 5 * time.Second, check: func(in *inspection) {
		in.require(in.size <= 64_000, "the event would be over 65,536 bytes")
		in.require(strings.Contains(in.url.RequestURI(), "/send/m.room.message/evt_") && in.url.RawQuery == "", "no transaction id")
		in.require(in.header.Get("Authorization") == "Bearer "+Token, "no token")
		in.require(in.at("msgtype") == "m.text" && in.at("format") == "org.matrix.custom.html", "not a text")
		in.inert(in.text("body", 1, 64_000), `@\w`)
		in.inert(in.without(in.text("formatted_body", 1, 64_000), `</?[abi]>|<br>|<a href="https?://[^"<>\s]+">`), `[<>]|@\w`)
	}, SlowDown: func(_ http.Header, wait time.Duration) string {
		return fmt.Sprintf(`{"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": %d}`, wait.Milliseconds()+1)
	}},
	"ntfy": {title: "title", Burst: 60, Interval: 5 * time.Second, SlowDown: func(http.Header, time.Duration) string { return `{"code": 42901}` }, check: func(in *inspection) {
		in.require(in.size <= 8192 && len(in.text("message", 1, 4096)) <= 4096, "too large")
		in.require(in.url.Path == "/push/" && in.at("topic") == Token && in.at("markdown") == nil, "not plain JSON for the server's root")
		in.inert(in.text("title", 1, 1024)+" "+in.link("click", 8192)+" "+in.link("attach", 8192), `=\?`)
	}},
	"mastodon": {title: "status", Burst: 300, Window: 3 * time.Hour, check: func(in *inspection) {
		in.require(in.url.RequestURI() == "/api/v1/statuses" && in.header.Get("Authorization") == "Bearer "+Token, "no token")
		in.require(strings.HasPrefix(in.header.Get("Idempotency-Key"), "evt_"), "no key")
		status := limits["mastodon"](in)
		in.inert(status, mastodontest.Mention)
		in.inert(mastodontest.Link.ReplaceAllString(status, ""), mastodontest.Hashtag)
	}},
	"gotify": {title: "title", check: func(in *inspection) {
		in.require(in.url.RequestURI() == "/message" && in.header.Get("X-Gotify-Key") == Token, "no token")
		in.text("message", 1, 1<<20)
		in.link("extras.client::notification.click.url", 1<<20)
		in.link("extras.client::notification.bigImageUrl", 1<<20)
	}},
}

var escapedCharacter = regexp.MustCompile(`\\[[:punct:]]`)

// Accept returns the part of a request that holds the title, or why the service would not show it as meant.
func (s Service) Accept(r Request) (string, error) {
	in := inspect(r)
	s.check(in)
	return in.text(s.title, 1, 1<<20), in.err
}

func inspect(r Request) *inspection {
	in := &inspection{url: new(url.URL), header: r.Header, size: len(r.Body)}
	in.err = in.url.UnmarshalBinary([]byte(r.URL))
	in.require(r.Header.Get("Content-Type") == "application/json" && utf8.Valid(r.Body) && json.Unmarshal(r.Body, &in.body) == nil, "not JSON")
	return in
}

// An inspection collects what is wrong with a request.
type inspection struct {
	url    *url.URL
	header http.Header
	body   any
	size   int
	err    error
}

func (in *inspection) require(ok bool, otherwise string) {
	if !ok {
		in.err = errors.Join(in.err, errors.New(otherwise))
	}
}

// at returns the value at a path such as "blocks.0.text", or nil.
func (in *inspection) at(path string) any {
	value := in.body
	for step := range strings.SplitSeq(path, ".") {
		list, _ := value.([]any)
		if index, err := strconv.Atoi(step); err == nil && index < len(list) {
			value = list[index]
		} else {
			object, _ := value.(map[string]any)
			value = object[step]
		}
	}
	return value
}

func (in *inspection) count(path string) int {
	list, _ := in.at(path).([]any)
	return len(list)
}

func (in *inspection) text(path string, least, most int) string {
	s, _ := in.at(path).(string)
	length := len(utf16.Encode([]rune(s)))
	in.require(length >= least && length <= most, fmt.Sprintf("%s has %d characters", path, length))
	return s
}

var cleanLink = regexp.MustCompile(`^(https?://[^/@\s]+[!-~]*)?$`)

func (in *inspection) link(path string, most int) string {
	link := in.text(path, 0, most)
	in.require(cleanLink.MatchString(link), "bad link "+link)
	return link
}

func (in *inspection) qualified(links ...string) {
	for _, link := range links {
		u, err := url.Parse(link)
		in.require(link == "" || err == nil && strings.Contains(u.Hostname(), "."), "no top-level domain in "+link)
	}
}

// without removes the markup that is meant to be there, and keeps what its groups hold.
func (in *inspection) without(s, meant string) string {
	return compiledOnce(meant).ReplaceAllString(s, "$1$2$3")
}

func (in *inspection) inert(s, markup string) {
	found := compiledOnce(markup).FindString(s)
	in.require(found == "", fmt.Sprintf("%q is live in %q", found, s))
}

var compiledPatterns sync.Map

func compiledOnce(pattern string) *regexp.Regexp {
	compiled, ok := compiledPatterns.Load(pattern)
	if !ok {
		compiled = regexp.MustCompile(pattern)
		compiledPatterns.Store(pattern, compiled)
	}
	return compiled.(*regexp.Regexp)
}

// Replies that are about the destination, with the statuses 400 and 401.
const (
	TeamsWorkflowOff   = `{"error":{"code":"WorkflowTriggerIsNotEnabled","message":"The trigger is not enabled."}}`
	MatrixTokenExpired = `{"errcode":"M_UNKNOWN_TOKEN","error":"Token is not active"}`
)

// TeamsFailure returns the text of the 200 in which a Teams connector reports another status.
func TeamsFailure(status int) string {
	return fmt.Sprintf("Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error %d with ContextId tcid=0..", status)
}
