package config

import (
	"regexp"
	"strings"
)

var (
	variable     = regexp.MustCompile(`\$?\$\{([^}]*)\}`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

	// secretKey matches the keys whose variables are kept out of the store.
	secretKey = regexp.MustCompile(`^(feeds|webhooks)\[\d+\]\.(url|headers|username|password|secret|options|template|text)\b`)

	// bodyKey matches the keys in which a line end has a meaning.
	bodyKey = regexp.MustCompile(`^webhooks\[\d+\]\.(template|text)$`)

	// What a webhook may have depends on its format, and that on its URL.
	formatKey = regexp.MustCompile(`^(webhooks\[\d+\])\.(options|text|mentions|updates|headers|secret)\b`)
	feedKey   = regexp.MustCompile(`^webhooks\[\d+\]\.(feeds\[\d+\]|\w+\[\d+\]\.feed)$`)
)

// expand replaces each ${NAME} and ${NAME:-default}. It comes after parsing, so a
// variable cannot change the file's shape.
func (d *decoder) expand(key, s string) string {
	if !strings.Contains(s, "${") {
		return s
	}
	return variable.ReplaceAllStringFunc(s, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		name, fallback, hasFallback := strings.Cut(match[2:len(match)-1], ":-")
		if !variableName.MatchString(name) || strings.Contains(fallback, "${") {
			d.fail(key, "write a variable as ${NAME} or ${NAME:-default}, with none inside another; write $${ for a literal ${")
			return ""
		}
		value, set := d.lookupEnv(name)
		if !bodyKey.MatchString(key) {
			// An environment file from Windows, or a secret made with echo, adds a line end.
			value = strings.TrimRight(value, "\r\n")
		}
		switch {
		case !set && d.isDraft && (!hasFallback || secretKey.MatchString(key)): // The daemon may have what is unset here.
			return d.unknown(key, name)
		case value == "" && hasFallback:
			return fallback
		case !set, value == "" && d.emptyIsUnset:
			d.failUnreachable(key, "the variable "+name+" is not set; set it in feedlatch's environment")
		case secretKey.MatchString(key):
			d.noteVariable(key, name)
		}
		return value
	})
}

func (d *decoder) noteVariable(key, name string) {
	object, _, _ := strings.Cut(key, ".")
	d.secretVariables[object] = append(d.secretVariables[object], name)
}

// undecided reports whether a problem at key may only follow from a URL whose
// variable is not set. feedUnnamed says that such a URL would have named a feed.
func (d *decoder) undecided(key string, feedUnnamed bool) bool {
	if match := formatKey.FindStringSubmatch(key); match != nil && d.unset[match[1]+".url"] {
		return true
	}
	return feedUnnamed && !d.isDraft && feedKey.MatchString(key)
}
