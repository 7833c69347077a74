package admin

import (
	"cmp"
	"encoding/base64"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const defaultPageSize = 100

func pageSize(limit int) (int, error) {
	if limit < 0 || limit > wire.MaxPageSize {
		return 0, failField(wire.CodeInvalid, "limit", "limit must be from 1 to %d; follow `next` for more", wire.MaxPageSize)
	}
	if limit == 0 {
		return defaultPageSize, nil
	}
	return limit, nil
}

func errCursor() error {
	return failField(wire.CodeInvalid, "after", "after must be the `next` of an earlier page")
}

// A namePage is a page of users or webhooks. Its cursor is the place of its first
// object, so it stays valid whatever is added or removed meanwhile.
type namePage struct {
	from  string
	limit int // zero for all, which a request without paging parameters gets
}

func readNamePage(page wire.Page) (namePage, error) {
	if page == (wire.Page{}) {
		return namePage{}, nil
	}
	from, err := base64.RawURLEncoding.DecodeString(page.After)
	if err != nil {
		return namePage{}, errCursor()
	}
	// These lists refuse no limit: one out of range gives all.
	limit := cmp.Or(page.Limit, defaultPageSize)
	if limit < 0 || limit > wire.MaxPageSize {
		limit = 0
	}
	return namePage{string(from), limit}, nil
}

// readLimit is how many objects it takes to know whether another page follows.
func (p namePage) readLimit() int {
	if p.limit == 0 {
		return 0
	}
	return p.limit + 1
}

// cutPage returns the page with which objects begin, and the cursor of the next.
func cutPage[T any](objects []T, p namePage, place func(T) string) ([]T, wire.NullString) {
	if p.limit == 0 || len(objects) <= p.limit {
		return objects, ""
	}
	next := base64.RawURLEncoding.EncodeToString([]byte(place(objects[p.limit])))
	return objects[:p.limit], wire.NullString(next)
}
