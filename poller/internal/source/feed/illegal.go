package feed

import (
	"bytes"
	"strconv"
	"unicode/utf8"
)

func legalInXML(r rune) bool {
	return r >= ' ' && r != 0xFFFE && r != 0xFFFF && r <= utf8.MaxRune || r == '\t' || r == '\n' || r == '\r'
}

// dropIllegal returns data without the characters that XML forbids and the
// references to them. It makes a copy only if there are some.
func dropIllegal(data []byte) []byte {
	var out []byte
	copied := 0
	for i := 0; i < len(data); {
		c := data[i]
		if c >= ' ' && c < utf8.RuneSelf && c != '&' {
			i++
			continue
		}
		r, size := utf8.DecodeRune(data[i:])
		if c == '&' {
			r, size = characterReference(data[i:])
		}
		if !legalInXML(r) || r == utf8.RuneError && size == 1 {
			if out == nil {
				out = make([]byte, 0, len(data))
			}
			out = append(out, data[copied:i]...)
			copied = i + size
		}
		i += size
	}
	if out == nil {
		return data
	}
	return append(out, data[copied:]...)
}

// characterReference reads the "&#11;" or "&#xB;" that data starts with.
// Anything else is an ampersand.
func characterReference(data []byte) (r rune, size int) {
	rest, numeric := bytes.CutPrefix(data[:min(len(data), 16)], []byte("&#"))
	if !numeric {
		return '&', 1
	}
	number, _, closed := bytes.Cut(rest, []byte(";"))
	digits, hex := bytes.CutPrefix(number, []byte("x"))
	base := 10
	if hex {
		base = 16
	}
	n, err := strconv.ParseUint(string(digits), base, 31)
	if !closed || err != nil {
		return '&', 1
	}
	return rune(n), len("&#;") + len(number)
}
