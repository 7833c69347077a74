package cli

import (
	"fmt"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// selectSetting is a repeatable flag for PART=SELECTOR, where a selector alone is the item's.
func selectSetting(to *wire.Optional[wire.Selectors]) flagFunc {
	return func(s string) error {
		to.Given = true
		name, selector, named := strings.Cut(s, "=")
		if !named || strings.ContainsAny(name, "[(") { // as in a[rel=bookmark]
			name, selector = "item", s
		}
		v := &to.Value
		parts := map[string]*string{"item": &v.Item, "title": &v.Title, "link": &v.Link, "date": &v.Date, "text": &v.Text}
		part := parts[strings.ToLower(strings.TrimSpace(name))]
		switch {
		case part == nil:
			return fmt.Errorf("%q is no part of an entry; write item, title, link, date or text", name)
		case *part != "":
			return fmt.Errorf("%s is given twice; name the part, as in title=h2", name)
		}
		*part = selector
		return nil
	}
}

// selectorLines spells selectors as the flag takes them.
func selectorLines(s *wire.Selectors) (lines []string) {
	if s == nil {
		return nil
	}
	for _, line := range []string{"item=" + s.Item, "title=" + s.Title, "link=" + s.Link, "date=" + s.Date, "text=" + s.Text} {
		if !strings.HasSuffix(line, "=") {
			lines = append(lines, line)
		}
	}
	return lines
}
