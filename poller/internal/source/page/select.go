package page

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/poller/internal/source/date"
	"github.com/feedlatch/feedlatch/poller/internal/source/dom"
	"github.com/feedlatch/feedlatch/store/model"
)

var attributeName = regexp.MustCompile(`^[\pL_:][\pL\d_:.-]*$`)

// A selection is what the selectors match on a page. A part without one is nil.
type selection struct {
	base                        *url.URL
	items                       []item
	id, title, link, date, text *part
	readDate                    func(written string) time.Time
}

// A part is where the items have one of their values.
type part struct {
	matches   func(*html.Node) bool
	attribute string // that has the value, or empty if the element does
}

// value returns a part of an item as plain text. p may be nil.
func (p *part) value(it item) string {
	switch {
	case p == nil:
		return ""
	case p.attribute == "":
		return words(it.first(p.matches))
	}
	return dom.Attr(it.first(p.matches), p.attribute)
}

// compile reads the selector of a part. The CSS is nil for an attribute of the item itself.
func compile(name, selector string) (css *dom.Selector, attribute string, err error) {
	selector, attribute, found := dom.CutAttribute(strings.TrimSpace(selector))
	switch {
	case name != "item" && strings.HasPrefix(selector, "$"):
		return nil, "", errors.New("this is JSONPath but select.item is CSS, and the languages cannot be mixed; write all parts in one of them")
	case found && name == "item":
		return nil, "", errors.New("an item is a whole element and takes no @attribute; put that on its id, title, link, date or text")
	case found && !attributeName.MatchString(attribute):
		return nil, "", errors.New("a selector may end with one @ and the name of an attribute, as in span@data-posted")
	case !found || selector != "":
		css, err = dom.Compile(selector)
	}
	return css, strings.ToLower(attribute), err
}

func pick(ctx context.Context, page dom.Tree, s model.Selectors) (*selection, error) {
	readDate, err := date.Reader(s.DateFormat)
	if err != nil {
		return nil, source.SelectErrorf("date_format", ": %w", err)
	}
	whole, err := match(ctx, page, "item", s.Item, nil)
	if err != nil {
		return nil, err
	}
	nodes := slices.Collect(dom.Outermost(page.Root, whole.matches))
	switch {
	case len(nodes) == 0:
		return nil, errBlank(page, "nothing on the page")
	case len(nodes) > source.MaxEntries:
		return nil, source.ErrTooMany
	}
	picked := &selection{base: page.Base, items: itemsOf(nodes), readDate: readDate}
	parts := map[string]**part{"id": &picked.id, "title": &picked.title, "link": &picked.link, "date": &picked.date, "text": &picked.text}
	for _, given := range s.Selectors()[1:] {
		if *given.Text == "" {
			continue
		}
		p, err := match(ctx, page, given.Key, *given.Text, whole.matches)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(picked.items, func(it item) bool { return it.first(p.matches) != nil }) {
			return nil, source.SelectErrorf(given.Key, " matches nothing in any item%s", selectorAdvice)
		}
		*parts[given.Key] = p
	}
	return picked, nil
}

func match(ctx context.Context, page dom.Tree, name, selector string, isItem func(*html.Node) bool) (*part, error) {
	css, attribute, err := compile(name, selector)
	if err != nil {
		return nil, source.SelectErrorf(name, ": %w", err)
	}
	selected := isItem
	if css != nil {
		found, err := css.Match(ctx, page.Root)
		if err != nil {
			return nil, err
		}
		selected = func(n *html.Node) bool { return found[n] }
	}
	matches := func(n *html.Node) bool { return selected(n) && (attribute == "" || dom.Attr(n, attribute) != "") }
	return &part{matches, attribute}, nil
}
