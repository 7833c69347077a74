package console

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// A form is what was typed, and what is wrong with it. Its inputs are named as
// the API's fields are, which is how an error finds its place.
type form struct {
	url.Values
	Err         *wire.Error
	Differences []difference // from what is stored, after an edit met a conflict
}

// A field is one input of a form, for the templates of fields.html.
type field struct {
	Name, Label, Placeholder, Hint string
	Value, Error                   string
}

// unticked are the checkboxes that an error can be about while they are not ticked, when a browser does not send them.
var unticked = []string{"keepCredentials", "fullText", "events"}

// inputAtFault returns the input that the error is about, or "" if the form has none such.
func (f form) inputAtFault() string {
	if f.Err == nil {
		return ""
	}
	if f.Has(f.Err.Field) || slices.Contains(unticked, f.Err.Field) {
		return f.Err.Field
	}
	name, _, _ := strings.Cut(f.Err.Field, "[")
	name, _, _ = strings.Cut(name, ".")
	if f.Has(name) {
		return name
	}
	return ""
}

// Field describes an input with its value and error.
func (f form) Field(name, label, placeholder, hint string) field {
	return field{Name: name, Label: label, Placeholder: placeholder, Hint: hint, Value: f.Get(name), Error: f.ErrorIn(name)}
}

// ErrorIn returns the error of an input, or for "" the one that belongs to none.
func (f form) ErrorIn(name string) string {
	if f.Err == nil || f.inputAtFault() != name {
		return ""
	}
	return f.Err.Message
}

// Checked reports whether a checkbox, radio button or option is chosen.
func (f form) Checked(name, value string) bool { return slices.Contains(f.Values[name], value) }

// Any reports whether one of the inputs has a value or an error, and so must be in view.
func (f form) Any(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.Join(f.Values[name], "") != "" || f.inputAtFault() == name
	})
}

// Page returns the query of another page of the same listing.
func (f form) Page(after wire.NullString) string { return f.With("after", string(after)) }

// With returns the page's query with one value changed. An empty one is left out.
func (f form) With(name, value string) string {
	query := maps.Clone(f.Values)
	query.Set(name, value)
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return "?" + query.Encode()
}

// The methods below turn text into the API's types, and note in Err the first
// input that is not of its type. Whether a value is valid is for admin to say.

func (f *form) reject(name, message string) {
	if f.Err == nil {
		f.Err = &wire.Error{Code: wire.CodeInvalid, Field: name, Message: message}
	}
}

func (f *form) err() error {
	if f.Err == nil {
		return nil
	}
	return f.Err
}

func (f form) trimmed(name string) string { return strings.TrimSpace(f.Get(name)) }

func (f form) on(name string) bool { return f.Get(name) == "true" }

// list returns an input's parts between any of the separators, without blank ones.
func (f form) list(name, separators string) (parts []string) {
	for part := range strings.FieldsFuncSeq(f.Get(name), func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		part = strings.TrimSpace(part)
		if part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

func (f *form) integer(name string) int {
	n, err := strconv.Atoi(f.trimmed(name))
	if err != nil && f.trimmed(name) != "" {
		f.reject(name, "write a whole number")
	}
	return n
}

// duration returns nil for a blank input.
func (f *form) duration(name string) *wire.Duration {
	if f.trimmed(name) == "" {
		return nil
	}
	return new(f.parseDuration(name, f.Get(name)))
}

func (f *form) parseDuration(name, text string) (d wire.Duration) {
	if err := d.UnmarshalText([]byte(text)); err != nil {
		f.reject(name, err.Error())
	}
	return d
}

// size returns nil for a blank input.
func (f *form) size(name string) *wire.Size {
	if f.trimmed(name) == "" {
		return nil
	}
	size, err := wire.ParseSize(f.trimmed(name))
	if err != nil {
		f.reject(name, err.Error())
	}
	return &size
}

func (f *form) moment(name string) wire.Moment {
	m, err := wire.ParseMoment(f.Get(name))
	if err != nil {
		f.reject(name, err.Error())
	}
	return m
}

// pairs reads lines of "name: value".
func (f *form) pairs(name string) map[string]string {
	pairs := map[string]string{}
	for _, line := range f.list(name, "\n") {
		key, value, ok := strings.Cut(line, ":")
		key = strings.TrimSpace(key)
		if _, repeated := pairs[key]; !ok || repeated {
			f.reject(name, "write each on a line of its own, once, as name: value")
		}
		pairs[key] = strings.TrimSpace(value)
	}
	return pairs
}

// A difference is an input of an edit form, with the value that is stored for it.
type difference struct{ Name, Stored string }

// showEditError shows an edit form again, as it was typed. If the object has
// changed since the form was opened, the page lists what saving would replace,
// and the form now carries the present ETag, so that saving again does so.
func (r *request) showEditError(page string, data any, stored url.Values, err error) error {
	if hasCode(err, wire.CodeChanged) {
		r.form.Set("etag", stored.Get("etag"))
		r.form.Differences = differences(stored, r.form.Values)
		err = &wire.Error{Code: wire.CodeChanged, Message: "it was changed elsewhere after you opened this form, so nothing was saved; " +
			"copy into the form what you want to keep, and save again"}
	}
	return r.showForm(page, data, err)
}

// differences compares text, without the blank rows and line ends that a browser adds.
func differences(stored, typed url.Values) []difference {
	text := func(values []string) string {
		filled := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
		return strings.TrimSpace(strings.ReplaceAll(strings.Join(filled, ", "), "\r\n", "\n"))
	}
	inputs := maps.Clone(stored)
	maps.Copy(inputs, typed)
	delete(inputs, "keepCredentials") // which is no setting
	delete(inputs, "warnedTags")
	delete(inputs, "save")
	delete(inputs, "period")
	var list []difference
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if text(stored[name]) != text(typed[name]) {
			list = append(list, difference{name, text(stored[name])})
		}
	}
	return list
}
