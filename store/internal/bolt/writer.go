package bolt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/model"
)

const probeSize = 1 << 20

// An operation is one write; see [update].
type operation = func(*txn) error

// Health implements store.Database.
func (db *DB) Health() model.Condition {
	condition := db.writer.Condition()
	if damage := db.damage.Load(); damage != nil {
		condition.Err = damage
	}
	return condition
}

// noteDamage returns err, and keeps it for Health if it is damage. Damage may
// stop just one feed or webhook, and would otherwise show only in the log.
func (db *DB) noteDamage(err error) error {
	if damage, found := errors.AsType[*damageError](err); found {
		db.damage.CompareAndSwap(nil, damage)
	}
	return err
}

func (db *DB) commit(write operation) error { return <-db.writer.Submit(write) }

// commitGroup commits the operations together. One that fails after it has
// written something is taken out, and the others run again without it.
func (db *DB) commitGroup(group []backend.Write[operation]) {
	for len(group) > 0 {
		results := make([]error, len(group))
		failedOp := -1
		last := new(txn)
		began := time.Now()
		db.writer.SetBusy(began)
		err := transact(db.file, func(t *txn) error {
			last = t
			for i, op := range group {
				before := t.writes
				results[i] = db.noteDamage(t.run(op.Op))
				if results[i] != nil && (t.writes > before || t.held != nil || t.err != nil) {
					failedOp = i
					return results[i]
				}
			}
			return nil
		})
		db.writer.SetBusy(time.Time{})
		if failedOp >= 0 {
			group[failedOp].Result <- err
			group = slices.Delete(group, failedOp, failedOp+1)
			continue
		}
		if err != nil {
			err = db.commitError(err)
			db.writer.SetFault(writeFault{err, max(last.size, db.neededRoom())})
		} else if last.writes > 0 {
			db.hooks.Committed(last.changes, time.Since(began))
		}
		for i, op := range group {
			if err != nil {
				results[i] = err
			}
			op.Result <- results[i]
		}
		return
	}
}

// commitError says what to do about a commit that failed, unless err says so itself.
func (db *DB) commitError(err error) error {
	if isDamage(err) {
		return err
	}
	return fmt.Errorf("cannot write to the database in %s; check that its disk has room: %w", db.dir, err)
}

// commitNow is commit for the writer's own goroutine, which cannot wait for itself.
func (db *DB) commitNow(write func(*txn) error) error {
	w := backend.NewWrite(write)
	db.commitGroup([]backend.Write[operation]{w})
	return <-w.Result
}

// sweep visits the keys of a span in small commits, so that a long job never
// holds up polling. visit may write, and may end the sweep with errStop.
func (db *DB) sweep(ctx context.Context, over span, visit func(t *txn, k []byte) error) error {
	_, err := db.sweepAndCount(ctx, over, func(t *txn, k []byte) (bool, error) { return false, visit(t, k) })
	return err
}

// sweepAndCount is sweep, and returns for how many keys visit said true in the commits that succeeded.
func (db *DB) sweepAndCount(ctx context.Context, over span, visit func(t *txn, k []byte) (bool, error)) (int, error) {
	type progress struct {
		count int
		next  []byte // nil at the end
	}
	total := 0
	for ctx.Err() == nil {
		p, err := update(db, func(t *txn) (p progress, _ error) {
			chunk, err := t.keys(over.upTo(backend.Chunk + 1))
			if err != nil {
				return p, err
			}
			if len(chunk) > backend.Chunk {
				chunk, p.next = chunk[:backend.Chunk], bytes.Clone(chunk[backend.Chunk])
			}
			for _, k := range chunk {
				counts, err := visit(t, k)
				switch {
				case errors.Is(err, errStop):
					return progress{count: p.count}, nil
				case err != nil:
					return p, err
				case counts:
					p.count++
				}
			}
			return p, nil
		})
		total += p.count
		if p.next == nil {
			return total, err
		}
		over = over.from(p.next)
	}
	return total, ctx.Err()
}

// A writeFault is the error of a commit, with the size of the largest that has failed since writing last worked.
type writeFault struct {
	error
	size int
}

func (f writeFault) Unwrap() error { return f.error }

func (db *DB) neededRoom() int {
	fault, _ := errors.AsType[writeFault](db.writer.Condition().Err)
	return max(fault.size, probeSize)
}

// probe succeeds if a commit as large as those that failed works.
// On a full disk small ones go on fitting into free pages, so their success proves nothing.
func (db *DB) probe() error {
	name := []byte("probe")
	write := func(t *txn) error {
		t.put(meta, name, make([]byte, db.neededRoom()))
		return nil
	}
	erase := func(t *txn) error {
		t.delete(meta, name)
		return nil
	}
	if err := db.commitNow(write); err != nil {
		return err
	}
	return db.commitNow(erase)
}
