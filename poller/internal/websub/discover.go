package websub

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/weburl"
)

const maxURL = 2000 // bytes

// The parts of a Link header (RFC 8288).
var (
	linkValue = regexp.MustCompile(`<([^>]*)>((?:[^,"]|"(?:[^"\\]|\\.)*")*)`)
	linkParam = regexp.MustCompile(`;\s*([^\s=;]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;]*))`)
)

// Discover returns the hub and the topic of a feed that came from the given URL,
// or neither. Link headers go before the links in the document.
func Discover(from *url.URL, header http.Header, documentHub, documentSelf string) (hub, topic string) {
	hub, topic = cmp.Or(linked(header, "hub"), documentHub), cmp.Or(linked(header, "self"), documentSelf)
	if hub == "" {
		return unadvertised(from)
	}
	base := weburl.WithoutSecrets(from)
	hubURL, topicURL := webURL(base, hub), webURL(base, topic)
	if hubURL == nil || topicURL == nil {
		return "", ""
	}
	return hubURL.String(), topicURL.String()
}

// unadvertised knows the hub of YouTube's channels, whose feeds do not name it.
func unadvertised(from *url.URL) (hub, topic string) {
	if strings.TrimPrefix(strings.ToLower(from.Host), "www.") != "youtube.com" || from.Path != "/feeds/videos.xml" {
		return "", ""
	}
	channel := from.Query().Get("channel_id")
	if channel == "" {
		return "", ""
	}
	return "https://pubsubhubbub.appspot.com/", "https://www.youtube.com/xml/feeds/videos.xml?channel_id=" + url.QueryEscape(channel)
}

// linked returns the first link of the headers that has the relation, or "".
func linked(header http.Header, relation string) string {
	for _, line := range header["Link"] {
		for _, link := range linkValue.FindAllStringSubmatch(line, -1) {
			for _, param := range linkParam.FindAllStringSubmatch(link[2], -1) {
				relations := strings.Fields(strings.ToLower(param[2] + param[3]))
				if strings.EqualFold(param[1], "rel") && slices.Contains(relations, relation) {
					return strings.TrimSpace(link[1])
				}
			}
		}
	}
	return ""
}

// webURL resolves a reference, and returns nil unless that gives an http or https URL.
func webURL(base *url.URL, ref string) *url.URL {
	u, err := base.Parse(ref)
	if err != nil || ref == "" || len(ref) > maxURL || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil
	}
	u.User = nil
	return u
}
