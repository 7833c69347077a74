package format

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/net/publicsuffix"
)

// mastodonSigns finds each @ and #, with the character before it if that makes it part of a link.
var mastodonSigns = regexp.MustCompile(`/?@|[A-Za-z0-9/=]?#|＃`)

// escapeMastodon keeps a feed's text from mentioning anyone, and from putting the
// status under a hashtag. Mastodon takes "/@name" and "page#part" for neither.
func escapeMastodon(s string) string {
	return mastodonSigns.ReplaceAllStringFunc(s, func(found string) string {
		if found == "@" || found == "#" || found == "＃" {
			return found + zeroWidth
		}
		return found
	})
}

var (
	mastodonLinkSigns = regexp.MustCompile(`/@|[@()]`)
	// Mastodon leaves such an end out of a link, as the punctuation of a sentence.
	mastodonLinkEnd = regexp.MustCompile(`[!$',.:;\[\]~]$`)
)

// mastodonLink writes a link so that Mastodon takes all of it for one, and none of it for a mention.
func mastodonLink(link string) string {
	encode := func(found string) string {
		if len(found) > 1 {
			return found
		}
		return fmt.Sprintf("%%%02X", found[0])
	}
	return mastodonLinkEnd.ReplaceAllStringFunc(mastodonLinkSigns.ReplaceAllStringFunc(link, encode), encode)
}

// A statusLimit is how long a status may be on one server.
type statusLimit struct {
	length     int
	wholeLinks bool // the server may count all of a link's characters
}

// mastodonLinkLength is what a link counts for, however long or short it is.
const mastodonLinkLength = 23

// countedLink matches no more than Mastodon's own pattern does, if it knows the top-level domain.
var countedLink = regexp.MustCompile(`(^|[\s(])https?://(?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?\.)+([a-z][a-z0-9-]*)(?::\d+)?(?:[/?][\w!*';:&=+$/%#\[\].,~|@?-]*[\w/#-]|/|\b)`)

// count returns the length that Mastodon gives a status, or more if in doubt. It counts
// what a reader sees as one character, also in the content warning.
func (l statusLimit) count(warning, status string) int {
	if !l.wholeLinks {
		status = countedLink.ReplaceAllStringFunc(status, func(found string) string {
			parts := countedLink.FindStringSubmatch(found)
			if _, isKnown := publicsuffix.PublicSuffix(parts[2]); !isKnown {
				return found
			}
			return parts[1] + strings.Repeat("x", mastodonLinkLength)
		})
	}
	// What is left may be a link after all, and a short one.
	const shortestLink = len("ssb://a.bc")
	doubtful := strings.Count(status, "://") * (mastodonLinkLength - shortestLink)
	return uniseg.GraphemeClusterCount(warning) + uniseg.GraphemeClusterCount(status) + doubtful
}
