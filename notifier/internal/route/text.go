package route

import (
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/store/model"
)

// An entryField is a part of an entry that a rule can look at.
type entryField int

const (
	titleField entryField = iota
	textField
	authorField
	categoryField
	urlField
)

var entryFieldNames = [...]string{"title", "text", "author", "category", "url"}

// defaultFields leave out the URL, or a word of a site's name would match all
// its entries. The longest comes last.
var defaultFields = []entryField{titleField, categoryField, authorField, textField}

// A candidate is an entry before the filters. Each of its fields is prepared
// when a rule first needs it, and then serves every webhook.
type candidate struct {
	event         *model.Event
	meter         *meter // its owner's
	plain, folded [len(entryFieldNames)][]string
	tags          []string
	titleRelease  *release
	sketch        *text.Sketch // of the text
	spareSketch   *text.Sketch // may be overwritten to make that one, unless nil
}

func (c *candidate) values(field entryField) []string {
	if c.plain[field] == nil {
		c.plain[field] = mapStrings(rawValues(&c.event.Entry, field), text.Tidy)
		for _, s := range c.plain[field] {
			c.meter.prepare(prepareSteps * int64(len(s)))
		}
	}
	return c.plain[field]
}

func (c *candidate) foldedValues(field entryField) []string {
	if c.folded[field] == nil {
		c.folded[field] = mapStrings(c.values(field), text.FoldTidy)
	}
	return c.folded[field]
}

// sketchOfText spares most entries the preparing of their text, which is most of a filter's work.
func (c *candidate) sketchOfText() *text.Sketch {
	if c.sketch == nil {
		entry := &c.event.Entry
		if c.sketch = c.spareSketch; c.sketch == nil {
			c.sketch = new(text.Sketch)
		}
		*c.sketch = text.Sketch{}
		c.sketch.Add(entry.Summary)
		c.sketch.Add(entry.ContentHTML)
		c.meter.prepare(int64(len(entry.Summary) + len(entry.ContentHTML)))
	}
	return c.sketch
}

func (c *candidate) release() release {
	if c.titleRelease == nil {
		began := time.Now()
		c.titleRelease = new(releaseIn(c.event.Entry.Title))
		c.meter.prepare(time.Since(began).Nanoseconds() / stepNanoseconds)
	}
	return *c.titleRelease
}

func (c *candidate) feedTags() []string {
	if c.tags == nil {
		c.tags = mapStrings(c.event.Feed.Tags, text.Fold)
	}
	return c.tags
}

func mapStrings(list []string, f func(string) string) []string {
	mapped := make([]string, len(list))
	for i, s := range list {
		mapped[i] = f(s)
	}
	return mapped
}

func rawValues(entry *model.Entry, field entryField) []string {
	switch field {
	case titleField:
		return []string{entry.Title}
	case authorField:
		return []string{entry.Author}
	case categoryField:
		return entry.Categories
	case urlField:
		if readable, err := url.PathUnescape(entry.URL); err == nil && readable != entry.URL {
			return []string{entry.URL, readable}
		}
		return []string{entry.URL}
	}
	if entry.ContentHTML == "" {
		return []string{entry.Summary}
	}
	return []string{entry.Summary, text.Visible(text.WithoutReadings(entry.ContentHTML))}
}

// containsWords reports whether words occur in s other than as part of a longer word.
func containsWords(m *meter, s, words string) bool {
	const bytesPerStep, stepsPerHit = 8, 5
	if !m.spend(int64(1 + len(s)/bytesPerStep)) {
		return false
	}
	first, width := utf8.DecodeRuneInString(words)
	last, _ := utf8.DecodeLastRuneInString(words)
	for from := 0; ; {
		i := strings.Index(s[from:], words)
		if i < 0 || !m.spend(int64(stepsPerHit+len(words)/bytesPerStep)) {
			return false
		}
		start := from + i
		before, _ := utf8.DecodeLastRuneInString(s[:start])
		after, _ := utf8.DecodeRuneInString(s[start+len(words):])
		if !sameWord(before, first) && !sameWord(last, after) {
			return true
		}
		from = start + width
	}
}

func sameWord(a, b rune) bool { return inSpacedWord(a) && inSpacedWord(b) }

// unspacedScripts do not mark where a word ends. Korean has spaces, but joins
// its particles to the word before them.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo, unicode.Yi,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan, unicode.Javanese, unicode.Balinese,
}

func inSpacedWord(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsLetter(r) || unicode.IsDigit(r)
	}
	const longVowel = 'ー' // Japanese, though Unicode gives it no script
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != longVowel &&
		!unicode.In(r, unspacedScripts...) && !unicode.Is(unicode.Variation_Selector, r)
}
