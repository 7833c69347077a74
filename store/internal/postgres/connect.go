package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/feedlatch/feedlatch/store/model"
)

// schema has all our tables, so that the database may hold other programs' too.
const schema = "feedlatch"

const (
	connectTimeout   = 5 * time.Second
	roundTripTimeout = 30 * time.Second

	// idleTimeout is how long a process that is frozen or cut off in a
	// transaction holds up the others.
	idleTimeout = 15 * time.Second
)

// Advisory locks have two keys. The first is "feed" in ASCII and what follows it.
const (
	lockClass       = 0x66656564 // with one of the keys below
	lockClassRecord = 0x66656565 // with the hash of a record's key
)

const (
	lockInUse   = iota + 1 // shared by every connection; a restore takes it alone
	lockMigrate            // while the schema is created or upgraded
	lockCatalog            // see the package comment
	lockAlone              // see lease.Table
)

var errRestoring = errors.New("a backup is being restored into it")

func placeOf(config *pgxpool.Config) string {
	c := config.ConnConfig
	return fmt.Sprintf("database %q at %s", c.Database, net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))))
}

// prepareSession returns what sets up a new connection.
//
// Every query is written for an index, and planned once. A queue is mostly
// empty when its statistics are taken, so left to itself the planner would
// choose to scan and sort it, and keep to that through a burst.
//
// The promise needs every commit on disk, whatever the server's default.
func prepareSession(schemaName string, readOnly bool) func(context.Context, *pgx.Conn) error {
	settings := fmt.Sprintf(`
		SET search_path = %s;
		SET default_transaction_isolation = 'read committed';
		SET idle_in_transaction_session_timeout = %d;
		SET plan_cache_mode = force_generic_plan;
		SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off;
		SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off;
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`,
		schemaName, idleTimeout.Milliseconds())
	if readOnly {
		settings += `; SET default_transaction_read_only = on`
	}
	return func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		if _, err := conn.Exec(ctx, settings); err != nil || schemaName != schema {
			return err
		}
		var isFree bool
		err := conn.QueryRow(ctx, `SELECT pg_try_advisory_lock_shared($1, $2)`, lockClass, lockInUse).Scan(&isFree)
		if err == nil && !isFree {
			return errRestoring
		}
		return err
	}
}

// A databaseError is trouble with the server or the way to it, and no fault of the operation.
type databaseError struct {
	message string
	cause   error
}

func (e *databaseError) Error() string { return e.message }
func (e *databaseError) Unwrap() error { return e.cause }

func (e *databaseError) Is(target error) bool { return target == model.ErrDatabaseServer }

// explain returns an error of pgx with the database's name and what to do.
func (db *DB) explain(err error) error {
	if _, explained := errors.AsType[*databaseError](err); explained {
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
	_, isDatabase := errors.AsType[*databaseError](err)
	_, isConnect := errors.AsType[*pgconn.ConnectError](err)
	return isDatabase && !isConnect && (isReadOnly(err) || hasLostStatements(err) || hasCode(err, "42P01"))
}

// reconnect ends every connection, each when its present use has ended.
func (db *DB) reconnect() {
	db.pool.Reset()
	db.renewals.Reset()
	db.follower.hangUp()
}

// isBroken reports whether a new connection may do what an old one did not, as after the server's restart.
func isBroken(err error) bool {
	if _, isDatabase := errors.AsType[*databaseError](err); !isDatabase {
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
