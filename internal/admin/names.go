package admin

import (
	"errors"
	"strconv"
	"strings"

	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/store/model"
)

func fold(s string) string { return validate.Fold(s) }

// parseID returns the id that ref is, or zero, which nothing has.
func parseID(ref string) int64 {
	id, err := strconv.ParseUint(strings.TrimSpace(ref), 10, 63)
	if err != nil {
		return 0
	}
	return int64(id)
}

// refersTo reports whether ref is the id or the name of an object.
func refersTo(ref string, id int64, name string) bool {
	return parseID(ref) == id || name != "" && fold(ref) == fold(name)
}

// addNamed calls add with each name that is not empty, until one is free.
func addNamed[T any](names []string, add func(name string) (T, error)) (added T, err error) {
	for _, name := range names {
		if name == "" {
			continue
		}
		added, err = add(name)
		if conflict, ok := errors.AsType[*model.ConflictError](err); !ok || conflict.Field != "name" {
			break
		}
	}
	return added, err
}
