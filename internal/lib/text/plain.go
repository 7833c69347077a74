package text

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// Multiplied by a byte, eachByte repeats it eight times.
const eachByte, highBits = 0x0101010101010101, 0x8080808080808080

// A buffer of stackRoom bytes holds most texts, and stays on the stack.
const stackRoom = 2048

// isPlain reports whether s is single-spaced words of ASCII and settled characters,
// which [Tidy] leaves as they are. Most English is.
func isPlain(s string) bool {
	if s != "" && (s[0] == ' ' || s[len(s)-1] == ' ') {
		return false
	}
	for {
		s = s[asciiRun([]byte(s)):]
		if s == "" {
			return true
		}
		r, size := utf8.DecodeRuneInString(s)
		if !isSettled(r) {
			return false
		}
		s = s[size:]
	}
}

// foldPlain is [FoldTidy] for what [isPlain] accepts.
func foldPlain(s string) string {
	folded := make([]byte, 0, stackRoom)
	for {
		before, after, found := strings.Cut(s, "’")
		folded = append(folded, before...)
		if !found {
			lowerASCII(folded)
			return string(folded)
		}
		folded = append(folded, '\'')
		s = after
	}
}

// isSettled picks common characters that Unicode neither folds nor composes.
// Leaving one out costs only time.
func isSettled(r rune) bool {
	const firstEmoji, lastEmoji = 0x1f300, 0x1faff
	return '‐' <= r && r <= '…' || 'à' <= r && r <= 'ÿ' || firstEmoji <= r && r <= lastEmoji ||
		strings.ContainsRune("£€©®™°·×«»→", r)
}

// asciiRun returns how many bytes at the start of s are printable ASCII. It stops before two spaces.
func asciiRun(s []byte) int {
	n := 0
	for ; n+8 < len(s); n += 8 {
		these := binary.LittleEndian.Uint64(s[n:])
		next := binary.LittleEndian.Uint64(s[n+1:])
		// Each of these sets a high bit if one of the eight bytes ends the run.
		tooLow := these - ' '*eachByte
		tooHigh := these + eachByte
		twoSpaces := ((these ^ ' '*eachByte) | (next ^ ' '*eachByte)) - eachByte
		if ends := (tooLow | tooHigh | twoSpaces) & highBits; ends != 0 {
			n += bits.TrailingZeros64(ends) / 8
			break
		}
	}
	for ; n < len(s) && ' ' <= s[n] && s[n] <= '~'; n++ {
		if s[n] == ' ' && n+1 < len(s) && s[n+1] == ' ' {
			break
		}
	}
	return n
}

// lowerASCII lowers A to Z in place, and leaves all other bytes.
func lowerASCII(s []byte) {
	for ; len(s) >= 8; s = s[8:] {
		these := binary.LittleEndian.Uint64(s)
		// Without its high bit, no byte carries into the next.
		fromA := these&^highBits + (0x80-'A')*eachByte
		pastZ := these&^highBits + (0x7f-'Z')*eachByte
		capitals := fromA &^ pastZ &^ these & highBits
		binary.LittleEndian.PutUint64(s, these|capitals>>2) // 0x80>>2 is 'a'-'A'.
	}
	for i, c := range s {
		if 'A' <= c && c <= 'Z' {
			s[i] += 'a' - 'A'
		}
	}
}
