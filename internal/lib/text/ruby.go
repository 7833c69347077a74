package text

import (
	"strings"

	"golang.org/x/net/html"
)

// WithoutReadings returns an HTML fragment without its ruby readings, which would
// stand in the middle of their words. A reading that never ends is left as it is.
func WithoutReadings(fragment string) string {
	if !hasRubyTag(fragment) {
		return fragment
	}
	out := make([]byte, 0, len(fragment))
	reading := -1 // where in out the open one starts
	tokens := html.NewTokenizer(strings.NewReader(fragment))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		start := len(out)
		out = append(out, tokens.Raw()...)
		name, _ := tokens.TagName()
		if kind == html.SelfClosingTagToken {
			tokens.NextIsNotRawText()
			continue
		}
		switch string(name) {
		case "rt", "rp", "rtc", "rb", "ruby":
		default:
			if flows[string(name)] == block && string(name) != "br" {
				reading = -1
			}
			continue
		}
		switch opens := kind == html.StartTagToken && string(name) != "rb" && string(name) != "ruby"; {
		case opens && reading < 0:
			reading = start
		case !opens && reading >= 0:
			out, reading = out[:reading], -1
		case !opens:
			out = out[:start]
		}
	}
	return string(append(out, tokens.Raw()...))
}

// hasRubyTag reports whether s has "<rb", "<rp" or "<rt", in either case.
func hasRubyTag(s string) bool {
	for {
		i := strings.IndexByte(s, '<')
		if i < 0 || i+2 >= len(s) {
			return false
		}
		s = s[i+1:]
		if (s[0] == 'r' || s[0] == 'R') && strings.ContainsAny(s[1:2], "bBpPtT") {
			return true
		}
	}
}
