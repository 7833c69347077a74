package formattest

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/feedlatch/feedlatch/internal/testkit/mastodontest"
)

var (
	htmlTag    = regexp.MustCompile(`<[^>]*>`)
	maskedLink = regexp.MustCompile(`(?m)(?:^|[ *])\[(.*?)\]\(https?://[^\s()]+\)`)
)

// discordSize is a limit that Discord does not document, and enforces with a 500.
func (in *inspection) discordSize() { in.require(in.size <= 10_000, "over 10,000 bytes") }

// limits are what each service asks of a message of any shape. Each returns the text that the message shows.
var limits = map[string]func(*inspection) string{
	"slack": func(in *inspection) string {
		in.text("text", 1, 40_000)
		in.require(in.count("blocks") <= 50, "over 50 blocks")
		shown := in.texts("blocks", "text.text", 3000)
		in.require(len(shown) <= 11_000, "the blocks are too long together")
		return shown
	},
	"discord": func(in *inspection) string {
		in.require(in.count("embeds") <= 10, "over 10 embeds")
		in.require(in.at("allowed_mentions.parse") != nil, "any mention is allowed")
		embeds := in.texts("embeds", "description", 4096)
		in.require(len([]rune(embeds))-in.count("embeds") <= 6000, "the embeds are too long together")
		shown := in.text("content", 0, 2000) + embeds
		in.discordSize()
		for _, link := range maskedLink.FindAllStringSubmatch(shown, -1) {
			// A label has no escapes, and one with an address in it is no link.
			in.inert(link[1], "[\\\\*~`\\[\\]]|\\b_|_\\b|__|\\|\\||://|<[@#:t]|@\\w")
		}
		return shown
	},
	"teams": func(in *inspection) string {
		in.require(in.size <= 28_000, "over 28 KB")
		lines := []string{in.text("attachments.0.content.body.0.text", 0, 28_000)}
		for i := range in.count("attachments.0.content.body") {
			runs := in.texts(fmt.Sprintf("attachments.0.content.body.%d.inlines", i), "text", 28_000)
			lines = append(lines, strings.ReplaceAll(runs, "\n", ""))
		}
		return strings.Join(lines, "\n")
	},
	"googlechat": func(in *inspection) string {
		in.require(in.size <= 32_000, "over 32,000 bytes")
		return in.text("text", 1, 4096)
	},
	"mattermost": func(in *inspection) string { return in.text("text", 1, 16_383) },
	"telegram": func(in *inspection) string {
		in.require(in.count("entities") <= 100, "over 100 entities")
		for i := range in.count("entities") {
			in.qualified(in.link(fmt.Sprintf("entities.%d.url", i), 4096))
		}
		if in.at("parse_mode") != "HTML" {
			return in.text("text", 1, 4096)
		}
		marked := in.text("text", 1, 1<<16)
		length := len(utf16.Encode([]rune(html.UnescapeString(htmlTag.ReplaceAllString(marked, "")))))
		in.require(length <= 4096 && strings.Count(marked, "</") <= 100, "too long once its tags are parsed")
		return marked
	},
	"mastodon": func(in *inspection) string {
		status := in.text("status", 1, 1<<20)
		in.require(mastodontest.Length(in.text("spoiler_text", 0, 500), status) <= 500, "over 500 characters")
		return status
	},
	"matrix": func(in *inspection) string {
		in.require(in.size <= 64_000, "the event would be over 65,536 bytes")
		return html.UnescapeString(htmlTag.ReplaceAllString(in.text("formatted_body", 1, 64_000), " "))
	},
	"ntfy": func(in *inspection) string {
		message := in.text("message", 1, 4096)
		in.require(in.size <= 8192 && len(message) < 4096, "too large")
		return message
	},
	"gotify": func(in *inspection) string { return in.text("message", 1, 65_535) },
}

// Shown returns the text of a digest, or of a message in its owner's words, or
// why the named service would refuse it.
func Shown(service string, r Request) (string, error) {
	in := inspect(r)
	shown := limits[service](in)
	return shown, in.err
}

// texts returns one field of each element of a list, with a line break after each.
func (in *inspection) texts(list, field string, most int) string {
	var all strings.Builder
	for i := range in.count(list) {
		all.WriteString(in.text(fmt.Sprintf("%s.%d.%s", list, i, field), 0, most) + "\n")
	}
	return all.String()
}
