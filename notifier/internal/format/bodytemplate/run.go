package bodytemplate

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"text/template"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

// A run is one execution of a template, and the writer of its output.
type run struct {
	json, form bool
	left       int // of the budget
	maxOutput  int
	quoteText  QuoteFunc // nil for a request body
	output     []byte

	// Where the output has got to, if it is JSON.
	inString, afterBackslash bool
}

// The results of the helpers that quote, which must not be quoted again.
type (
	jsonText string
	formText string
)

func (r *run) Write(p []byte) (int, error) {
	if len(r.output)+len(p) > r.maxOutput {
		return 0, ErrTooLarge
	}
	r.output = append(r.output, p...)
	for _, b := range p {
		if b == '"' && !r.afterBackslash {
			r.inString = !r.inString
		}
		r.afterBackslash = r.inString && b == '\\' && !r.afterBackslash
	}
	return len(p), nil
}

// quote returns a value as it must be written at this point of the output. In
// JSON that is part of a string between quotes, and a whole value elsewhere.
func (r *run) quote(value any) (string, error) {
	_, formQuoted := value.(formText)
	switch {
	case r.quoteText != nil:
		r.charge(1, value)
		return r.quoteText(r.output, fmt.Sprint(value), formQuoted), nil
	case r.form && !formQuoted:
		return url.QueryEscape(fmt.Sprint(value)), nil
	case !r.json:
		return fmt.Sprint(value), nil
	case r.afterBackslash:
		return "", errors.New(`a backslash stands before {{; write \\ for a backslash`)
	}
	encoded, err := toJSON(value)
	if err != nil || !r.inString {
		return string(encoded), err
	}
	if !strings.HasPrefix(string(encoded), `"`) {
		encoded, err = toJSON(string(encoded))
		if err != nil {
			return "", err
		}
	}
	return string(encoded[1 : len(encoded)-1]), nil
}

func toJSON(value any) (jsonText, error) {
	if encoded, ok := value.(jsonText); ok {
		return encoded, nil
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return jsonText(strings.TrimSuffix(encoded.String(), "\n")), err
}

func (r *run) turn(cost int) (string, error) {
	r.left -= cost
	if r.left < 0 {
		return "", errTooHard
	}
	return "", nil
}

// charge pays for handling each of the values a number of times. Past the
// budget it panics, which text/template turns into the helper's error.
func (r *run) charge(times int, values ...any) {
	for _, value := range values {
		if _, err := r.turn(times * (len(fmt.Sprint(value)) + 1)); err != nil {
			panic(err)
		}
	}
}

// metered makes a helper pay before it runs.
func metered[T any](r *run, helper func(...any) T) func(...any) T {
	return func(args ...any) T {
		r.charge(1, args...)
		return helper(args...)
	}
}

// helpers include those of text/template's own that make text, so that all of them pay.
func (r *run) helpers() template.FuncMap {
	return template.FuncMap{
		"print":    metered(r, fmt.Sprint),
		"println":  metered(r, fmt.Sprintln),
		"html":     metered(r, template.HTMLEscaper),
		"js":       metered(r, template.JSEscaper),
		"urlquery": metered(r, func(args ...any) formText { return formText(template.URLQueryEscaper(args...)) }),
		"printf":   r.printf,
		"json": func(value any) (jsonText, error) {
			r.charge(1, value)
			return toJSON(value)
		},
		"truncate": func(length int, s string) string {
			r.charge(1, s)
			return text.Cut(s, length)
		},
		"join": func(separator string, list []string) string {
			r.charge(len(list), separator)
			r.charge(1, list)
			return strings.Join(list, separator)
		},
		"date": func(layout, value string) (string, error) {
			if value == "" {
				return "", nil
			}
			r.charge(1, layout)
			t, err := time.Parse(time.RFC3339, value)
			if err != nil {
				return "", errors.New(`it takes a layout and a time, as in {{date "2 Jan 2006" .PublishedAt}}`)
			}
			return t.Format(layout), nil
		},
	}
}

var (
	hugeWidth = regexp.MustCompile(`%[^a-zA-Z%]*(\*|\d{4})`)
	maxWidth  = strings.Repeat(" ", 999)
)

func (r *run) printf(layout string, args ...any) (string, error) {
	if hugeWidth.MatchString(strings.ReplaceAll(layout, "%%", "")) {
		return "", errors.New("a width must be a number below 1000")
	}
	// Each verb can pad, and can name any argument by its index.
	verbs, uses := strings.Count(layout, "%"), 1
	if strings.Contains(layout, "[") {
		uses += verbs
	}
	r.charge(1, layout)
	r.charge(verbs, maxWidth)
	r.charge(uses, args...)
	return fmt.Sprintf(layout, args...), nil
}
