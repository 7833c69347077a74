package text

import (
	"strings"
	"unicode/utf8"
)

// A Sketch tells which words some texts surely lack, at a fraction of the cost of
// [Visible] and [Fold]. It is a Bloom filter of their runs of ASCII letters and digits.
// The zero value is that of no text.
type Sketch struct{ bits [256]uint64 }

// runBytes has the lower case of each ASCII letter and digit, and else zero.
var runBytes = func() (table [256]byte) {
	for _, c := range []byte("abcdefghijklmnopqrstuvwxyz0123456789") {
		table[c] = c
		table[strings.ToUpper(string(c))[0]] = c
	}
	return table
}()

// A run that may go on after a tag, an entity or an invisible character is noted with this after it.
const goesOn = '-'

func withByte(hash uint64, c byte) uint64 { return (hash + uint64(c)) * 0x9e3779b97f4a7c15 }

// Add notes a text or an HTML fragment.
func (k *Sketch) Add(s string) {
	for i := 0; i < len(s); i++ {
		start := i
		var hash uint64
		for ; i < len(s) && runBytes[s[i]] != 0; i++ {
			hash = withByte(hash, runBytes[s[i]])
		}
		if i > start {
			k.set(hash)
		}
		if i == len(s) || s[i] == ' ' {
			continue
		}
		c := s[i]
		if i > start && (c == '<' || c == '&' || c < ' ' || c > '~') {
			k.set(withByte(hash, goesOn))
		}
		if c == '&' {
			decoded, _ := decodeEntity([]byte(s[i:min(i+longestEntity, len(s))]))
			if strings.ContainsFunc(decoded, givesRunByte) {
				k.addStarts(decoded)
			}
		}
		if c >= utf8.RuneSelf {
			r, size := utf8.DecodeRuneInString(s[i:])
			if givesRunByte(r) {
				k.addStarts(s[i : i+size])
			}
			i += size - 1
		}
	}
}

// addStarts notes that a run may begin with any letter that a character or an entity gives.
func (k *Sketch) addStarts(character string) {
	for _, c := range []byte(Fold(character)) {
		k.set(withByte(0, c))
		k.set(withByte(withByte(0, c), goesOn))
	}
}

// givesRunByte reports whether [Fold] makes an ASCII letter or digit of r.
func givesRunByte(r rune) bool {
	const kelvin = '\u212a'
	switch r {
	case kelvin, 'ß', 'İ', 'ı', 'ŉ', 'ſ', 'ẚ', 'ẞ', 'ﬀ', 'ﬁ', 'ﬂ', 'ﬃ', 'ﬄ', 'ﬅ', 'ﬆ':
		return true
	}
	return r < utf8.RuneSelf && runBytes[r] != 0
}

// The top of a hash chooses one element, and two bits in it.
func (k *Sketch) set(hash uint64) {
	k.bits[byte(hash>>56)] |= 1<<(hash>>50&63) | 1<<(hash>>44&63)
}

func (k *Sketch) has(hash uint64) bool {
	wanted := uint64(1)<<(hash>>50&63) | 1<<(hash>>44&63)
	return k.bits[byte(hash>>56)]&wanted == wanted
}

// MayHold reports whether the texts, once visible and folded, may have a word that [KeyWord] gave.
func (k *Sketch) MayHold(word string) bool {
	var hash uint64
	for i := range len(word) {
		if i > 0 && k.has(withByte(hash, goesOn)) {
			return true
		}
		hash = withByte(hash, word[i])
	}
	return k.has(hash)
}

// KeyWord returns the longest word of a folded phrase that a [Sketch] can be asked for, or "".
func KeyWord(phrase string) (longest string) {
	parts := func(r rune) bool { return r < utf8.RuneSelf && runBytes[r] == 0 }
	for word := range strings.FieldsFuncSeq(phrase, parts) {
		if len(word) > len(longest) && utf8.RuneCountInString(word) == len(word) {
			longest = word
		}
	}
	return longest
}
