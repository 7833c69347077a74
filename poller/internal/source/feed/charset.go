package feed

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
)

var (
	declaredCharset = regexp.MustCompile(`^\s*<\?xml[^>]*?\sencoding\s*=\s*["']([^"'>]{1,40})["']`)
	headerCharset   = regexp.MustCompile(`(?i)charset\s*=\s*["']?([\w.:-]+)`)
)

// charsets are the labels that a document comes with. Either may be empty.
type charsets struct {
	header, declared string
	json             bool
}

func findCharsets(data []byte, contentType string) charsets {
	labels := charsets{json: isJSON(data)}
	if m := headerCharset.FindStringSubmatch(contentType); m != nil && charsetName(m[1]) != "" {
		labels.header = m[1]
	}
	if m := declaredCharset.FindSubmatch(data[:min(len(data), 1024)]); m != nil {
		labels.declared = strings.ToLower(string(m[1]))
	}
	if strings.HasPrefix(labels.declared, "utf-16") {
		labels.declared = "utf-8" // it could be read byte by byte, so it is not in UTF-16
	}
	return labels
}

// choose follows RFC 7303, except that ISO-8859-1 or US-ASCII in the header,
// which servers add by default, yields to a declaration.
func (c charsets) choose() string {
	// The library reads both of those as windows-1252.
	serverDefault := charsetName(c.header) == "windows-1252" && !strings.Contains(c.header, "1252")
	switch {
	case c.json:
		return "utf-8"
	case serverDefault:
		return cmp.Or(c.declared, c.header)
	}
	return cmp.Or(c.header, c.declared, "utf-8")
}

// charsetName returns the usual name for a label, or "" if it is unknown.
func charsetName(label string) string {
	_, name := charset.Lookup(label)
	return name
}
