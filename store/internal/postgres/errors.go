package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/feedlatch/feedlatch/store/model"
)

// A databaseError is trouble with the server or the way to it, and no fault of the operation.
type databaseError struct {
	message string
	cause   error
}

func (e *databaseError) Error() string { return e.message }
func (e *databaseError) Unwrap() error { return e.cause }

func (e *databaseError) Is(target error) bool { return target == model.ErrDatabaseServer }

func isDatabaseError(err error) bool { return errors.Is(err, model.ErrDatabaseServer) }

// explain returns an error of pgx with the database's name and what to do.
func (db *DB) explain(err error) error {
	if isDatabaseError(err) {
		return err
	}
	if db.readOnly && hasCode(err, "25006") {
		return fmt.Errorf("the %s is open only for reading", db.place)
	}
	// These classes refuse the data of one statement, such as a name too long for an index.
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && slices.Contains([]string{"22", "23", "54"}, refusal.Code[:2]) {
		return fmt.Errorf("the %s refuses this: %w", db.place, refusal)
	}
	return &databaseError{fmt.Sprintf("cannot use the %s: %s", db.place, describe(err)), err}
}

func describe(err error) string {
	if errors.Is(err, errRestoring) {
		return errRestoring.Error() + "; try again when that has ended"
	}
	if errors.Is(err, errPooler) || hasLostStatements(err) {
		return errPooler.Error()
	}
	if isReadOnly(err) {
		return "it is a standby, or is set read-only; the URL must lead to the primary server, which may be one of several hosts"
	}
	refusal, isRefusal := errors.AsType[*pgconn.PgError](err)
	if !isRefusal {
		const remedy = "; check that PostgreSQL runs there and can be reached from here"
		if errors.Is(err, context.DeadlineExceeded) {
			return "it does not answer" + remedy
		}
		if netErr, ok := errors.AsType[*net.OpError](err); ok {
			return netErr.Err.Error() + remedy
		}
		return strings.Join(strings.Fields(err.Error()), " ") + remedy
	}
	switch refusal.Code {
	case "28P01", "28000":
		return refusal.Message + "; check the user and password in the database's URL, and the server's pg_hba.conf"
	case "3D000":
		return refusal.Message + "; create it with createdb, owned by the user in the URL"
	case "42501":
		return refusal.Message + "; make the user in the URL the owner of the database"
	case "53100":
		return refusal.Message + "; check that its disk has room"
	}
	return fmt.Sprintf("%s (SQLSTATE %s)", refusal.Message, refusal.Code)
}

func isReadOnly(err error) bool {
	return hasCode(err, "25006") || errors.Is(err, pgconn.ErrReadOnlyConnection) || errors.Is(err, pgconn.ErrStandbyConnection)
}

// hasLostStatements reports whether the session has other prepared statements than this connection made.
func hasLostStatements(err error) bool { return hasCode(err, "26000") || hasCode(err, "42P05") }

// isWrongSession reports whether an open connection leads to a server that takes no
// writes, or has lost its statements or search_path, as when a pooler's mode is changed.
// New connections find the right server, or name the cause.
func isWrongSession(err error) bool {
	_, isConnect := errors.AsType[*pgconn.ConnectError](err)
	return isDatabaseError(err) && !isConnect && (isReadOnly(err) || hasLostStatements(err) || hasCode(err, "42P01"))
}

// isBroken reports whether a new connection may do what an old one did not, as after the server's restart.
func isBroken(err error) bool {
	if !isDatabaseError(err) {
		return false
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(refusal.Code, "57P") || refusal.Code == "25P03" || isWrongSession(err)
	}
	_, isConnect := errors.AsType[*pgconn.ConnectError](err)
	return !isConnect && !errors.Is(err, context.DeadlineExceeded)
}

func isDeadlock(err error) bool { return hasCode(err, "40P01") }

func hasCode(err error, code string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == code
}

// isLasting reports whether the server refused a write for lack of room or
// rights, or for a fault of its storage. Other writes may work meanwhile.
func isLasting(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || refusal.SeverityUnlocalized != "ERROR" {
		return false
	}
	return refusal.Code == "42501" || slices.Contains([]string{"53", "58", "XX"}, refusal.Code[:2])
}
