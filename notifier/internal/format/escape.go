package format

import (
	"html"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/notifier/internal/format/article"
)

// zeroWidth, a space that takes no room, breaks up what a service would read as a command.
const zeroWidth = "\u200b"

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

// verbatim is the escaping of a service that reads no markup.
func verbatim(s string) string { return s }

// unping keeps @name from notifying anyone.
func unping(s string) string { return strings.ReplaceAll(s, "@", "@"+zeroWidth) }

// encodeAt does for a link what unping does for text.
var encodeAt = encoding("@")

func escapeHTML(s string) string { return html.EscapeString(unping(s)) }

func htmlLink(link string) string { return html.EscapeString(encodeAt(link)) }

// htmlAnchor writes only the text if link is empty.
func htmlAnchor(link, line string) string {
	if link == "" {
		return escapeHTML(line)
	}
	return `<a href="` + htmlLink(link) + `">` + escapeHTML(line) + "</a>"
}

// htmlStyle is for Telegram and Matrix.
func htmlStyle(anchor func(link, line string) string, lineBreak string) *article.Style {
	return &article.Style{
		Escape: escapeHTML, Anchor: anchor, Break: lineBreak,
		Bold: article.Tag("b"), Italic: article.Tag("i"), Struck: article.Tag("del"), Code: article.Tag("code"),
		Fence: [2]string{"<pre><code>", "</code></pre>"}, Quote: article.Tag("blockquote"), Bullet: bullet, Indent: "    ",
		EscapeCode: func(code string) string { return html.EscapeString(disarmCode(code)) },
	}
}

var (
	markdownInline = regexp.MustCompile("[\\\\*_~`|\\[\\]]|://")
	markdownBlock  = regexp.MustCompile(`^([-+=>])|^(\d+)([.)](?: |$))`)
)

// escapeMarkdown makes one line literal, but for "<", "#" and "&", which each dialect treats in its own way.
func escapeMarkdown(s string) string {
	return unping(markdownBlock.ReplaceAllString(markdownInline.ReplaceAllString(s, `\$0`), `$2\$1$3`))
}

var (
	markerLookalikes  = strings.NewReplacer("*", "∗", "~", "∼", "`", "ˋ")
	bracketLookalikes = strings.NewReplacer("[", "［", "]", "］", `\`, "∖")
	edgeUnderscores   = regexp.MustCompile(`\b_+|_+\b`)
)

// replaceMarkers is for the markup of Slack and Google Chat, which has no
// escape. An underscore inside a word means nothing to either, and stays.
func replaceMarkers(s string) string {
	return edgeUnderscores.ReplaceAllStringFunc(markerLookalikes.Replace(s), func(run string) string {
		return strings.Repeat("ˍ", len(run))
	})
}
