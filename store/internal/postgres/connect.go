package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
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

// Advisory locks have two keys. The first is "feed" in ASCII, or the number after that.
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
// Every commit must be on disk, whatever the server's default, or a crash would announce posts again.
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

// reconnect ends every connection, each when its present use has ended.
func (db *DB) reconnect() {
	db.pool.Reset()
	db.renewals.Reset()
	db.follower.stopListening()
}

var errPooler = errors.New("a pooler in transaction or statement mode, such as PgBouncer, shares its sessions between clients, " +
	"and feedlatch keeps settings and locks in them; set pool_mode = session, or connect to PostgreSQL itself")

// refusePooler returns a check that a new connection has a session of its own. It
// comes before any setting or lock, which a pooler would pass on to other programs.
//
// No pooler tells its mode. So the session is marked, and must stay with this
// connection and never show on a second one.
func refusePooler(config *pgconn.Config) pgconn.AfterConnectFunc {
	return func(ctx context.Context, conn *pgconn.PgConn) error {
		ctx, cancel := context.WithTimeout(ctx, roundTripTimeout)
		defer cancel()
		pid, err := valueOf(ctx, conn, `SELECT pg_backend_pid()`)
		if err != nil || pid == fmt.Sprint(conn.PID()) {
			return err // There is no pooler: one would have sent a process id of its own.
		}
		mark := rand.Text()
		if err := conn.Exec(ctx, `SET feedlatch.session = '`+mark+`'`).Close(); err != nil {
			return err
		}
		unchecked := config.Copy()
		unchecked.AfterConnect, unchecked.ValidateConnect = nil, nil
		other, err := pgconn.ConnectConfig(ctx, unchecked)
		if err == nil {
			defer other.Close(ctx)
		}
		// A pooler in session mode may have no session to spare, so the second connection may fail.
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		const readMark = `SELECT current_setting('feedlatch.session', true)`
		// The second connection reads only in every other round, or a pooler that alternates between
		// two sessions would give each connection the same one. Other clients can spoil a round, so there are several.
		for round := range 6 {
			own, err := valueOf(ctx, conn, readMark)
			if err != nil {
				return err
			}
			var others string
			if other != nil && round%2 == 1 {
				others, _ = valueOf(brief, other, readMark)
			}
			if own != mark || others == mark {
				return errPooler
			}
		}
		return nil
	}
}

// valueOf returns the one value of a query, which it does not prepare.
func valueOf(ctx context.Context, conn *pgconn.PgConn, sql string) (string, error) {
	results, err := conn.Exec(ctx, sql).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[0].Rows[0][0]), nil
}
