package cli

import (
	"errors"
	"fmt"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/lib/advice"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// The exit statuses. A command's error gives exitFailed, unless usagef made it,
// or it is about the configuration or the input of a request.
const (
	exitOK     = 0
	exitFailed = 1 // some work failed
	exitUsage  = 2 // wrong usage or configuration
)

// errReported gives exitFailed in silence, for a command whose report has
// already said what failed.
var errReported = errors.New("some work failed")

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// usagef returns an error that gives exitUsage.
func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// exit prints err and returns the exit status for it.
func (a *app) exit(err error) int {
	if err == nil {
		return exitOK
	}
	if errors.Is(err, errReported) {
		return exitFailed
	}
	problem := asProblem(err)
	switch {
	case a.json:
		_ = a.stderr.jsonLine(wire.ErrorReply{Error: &problem})
	case problem.Code == wire.CodeInvalidConfig:
		a.stderr.block("", problem.Message)
	default:
		a.stderr.labelled(bad("error:"), advice.ForCommand(problem.Message))
		t := newTable()
		for _, link := range problem.Candidates {
			t.add(accent(link.URL), cuttable(link.Title))
		}
		t.indent = "  "
		a.stderr.table(t)
		a.printSuggestions(problem.Suggestions)
	}
	switch problem.Code {
	case wire.CodeInvalid, wire.CodeInvalidConfig, wire.CodeBlockedAddress, wire.CodeChooseFeed, wire.CodePending:
		return exitUsage
	}
	return exitFailed
}

// asProblem gives any error the shape of the API's.
func asProblem(err error) wire.Error {
	problem := wire.Error{Code: wire.CodeInternal}
	if reply, ok := errors.AsType[*wire.Error](err); ok {
		problem = *reply
	} else if _, ok := errors.AsType[*config.Error](err); ok {
		problem.Code = wire.CodeInvalidConfig
	} else if _, ok := errors.AsType[usageError](err); ok {
		problem.Code = wire.CodeInvalid
	} else if errors.Is(err, model.ErrDatabaseServer) {
		problem.Code = wire.CodeUnavailable
	}
	problem.Message = err.Error()
	return problem
}
