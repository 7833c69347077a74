// Package json is the source for any JSON document, whose entries JSONPath (RFC 9535) picks out.
package json

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/theory/jsonpath/spec"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/lib/weburl"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/date"
	"github.com/feedlatch/feedlatch/store/model"
)

const pathAdvice = "; if the document has changed its shape, feedlatch feeds preview URL suggests other paths"

var (
	errNotJSON  = source.SelectErrorf("item", " is JSONPath, but the document is not JSON; check the URL and any credentials")
	errTwoRoots = source.Malformed(errors.New("more follows its first value"))
	errNotArray = source.SelectErrorf("item", " is for an array, but the document is an object, as an API's error is; if its members are the entries, write $.*")
	errNameless = &source.SelectError{Part: "title", Err: errors.New("the items have nothing that names them; give select.title, select.link or select.id, as in $.name")}
)

// An object is what the JSONPath library takes for one of JSON's.
type object = map[string]any

// Source reads JSON.
type Source struct{}

// Matches reports whether the feed's selector of items is a path.
func (Source) Matches(r source.Reply) bool { return isPath(r.Select.Item) }

// CheckSelector accepts the paths that can be followed at a bounded cost.
func (Source) CheckSelector(part, selector string) error {
	_, err := newBudget().compilePart(part, selector)
	return err
}

// Slow is true, since a document may take up to five seconds.
func (Source) Slow() bool { return true }

// Memory implements [source.Source].
func (Source) Memory(body []byte) int64 {
	const perValue = 150
	return int64(4*len(body) + perValue*min(bytes.Count(body, []byte(",")), source.MaxNodes))
}

// Outline finds the entries that the paths pick out. A path that matches nothing is an error.
func (Source) Outline(r source.Reply) (*source.Outline, error) {
	root, err := parse(r.Body)
	if err != nil {
		return nil, err
	}
	base := weburl.WithoutSecrets(r.URL)
	posts, err := newBudget().read(root, r.Select, base)
	if err != nil {
		return nil, err
	}
	o := source.OutlineOf(posts)
	o.Format, o.Title = "json", base.Hostname()
	return o, nil
}

func parse(data []byte) (root any, err error) {
	data, err = source.Decode(data, "utf-8")
	if err != nil {
		return nil, err
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if !source.IsJSON(data) {
		return nil, errNotJSON
	}
	if err := source.CheckJSON(data); err != nil {
		return nil, err
	}
	decoder := stdjson.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&root); err != nil {
		return nil, source.Malformed(err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errTwoRoots
	}
	return root, nil
}

// read returns the entries of a document.
func (b *budget) read(root any, s model.Selectors, base *url.URL) ([]source.Post, error) {
	items, err := b.items(root, s.Item)
	if err != nil {
		return nil, err
	}
	if s.ID+s.Title+s.Link+s.Text == "" {
		guessed := guessParts(items)
		s.ID, s.Title, s.Link, s.Text = guessed.ID, guessed.Title, guessed.Link, guessed.Text
		s.Date = cmp.Or(s.Date, guessed.Date)
	}
	parts := map[string]*part{}
	for _, p := range s.Selectors()[1:] {
		if *p.Text == "" {
			continue
		}
		if parts[p.Key], err = b.compilePart(p.Key, *p.Text); err != nil {
			return nil, source.SelectErrorf(p.Key, ": %w", err)
		}
	}
	readDate, err := date.Reader(s.DateFormat)
	if err != nil {
		return nil, source.SelectErrorf("date_format", ": %w", err)
	}

	var posts []source.Post
	for _, item := range items {
		if p := post(item, parts, readDate, base); p.GUID+p.Title+p.Link+p.Content != "" {
			posts = append(posts, p)
		}
	}
	if b.err != nil {
		return nil, b.err
	}
	for _, p := range s.Selectors() {
		if part := parts[p.Key]; part != nil && slices.Contains(part.used, false) {
			return nil, errUnused(part, *p.Text)
		}
	}
	switch dated := func(p source.Post) bool { return !p.Published.IsZero() }; {
	case len(posts) == 0:
		return nil, errNameless
	case s.DateFormat != "" && !slices.ContainsFunc(posts, dated):
		return nil, source.SelectErrorf("date_format", " fits the date of no item, such as %q", text.Clip(parts["date"].of(items[0]), 60))
	}
	return posts, nil
}

func errUnused(p *part, selector string) error {
	if !isPath(selector) {
		selector = inBraces.FindAllStringSubmatch(selector, -1)[slices.Index(p.used, false)][1]
	}
	return source.SelectErrorf(p.key, ": %s matches no text or number in any item%s", selector, pathAdvice)
}

// items returns what the selector matches, or the elements if it names one array.
func (b *budget) items(root any, selector string) ([]any, error) {
	p, err := b.compile(selector)
	if err != nil {
		return nil, source.SelectErrorf("item", ": %w", err)
	}
	if members, isObject := root.(object); isObject && wantsArray(selector) && !isKeyedList(members) {
		return nil, errNotArray
	}
	items := p.find(root)
	if len(items) == 1 && p.query.Singular() != nil {
		if elements, isArray := items[0].([]any); isArray {
			items = elements
		}
	}
	message := "select.item: " + selector + " matches nothing in the document" + pathAdvice
	switch {
	case b.err != nil:
		return nil, b.err
	case len(items) > source.MaxEntries:
		return nil, source.ErrTooMany
	case len(items) > 0:
		return items, nil
	case slices.ContainsFunc(p.list().find(root), func(value any) bool { return isList(value, root) }):
		return nil, &source.BlankError{Format: "json", Message: message}
	}
	return nil, &source.SelectError{Part: "item", Err: errors.New(message)} // Even with may_be_empty, since this may be an API's error.
}

// isList reports whether a value of the document can hold items. Some programs write
// an empty list as null, but so does an API in its report of an error.
func isList(value, root any) bool {
	switch value.(type) {
	case []any, object:
		return true
	case nil:
		members, _ := root.(object)
		return members["error"] == nil && members["errors"] == nil && members["message"] == nil
	}
	return false
}

// wantsArray reports whether a path is written for an array at the root. It would match
// the members of an API's error too.
func wantsArray(selector string) bool {
	return strings.HasPrefix(selector, "$[*]") || strings.HasPrefix(selector, "$[?")
}

// isKeyedList reports whether an object has several members, and all are objects.
func isKeyedList(members object) bool {
	for _, member := range members {
		if _, ok := member.(object); !ok {
			return false
		}
	}
	return len(members) > 2
}

// list returns the names and indexes that p starts with, which lead to the list of items.
func (p path) list() path {
	segments := p.query.Segments()
	for spec.Query(true, segments...).Singular() == nil {
		segments = segments[:len(segments)-1]
	}
	return path{spec.Query(true, segments...), p.budget}
}

func post(item any, parts map[string]*part, readDate func(string) time.Time, base *url.URL) source.Post {
	p := source.Post{
		GUID:      parts["id"].of(item),
		Title:     source.PlainTitle(parts["title"].of(item)),
		Link:      source.Resolve(base, parts["link"].of(item)),
		Published: readDate(parts["date"].of(item)),
		Content:   parts["text"].of(item),
	}
	if !source.IsMarkup(p.Content) {
		p.Content = source.TextToHTML(p.Content)
	}
	p.Base = source.Rebase(base, p.Link)
	return p
}
