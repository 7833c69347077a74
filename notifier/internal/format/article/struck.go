package article

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

// shortestQuote is how many bytes a text must share with the content to be taken for a part of
// it. Fewer may be a phrase that the publisher's own summary uses anew.
const shortestQuote = 24

var struckTag = regexp.MustCompile(`<(?i:del|s|strike)[\s>]`)

// Strikes know what an entry's content strikes out, for the plain texts that were made from it.
type Strikes struct {
	letters string // the content's text, without spaces
	struck  []bool // for each byte of letters
}

// StrikesOf returns nil if the content strikes nothing out. Like a summary, it skips captions and ruby readings.
func StrikesOf(content string) *Strikes {
	if !struckTag.MatchString(content) {
		return nil
	}
	var letters strings.Builder
	var struck []bool
	var openStruck, openCaptions int
	for t := range (Source{HTML: text.WithoutReadings(content)}).tokens() {
		step := 1
		if t.Type == html.EndTagToken {
			step = -1
		}
		switch {
		case t.Type == html.TextToken && openCaptions == 0:
			letters.WriteString(withoutSpaces(t.Data))
			for len(struck) < letters.Len() {
				struck = append(struck, openStruck > 0)
			}
		case t.Type == html.TextToken:
		case struckElements[t.Data]:
			openStruck += step
		case t.Data == "figcaption":
			openCaptions += step
		}
	}
	return &Strikes{letters.String(), struck}
}

func withoutSpaces(s string) string { return strings.Join(strings.Fields(text.Line(s)), "") }

// Mark returns a text as one line, with marks around what it quotes of the struck text.
// It may search the content once for each character, so the text must be short.
func (s *Strikes) Mark(plain string, marks [2]string) string {
	plain = text.Line(plain)
	struck := s.within(withoutSpaces(strings.TrimSuffix(plain, "…")))
	var marked strings.Builder
	isOpen := false
	for _, c := range plain {
		if unicode.IsSpace(c) {
			marked.WriteRune(c)
			continue
		}
		if !isOpen && len(struck) > 0 && struck[0] {
			marked.WriteString(marks[0])
			isOpen = true
		}
		size, _ := marked.WriteRune(c)
		struck = struck[min(size, len(struck)):]
		if isOpen && (len(struck) == 0 || !struck[0]) {
			marked.WriteString(marks[1])
			isOpen = false
		}
	}
	return marked.String()
}

// within says of each byte of letters whether it is struck. It follows the content for
// as long as the two agree, and then looks for the place where they do again.
func (s *Strikes) within(letters string) []bool {
	struck := make([]bool, len(letters))
	quote := min(shortestQuote, len(letters))
	at, isFollowing := 0, false
	for i, c := range letters {
		letter := string(c)
		isFollowing = isFollowing && strings.HasPrefix(s.letters[at:], letter)
		if !isFollowing && i+quote <= len(letters) {
			skip := strings.Index(s.letters[at:], letters[i:i+quote])
			at += max(skip, 0)
			isFollowing = skip >= 0
		}
		if isFollowing {
			at += copy(struck[i:i+len(letter)], s.struck[at:])
		}
	}
	return struck
}
