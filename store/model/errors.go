package model

import (
	"errors"
	"fmt"
)

var (
	// ErrNotFound means that no such object is stored.
	ErrNotFound = errors.New("not found")
	// ErrLocked means that another process has the data directory open.
	ErrLocked = errors.New("in use by another process")
	// ErrQuota means that the user already has as many objects as the quota allows.
	ErrQuota = errors.New("quota reached")
	// ErrStale means that a write was refused, because what it was made from has
	// changed: a poll's feed, a gathering's deliveries, or the owner of a lease.
	ErrStale = errors.New("the feed changed during the poll")
	// ErrDatabaseServer matches trouble with a database's server or the way to it, which is no fault of the operation.
	ErrDatabaseServer = errors.New("the database's server cannot be used")
)

// A ConflictError means that a name or URL is already in use.
type ConflictError struct {
	Field string // "name" or "url"
	Name  string // of the object that has it
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("that %s is already used by %q", e.Field, e.Name)
}
