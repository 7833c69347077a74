package source

import "fmt"

// A SelectError is the fault of one part of a feed's select.
type SelectError struct {
	Part string // its key, such as "title"
	Err  error
}

// SelectErrorf returns a [*SelectError] whose message is the part's name and then the rest.
func SelectErrorf(part, rest string, args ...any) error {
	return &SelectError{part, fmt.Errorf("select.%s%w", part, fmt.Errorf(rest, args...))}
}

func (e *SelectError) Error() string { return e.Err.Error() }

func (e *SelectError) Unwrap() error { return e.Err }
