package poller

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	declaredCharset = regexp.MustCompile(`^\s*<\?xml[^>]*?\sencoding\s*=\s*["']([^"'>]{1,40})["']`)
	headerCharset   = regexp.MustCompile(`(?i)charset\s*=\s*["']?([\w.:-]+)`)
)

// decode appends data to dst as UTF-8. A byte order mark decides the charset,
// else the XML declaration, else the Content-Type.
func decode(dst, data []byte, contentType string) ([]byte, error) {
	label := "utf-8"
	if m := declaredCharset.FindSubmatch(data[:min(len(data), 1024)]); m != nil {
		// A declaration that could be read byte by byte is not in UTF-16.
		if declared := strings.ToLower(string(m[1])); !strings.HasPrefix(declared, "utf-16") {
			label = declared
		}
	} else if m := headerCharset.FindStringSubmatch(contentType); m != nil {
		if known, _ := charset.Lookup(m[1]); known != nil {
			label = m[1]
		}
	}
	encoding, _ := charset.Lookup(label)
	if encoding == nil {
		return nil, fmt.Errorf("the document declares the unknown charset %q; ask its publisher to use UTF-8", label)
	}
	dst, _, err := transform.Append(unicode.BOMOverride(encoding.NewDecoder()), dst, data)
	return dst, err
}

func legalInXML(r rune) bool {
	return r >= ' ' && r != 0xFFFE && r != 0xFFFF && r <= utf8.MaxRune || r == '\t' || r == '\n' || r == '\r'
}

// dropIllegal removes, in place, the characters that XML forbids and the
// references to them. A single one would fail the whole document.
func dropIllegal(data []byte) []byte {
	out, kept := data[:0], 0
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
			out = append(out, data[kept:i]...)
			kept = i + size
		}
		i += size
	}
	if kept == 0 {
		return data
	}
	return append(out, data[kept:]...)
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
