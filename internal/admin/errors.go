package admin

import (
	"context"
	"errors"
	"fmt"

	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// Describe returns an operation's error as c may see it. An unexpected one is
// logged, and its cause is shown only to admin.
func (a *Admin) Describe(c Caller, err error) *wire.Error {
	if known, ok := errors.AsType[*wire.Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, model.ErrNotFound):
		return fail(wire.CodeNotFound, "it was removed meanwhile")
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return fail(wire.CodeUnavailable, "the request was interrupted; try again")
	}
	a.options.Logger.Error("a management request failed", "user", c.Name, "error", err)
	code := wire.CodeInternal
	if errors.Is(err, model.ErrDatabaseServer) {
		code = wire.CodeUnavailable // Another node, or this one later, may well answer.
	}
	if c.IsAdmin() {
		return fail(code, "%v", err)
	}
	return fail(code, "the request failed; the operator will find the cause in the log")
}

func fail(code wire.Code, format string, args ...any) *wire.Error {
	return &wire.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func failField(code wire.Code, field, format string, args ...any) *wire.Error {
	return &wire.Error{Code: code, Field: field, Message: fmt.Sprintf(format, args...)}
}

func quote(input string) string { return validate.Quote(input) }

func notFound(kind, ref string) *wire.Error {
	return fail(wire.CodeNotFound, "there is no %s %s; list the %ss to see their names", kind, quote(ref), kind)
}

// refusal words the store's refusal to add or change a feed, webhook or user.
func refusal(kind string, quota int, err error) error {
	conflict, ok := errors.AsType[*model.ConflictError](err)
	switch {
	case ok && conflict.Field == "url" && kind == "webhook":
		return failField(wire.CodeConflict, "url",
			"the webhook %s has this URL already; change that one instead, or give this one a name and settings of its own", quote(conflict.Name))
	case ok && conflict.Field == "url":
		return failField(wire.CodeConflict, "url", "the %s %s has this URL already; change that one instead", kind, quote(conflict.Name))
	case ok:
		return failField(wire.CodeConflict, "name", "there is a %s named %s already; choose another name", kind, quote(conflict.Name))
	case errors.Is(err, model.ErrQuota):
		return fail(wire.CodeQuota, "a user may have %s; remove one, or ask the operator for a higher quota", count(quota, kind, kind+"s"))
	}
	return err
}

// fromFile refuses to change what the configuration file owns.
func (a *Admin) fromFile(kind, name string) error {
	file := "the configuration file"
	if path := a.settings.Load().ConfigFile; path != "" {
		file = path
	}
	return fail(wire.CodeFromFile, "the %s %s comes from %s; edit it there, then run `feedlatch reload`", kind, quote(name), file)
}

func pendingError(kind, name string, pending int64) error {
	err := fail(wire.CodePending, "removing the %s %s would discard %s; to do so, confirm with --yes or force=true",
		kind, quote(name), count(pending, "pending delivery", "pending deliveries"))
	err.Pending = pending
	return err
}

func count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// inField blames an input for err, unless err is unexpected.
func inField(field string, err error) error {
	if known, ok := errors.AsType[*wire.Error](err); ok {
		known.Field = field
	}
	return err
}
