package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// TypedWords drops what differs between a title as it is typed and as it is
// published: case, accents, special forms of Latin letters, spacing and
// punctuation. It keeps + and #, which tell C++ from C#.
//
// People type an apostrophe, leave it out or put a space for it. So a text that
// has one gives two spellings, and one without words gives none.
func TypedWords(s string) (spellings []string) {
	letters := typedLetters(s)
	forms := []string{letters}
	if strings.Contains(letters, "'") {
		forms = []string{strings.ReplaceAll(letters, "'", ""), strings.ReplaceAll(letters, "'", " ")}
	}
	for _, form := range forms {
		if words := strings.Fields(form); len(words) > 0 {
			spellings = append(spellings, strings.Join(words, " "))
		}
	}
	return spellings
}

// typedLetters leaves only letters, digits, spaces and the signs ' + #.
func typedLetters(s string) string {
	s = strings.ReplaceAll(s, "´", "'") // It would decompose into a space and an accent.
	var plain strings.Builder
	plain.Grow(len(s))
	for _, r := range cases.Fold().String(norm.NFKD.String(s)) {
		if 'a' <= r && r <= 'z' || r == ' ' { // A search reads every recent title, and most of each is these.
			plain.WriteRune(r)
			continue
		}
		r = unicode.ToLower(r) // Package cases swaps the cases of Cherokee.
		switch typed, special := typedAs[r]; {
		case special:
			plain.WriteString(typed)
		case '\u0300' <= r && r <= '\u036f': // combining accents
		case unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark), r == '+', r == '#':
			plain.WriteRune(r)
		default:
			plain.WriteByte(' ')
		}
	}
	return plain.String()
}

// typedAs has what neither decomposing nor folding makes plain. Packages search and
// collate know only some of these: not ı, þ, ə or the hooked letters, and no apostrophe.
var typedAs = func() map[rune]string {
	table := map[rune]string{}
	for typed, signs := range map[string]string{
		"":  "\u00ad\u200b\u2060\ufeff·", // invisible, or inside a word as in Catalan's l·l
		"'": "'`‘’‛′ʹʻʼʽʾʿꞌ׳",
		"a": "ⱥɑ", "b": "ƀɓƃ", "c": "ƈȼ", "d": "đðɖɗƌȡ", "e": "ɇǝəɛ", "f": "ƒ", "g": "ǥɠɡɣ", "h": "ħɦ",
		"i": "ıɨɩ", "j": "ȷɉ", "k": "ƙĸ", "l": "łƚɫȴ", "n": "ŋɲƞȵ", "o": "øɵɔ", "p": "ƥᵽ", "q": "ɋ",
		"r": "ɍɽ", "s": "ȿʃ", "t": "ŧƭʈƫⱦȶ", "u": "ʉʊ", "v": "ʋ", "w": "ƿⱳ", "y": "ƴɏȝ", "z": "ƶȥɀʒ",
		"ae": "æ", "oe": "œ", "th": "þ",
	} {
		for _, r := range signs {
			table[r] = typed
		}
	}
	return table
}()
