package source

import (
	"fmt"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data as UTF-8. A byte order mark overrides the label.
func Decode(data []byte, label string) ([]byte, error) {
	encoding, name := charset.Lookup(label)
	if encoding == nil {
		return nil, fmt.Errorf("the document declares the unknown charset %q; ask its publisher to use UTF-8", label)
	}
	if name == "utf-8" && utf8.Valid(data) {
		return data, nil // decoding would only copy it
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data)
	return data, err
}
