package text

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/feedlatch/feedlatch/internal/lib/text/texttest"
)

// Hashes of visible text and folded tags are stored, so no shortcut may change a byte
// of what these reference versions return.

func referenceSingleSpaced(s string) string { return strings.Join(strings.Fields(s), " ") }

func referenceLine(s string) string {
	return referenceSingleSpaced(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), r >= '\u202a' && r <= '\u202e', r >= '\u2066' && r <= '\u2069':
			return -1
		}
		return r
	}, s))
}

func referenceTidy(s string) string {
	return norm.NFC.String(referenceLine(strings.ReplaceAll(s, "\u00ad", "")))
}

var referenceLetters = strings.NewReplacer("i\u0307", "i", "ı", "i", "’", "'")

func referenceFoldTidy(s string) string {
	return norm.NFC.String(referenceLetters.Replace(strings.ToLower(cases.Fold().String(s))))
}

var referenceRubyTag = regexp.MustCompile(`<[rR][bBpPtT]`)

func referenceUnescape(s string) string {
	return wholeEntity.ReplaceAllStringFunc(s, func(entity string) string {
		decoded := html.UnescapeString(entity)
		if decoded != ";" && strings.HasSuffix(decoded, ";") || len(entity) > len("&CounterClockwiseContourIntegral;") {
			return entity
		}
		return decoded
	})
}

var wholeEntity = regexp.MustCompile(`&[^&;]*;`)

func referenceVisible(fragment string) string {
	var words string
	inHidden := false
	tokens := html.NewTokenizer(strings.NewReader(fragment))
	for {
		kind := tokens.Next()
		raw := bytes.Clone(tokens.Raw())
		switch kind {
		case html.ErrorToken:
			if !bytes.Contains(raw, []byte("=")) {
				words += string(raw)
			}
			return referenceSingleSpaced(words)
		case html.TextToken:
			if !inHidden {
				words += referenceUnescape(string(raw))
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokens.TagName()
			f := flows[string(name)]
			inHidden = f == hidden && kind == html.StartTagToken
			if kind == html.SelfClosingTagToken {
				tokens.NextIsNotRawText()
			}
			if f >= block {
				words += " "
			} else if IsProse(string(name), raw) {
				words += string(raw)
			}
		}
	}
}

func expectAsReference(t *testing.T, s string) {
	t.Helper()
	expect := func(name string, got, want any) {
		if got != want {
			t.Fatalf("%s(%+q) = %#v, want %#v", name, s, got, want)
		}
	}
	expect("Line", Line(s), referenceLine(s))
	expect("Tidy", Tidy(s), referenceTidy(s))
	expect("FoldTidy", FoldTidy(s), referenceFoldTidy(s))
	expect("Fold", Fold(s), referenceFoldTidy(referenceTidy(s)))
	expect("Visible", Visible(s), referenceVisible(s))
	expect("hasRubyTag", hasRubyTag(s), referenceRubyTag.MatchString(s))
}

// The first pieces are plain, so that a short list of them makes long runs.
var pieces = []string{
	" ", "a", "Z", "I", "i", "The quick Brown fox", "@AZ[`az{~!", "’", "—", "é", "😀",
	"  ", "\n", "\t", "\v", "\x00", "\x1f", "\x7f", "\u0085", "\u00a0", "\u00ad", "\u2028", "\u202e", "\u3000",
	"\xff", "\x80", "\xe2\x80", "\xc2", "\ufffd", "\u0301", "\u0307", "\u0323", "İ", "ı", "ß", "É", "Σ", "Ꭰ", "\u212a", "Я", "漢", "\u1100", "\u1161",
	"<", ">", "/", "=", `"`, "&", ";", "&amp;", "&lt;", "&nbsp;", "&#32;", "&#x2019;", "&copy", "&notit;",
	"<p>", "</p>", "<P>", "<br/>", "<em>", "</EM>", `<a href="x>y" rel=z>`, "</a>", "<T>", "<o:p>", "<!--", "-->", "<![CDATA[",
	"<script>", "</script>", "<script/>", "<title>", "<textarea>", "<plaintext>", "<r", "<R", "<rb", "<Rt", "<rt>", "<RP>", "b", "T",
}

func TestMixedTextIsAsInTheReference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		from := pieces[:1+random.IntN(len(pieces))]
		var s string
		for range random.IntN(20) {
			s += from[random.IntN(len(from))]
		}
		expectAsReference(t, s)
	}
}

func TestEachByteInEachPlaceIsAsInTheReference(t *testing.T) {
	for c := range 256 {
		const title = "Some Words of a Title"
		for i := range len(title) {
			changed := []byte(title)
			changed[i] = byte(c)
			expectAsReference(t, string(changed))
		}
	}
}

func TestEachSettledCharacterIsAsInTheReference(t *testing.T) {
	for r := range rune(unicode.MaxRune) {
		if !isSettled(r) {
			continue
		}
		s := string(r)
		if !norm.NFC.PropertiesString(s).BoundaryBefore() {
			t.Errorf("%+q can join the character before it", s)
		}
		expectAsReference(t, "I"+s+s+"i")
	}
}

func TestPostsAreAsInTheReference(t *testing.T) {
	for _, language := range texttest.Languages {
		for i, p := range language.Posts()[:10] {
			expectAsReference(t, p.Summary)
			expectAsReference(t, strings.Repeat(p.HTML, i)) // Some outgrow every buffer.
		}
	}
}

func FuzzTextIsAsInTheReference(f *testing.F) {
	for _, piece := range pieces {
		f.Add("Some Words " + piece + " <b>and</b> more")
	}
	f.Fuzz(expectAsReference)
}
