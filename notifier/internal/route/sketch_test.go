package route

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/store/model"
)

// checkSketch fails if the sketch of an entry denies a word, or a phrase, that its text has.
func checkSketch(t *testing.T, fragment string) {
	for _, entry := range []model.Entry{{ContentHTML: fragment}, {Summary: fragment}} {
		c := candidate{event: &model.Event{Entry: entry}, meter: &meter{interrupted: func() error { return nil }}}
		t.Cleanup(c.meter.rest)
		for _, folded := range c.foldedValues(textField) {
			isBetween := func(r rune) bool { return !inSpacedWord(r) }
			for _, words := range append(strings.FieldsFunc(folded, isBetween), strings.Fields(folded)...) {
				if key := text.KeyWord(words); key != "" && !c.sketchOfText().MayHold(key) {
					t.Fatalf("%+q reads %+q, but its sketch lacks %q", fragment, folded, key)
				}
			}
		}
	}
}

var sketchPieces = []string{
	"open", "SSL", "a", "3", " ", "\n", "-", "'", "’", "<b>", "</b>", "<p>", "<!-- x -->", "<T>", "<", ">", "<a href=x", "<script>", "</script>",
	"<ruby>", "<rt>", "</rt>", "</ruby>", "&amp;", "&#115;", "&#x4B;", "&shy;", "&szlig;", "&fjlig;", "&eacute;", "&copy", "&", ";",
	"\u00ad", "\u202e", "\x00", "\x7f", "\u0301", "\u0307", "é", "ß", "İ", "ﬁ", "漢", "\xff", "\u200b",
}

func TestASketchDeniesNoWordOfItsText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var fragment string
		for range 1 + random.IntN(6) {
			fragment += sketchPieces[random.IntN(len(sketchPieces))]
		}
		checkSketch(t, fragment)
	}
	for r := rune(0x80); r <= 0x1ffff; r++ {
		if unicode.In(r, unicode.Latin, unicode.Common, unicode.Inherited) {
			checkSketch(t, string(r)+"x y"+string(r))
		}
	}
}

func FuzzSketch(f *testing.F) {
	f.Add(strings.Join(sketchPieces, ""))
	f.Add("open<b>ssl</b> &#115;ql")
	f.Fuzz(checkSketch)
}

func TestAWordThatIsAbsentCostsNoText(t *testing.T) {
	entry := model.Entry{Summary: "Tide tables", ContentHTML: "<p>Café opens at <b>nine</b> &amp; closes at five.</p>"}
	c := candidate{event: &model.Event{Entry: entry}, meter: &meter{}}
	for _, word := range []string{"openssl", "open", "tide table"} {
		r, _ := compileRule(model.Rule{Match: word}, false)
		if _, found := r.find(&c); found || c.plain[textField] != nil {
			t.Errorf("%s: found is %v, and the text was prepared as %q", word, found, c.plain[textField])
		}
	}
}
