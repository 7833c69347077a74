package identity

import (
	"math/bits"
	"path"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"
)

// A sketch tells an edit of an entry from other words, which hashes of the whole
// cannot. It is stored, so how one is made must not change without a new source.Version.
type sketch struct {
	title, text               wordSet
	wordedSlug                bool   // the last part of the link is several words
	titleNumbers, slugNumbers uint16 // hashes of their digits; zero without any
}

// A wordSet has one of its bits set for each of the first words of a text. Numbers are not words.
type wordSet uint64

const (
	sketchedWords = 20   // more would set so many bits that all texts looked alike
	sketchedBytes = 2000 // in which they are looked for
	fewWords      = 3    // make a title, and not a label such as "Read more"

	firstIdeograph = 0x2E80 // from here on, a letter counts as a word, since no spaces mark those
)

func sketchOf(title, text, slug string) sketch {
	name, _, _ := strings.Cut(slug, "?")
	worded := wordSetOf(strings.TrimSuffix(name, path.Ext(name))).count() > 1
	return sketch{wordSetOf(title), wordSetOf(text), worded, numbersOf(title), numbersOf(slug)}
}

// sameTitleWords reports whether two titles of some length differ at most in numbers and signs.
func (s sketch) sameTitleWords(other sketch) bool {
	return s.title == other.title && s.title.count() >= fewWords
}

func numbersOf(text string) uint16 {
	number := strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text)
	if number == "" {
		return 0
	}
	return max(uint16(xxhash.Sum64String(number)), 1)
}

func wordSetOf(text string) (set wordSet) {
	const multiplier = 0x9E3779B97F4A7C15 // spreads a change of any letter into the top bits
	var word uint64
	count := 0
	for _, r := range text[:min(len(text), sketchedBytes)] + " " {
		isLetter := unicode.IsLetter(r)
		if isLetter {
			word = (bits.RotateLeft64(word, 5) ^ uint64(unicode.ToLower(r))) * multiplier
		}
		if word == 0 || isLetter && r < firstIdeograph {
			continue
		}
		set |= 1 << (word >> 58)
		word = 0
		count++
		if count == sketchedWords {
			break
		}
	}
	return set
}

func (a wordSet) count() int { return bits.OnesCount64(uint64(a)) }

// within reports whether all words of one are in the other, as a teaser's are in its article.
func (a wordSet) within(b wordSet) bool { return a&b == a || a&b == b }

// near reports whether at least three fifths of the words of both are in common.
func (a wordSet) near(b wordSet) bool {
	return 5*2*(a&b).count() >= 3*(a.count()+b.count())
}
