package format

import (
	"strings"

	"github.com/feedlatch/feedlatch/notifier/internal/format/article"
)

// Mattermost, ntfy and Gotify read CommonMark, with GitHub's additions.

var (
	// Mattermost's server rewrites <!channel> and <url|label> before it reads
	// Markdown, so a backslash would not stop them.
	commonMarkMarkers = strings.NewReplacer("<", "&lt;", "&", "&amp;", "#", `\#`, "$", `\$`)
	commonMarkTarget  = encoding("@()")
)

func escapeCommonMark(s string) string { return commonMarkMarkers.Replace(escapeMarkdown(s)) }

func commonMarkAnchor(link, line string) string {
	return "[" + escapeCommonMark(line) + "](" + commonMarkTarget(link) + ")"
}

func commonMarkStyle(escapeCode func(string) string) *article.Style {
	return &article.Style{
		Escape: func(line string) string {
			if rest, found := strings.CutSuffix(line, "!"); found { // it would make an image of a link that follows
				return escapeCommonMark(rest) + `\!`
			}
			return escapeCommonMark(line)
		},
		EscapeCode: escapeCode, Anchor: commonMarkAnchor, Pad: zeroWidth,
		Bold: article.Both("**"), Italic: article.Both("*"), Struck: article.Both("~~"), Code: backticks, Fence: fences,
		QuoteLine: "> ", Bullet: "- ", Break: "  \n", Nests: true,
	}
}

// pushStyle is for the push services, where there is nobody to ping.
var pushStyle = commonMarkStyle(verbatim)
