package postgres

import (
	"context"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/feedlatch/feedlatch/store/internal/backend"
)

const (
	// followEvery is how long a change goes unseen if its notification is lost.
	followEvery = time.Second

	// followTimeout is how long a database may fail to answer before that is a fault.
	followTimeout = 5 * time.Second

	longestListenWait = 10 * time.Minute

	// followGap bounds the reads that a busy process causes in each of the others.
	followGap = 10 * time.Millisecond

	// changesPerLook lets a process that is far behind catch up within followTimeout,
	// a part at a time. The changes of one commit stay together.
	changesPerLook = 100_000
)

// publishChanges lets other processes find the transaction's changes.
func (t *txn) publishChanges() {
	if len(t.changes) == 0 {
		return
	}
	var topics, ids []int64
	for c := range t.changes {
		topics = append(topics, int64(c.Topic))
		ids = append(ids, c.ID)
	}
	t.write(`WITH counter AS (UPDATE counters SET value = value + 1 WHERE name = 'change' RETURNING value)
		INSERT INTO changes SELECT topic, id, value, $3, $4 FROM counter, unnest($1::bigint[], $2::bigint[]) AS c (topic, id)
		ON CONFLICT (topic, id) DO UPDATE SET serial = excluded.serial, writer = $3, at = $4`,
		topics, ids, t.db.id, backend.Micros(t.now))
	t.exec(`SELECT pg_notify('feedlatch', $1)`, t.db.notificationPayload())
}

// notificationPayload tells this process's notifications from those of others.
func (db *DB) notificationPayload() string { return strconv.FormatInt(db.id, 10) }

// The follower reads the changes of other processes from the table changes. A
// notification only makes it look sooner.
type follower struct {
	seen int64 // the serial of the last change that was reported

	mu       sync.Mutex
	cancel   func() // nil until it starts
	unlisten func() // ends the listening connection; nil until there is one
	stopped  bool
	err      error // of the last look
	running  sync.WaitGroup
}

// Follow starts reporting the changes of other processes. It may be called again.
func (db *DB) Follow() {
	f := &db.follower
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.cancel != nil || f.stopped {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	f.cancel = cancel
	hints := make(chan struct{}, 1)
	f.running.Go(func() { db.follow(ctx, hints) })
	f.running.Go(func() { db.keepListening(ctx, hints) })
}

// keepListening backs off while its connections do not last, since each costs the server a process.
func (db *DB) keepListening(ctx context.Context, hints chan<- struct{}) {
	for wait := followEvery; ctx.Err() == nil; wait = min(2*wait, longestListenWait) {
		began := time.Now()
		_ = db.listen(ctx, hints) // Without hints, changes are seen a little later.
		if time.Since(began) > wait {
			wait = followEvery
		}
		pause(ctx, wait)
	}
}

func (f *follower) stop() {
	f.mu.Lock()
	f.stopped = true
	if f.cancel != nil {
		f.cancel()
	}
	f.mu.Unlock()
	f.running.Wait()
}

// stopListening ends the listening connection, which is then made anew.
func (f *follower) stopListening() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unlisten != nil {
		f.unlisten()
	}
}

func (f *follower) fault() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.err
}

func (db *DB) follow(ctx context.Context, hints <-chan struct{}) {
	// A ticker keeps the gaps within a second. After a longer one the pool would ping the connection first.
	tick := time.NewTicker(followEvery)
	defer tick.Stop()
	for {
		err := db.reportChanges(ctx)
		if isBroken(err) {
			err = db.reportChanges(ctx)
		}
		if ctx.Err() != nil {
			return
		}
		db.follower.mu.Lock()
		db.follower.err = err
		db.follower.mu.Unlock()
		pause(ctx, followGap)
		select {
		case <-ctx.Done():
		case <-hints:
		case <-tick.C:
		}
	}
}

// reportChanges leaves out this process's own, which were reported at their commit.
// It also notices a server that has stopped taking writes, which an idle node otherwise would not.
func (db *DB) reportChanges(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, followTimeout)
	defer cancel()
	return db.session(ctx, func(t *txn) error {
		var changes []backend.Change
		seen := db.follower.seen
		t.prefetch(func(row pgx.Row) error {
			var c backend.Change
			var writer int64
			err := row.Scan(&c.Topic, &c.ID, &seen, &writer)
			if writer != db.id {
				changes = append(changes, c)
			}
			return err
		}, `SELECT topic, id, serial, writer FROM changes WHERE serial > $1
			AND serial <= coalesce((SELECT serial FROM changes WHERE serial > $1 ORDER BY serial OFFSET $2 LIMIT 1), $3)
			ORDER BY serial`, seen, changesPerLook, int64(math.MaxInt64))
		takesNoWrites, err := first(t, scanValue[bool], `SELECT current_setting('transaction_read_only')::boolean`)
		if err != nil {
			return err
		}
		db.follower.seen = seen
		db.hooks.Changed(changes)
		if takesNoWrites && !db.readOnly {
			return db.explain(pgconn.ErrReadOnlyConnection)
		}
		return nil
	})
}

// listen passes on the notifications of other processes until its connection ends.
func (db *DB) listen(ctx context.Context, hints chan<- struct{}) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	db.follower.mu.Lock()
	db.follower.unlisten = cancel
	db.follower.mu.Unlock()
	conn, err := pgx.ConnectConfig(ctx, db.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `LISTEN feedlatch`); err != nil {
		return err
	}
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		if notification.Payload == db.notificationPayload() {
			continue
		}
		select {
		case hints <- struct{}{}:
		default:
		}
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
