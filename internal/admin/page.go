package admin

import (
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

// noLimit is more than any list has.
const noLimit = 1 << 30

// readNamePage reads a request for a page of users or webhooks. Its cursor is the place
// of its first object, so it stays valid whatever is added or removed meanwhile.
// A request without paging parameters, or with a limit out of range, gets all.
func readNamePage(page wire.Page) (from string, limit int, err error) {
	place, err := base64.RawURLEncoding.DecodeString(page.After)
	if err != nil {
		return "", 0, errCursor()
	}
	limit, err = pageSize(page.Limit)
	if err != nil || page == (wire.Page{}) {
		limit = noLimit
	}
	return string(place), limit, nil
}

// cutPage returns the page with which objects begin, and the cursor of the next.
func cutPage[T any](objects []T, limit int, place func(T) string) ([]T, wire.NullString) {
	if len(objects) <= limit {
		return objects, ""
	}
	next := base64.RawURLEncoding.EncodeToString([]byte(place(objects[limit])))
	return objects[:limit], wire.NullString(next)
}
