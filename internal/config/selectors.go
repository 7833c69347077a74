package config

import (
	"regexp"
	"strings"
)

// idAsComment matches a line whose unquoted value has a word that starts with #.
var idAsComment = regexp.MustCompile(`^\s*\w+:\s+([^\s"'#][^#]*\s)?#[\pL_-]`)

// checkSelectorQuotes refuses "item: #news" and "item: div #news". YAML takes the
// id for a comment, which would leave no selector, or a wider one.
func (d *decoder) checkSelectorQuotes(source string) {
	lines := strings.Split(source, "\n")
	for key, line := range d.lines {
		isSelector := strings.HasSuffix(parent(key), "].select")
		if isSelector && line >= 1 && line <= len(lines) && idAsComment.MatchString(lines[line-1]) {
			d.fail(key, "YAML takes # as the start of a comment; put the selector in quotes, or a space after a comment's #")
		}
	}
}
