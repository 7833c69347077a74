package postgres

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Append only: a released database has run the files that were there.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

// [OpenReadOnly] refuses tables that [Open] would create or upgrade.
var (
	ErrNoSchema  = errors.New("has no tables of feedlatch yet")
	ErrOldSchema = errors.New("has the tables of an older feedlatch")
)

// checkSchema only reads. It returns nil if the tables are this program's, and have their admin.
func (db *DB) checkSchema(t *txn) error {
	files, err := migrationFiles.ReadDir("migrations")
	if err != nil {
		return err
	}
	latest, err := goose.NumericComponent(files[len(files)-1].Name())
	if err != nil {
		return err
	}
	version, err := t.schemaVersion()
	switch {
	case err != nil:
		return err
	case version > latest:
		return db.newerSchemaError(version, latest)
	case version == 0:
		return fmt.Errorf("the %s %w", db.place, ErrNoSchema)
	}
	switch isNew, err := db.readCounters(t); {
	case err != nil:
		return err
	case isNew:
		return fmt.Errorf("the %s %w", db.place, ErrNoSchema)
	case version < latest:
		return fmt.Errorf("the %s %w", db.place, ErrOldSchema)
	}
	if lacksLists, err := t.lacksLists(); !lacksLists {
		return err
	}
	return fmt.Errorf("the %s %w", db.place, ErrOldSchema)
}

// schemaVersion returns zero if there are no tables.
func (t *txn) schemaVersion() (int64, error) {
	exists, err := t.exists(`SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'goose_db_version'`, schema)
	if !exists {
		return 0, err
	}
	return t.number(`SELECT coalesce(max(version_id), 0) FROM ` + schema + `.goose_db_version`)
}

// readCounters notes the change from which other processes will be followed, and
// reports whether the database has yet to get its admin.
func (db *DB) readCounters(t *txn) (isNew bool, err error) {
	if db.follower.seen, err = t.counter(counterChange); err != nil {
		return false, err
	}
	lastUser, err := t.counter(counterUser)
	return lastUser == 0, err
}

func (db *DB) newerSchemaError(version, latest int64) error {
	return fmt.Errorf("the %s has schema version %d, and this feedlatch reads up to version %d; "+
		"install a newer release, or restore a backup made before the upgrade", db.place, version, latest)
}

// migrate creates or upgrades a schema. Processes that start together take turns.
func (db *DB) migrate(schemaName string) error {
	ctx := context.Background()
	files, err := fs.Sub(migrationFiles, "migrations")
	if err != nil {
		return err
	}
	handle := stdlib.OpenDBFromPool(db.pool)
	defer handle.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, handle, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	return db.session(ctx, func(t *txn) error {
		t.timeout = 0 // Another process may be at a long upgrade.
		t.exec(`SELECT pg_advisory_lock($1, $2)`, lockClass, lockMigrate)
		defer t.conn.Exec(ctx, `SELECT pg_advisory_unlock($1, $2)`, lockClass, lockMigrate) //nolint:errcheck // It ends with a broken connection too.

		if err := t.createSchema(schemaName); err != nil {
			return err
		}
		version, latest, err := provider.GetVersions(ctx)
		switch {
		case err != nil:
			return db.explain(err)
		case version > latest:
			return db.newerSchemaError(version, latest)
		case version == latest:
			return nil
		}
		if err := t.checkNoOlderNode(version); err != nil {
			return err
		}
		if _, err := provider.Up(ctx); err != nil {
			return db.explain(err)
		}
		return nil
	})
}

// checkNoOlderNode refuses to upgrade the tables while a node works on them. It would
// go on by its own rules, and misread what a newer one stores without noticing.
func (t *txn) checkNoOlderNode(version int64) error {
	const withMembers = 2 // the version that added that table
	if version < withMembers {
		return nil
	}
	name, err := first(t, scanValue[[]byte], `SELECT name FROM members WHERE expires_at > now() LIMIT 1`)
	if name == nil {
		return err
	}
	return fmt.Errorf("the %s needs an upgrade, but an older feedlatch still runs on it (%q); "+
		"stop every older node, then start this one; a node that was killed counts for 30 seconds more", t.db.place, name)
}

// createSchema asks first, so that a user who may not create schemas can use one that was made for them.
func (t *txn) createSchema(name string) error {
	if exists, err := t.exists(`SELECT FROM pg_namespace WHERE nspname = $1`, name); err != nil || exists {
		return err
	}
	t.exec(`CREATE SCHEMA ` + name)
	return t.flush()
}

// initialise gives a new database its admin, and an upgraded one its lists.
func (db *DB) initialise() error {
	if err := db.placeOldFeeds(); err != nil {
		return err
	}
	if err := db.fillLists(); err != nil {
		return err
	}
	if isNew, err := read(db, db.readCounters); err != nil || !isNew {
		return err
	}
	return db.commitAlone(func(t *txn) error {
		lastUser, err := t.lockCounter(counterUser)
		if err != nil || *lastUser != 0 { // Another process may have been faster.
			return err
		}
		*lastUser = model.AdminID
		if err := t.SaveUser(model.User{}, model.User{ID: model.AdminID, Name: "admin", CreatedAt: t.now}); err != nil {
			return err
		}
		return t.setCounter(counterEvent, rules.SafeEventCounter(0, t.now))
	})
}
