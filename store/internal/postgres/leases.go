package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/lib/version"
	"github.com/feedlatch/feedlatch/store/model"
)

// Leases returns the table of leases that the nodes share.
func (db *DB) Leases() lease.Table {
	host, _ := os.Hostname()
	return leaseTable{db, fmt.Sprintf("%s/%d", host, os.Getpid())}
}

// A leaseTable bypasses the writer, which may be waiting for a lock. Each of its
// writes is one round trip, so a node that freezes leaves no row locked.
type leaseTable struct {
	db   *DB
	name string
}

func (l leaseTable) Census(ctx context.Context, kind lease.Kind) (c lease.Census, err error) {
	err = l.db.sessionOn(ctx, l.db.renewals, func(t *txn) error {
		return t.query(into(&c.Members, &c.Place, &c.Free), `SELECT count(*), coalesce(array_position(array_agg(node ORDER BY joined_at, node), $2), 0) - 1,
				(SELECT count(*) FROM leases WHERE kind = $1 AND expires_at <= now())
			FROM members WHERE kind = $1 AND wants_share AND expires_at > now()`, string(kind), l.db.id)
	})
	return c, err
}

func (l leaseTable) Renew(ctx context.Context, kind lease.Kind, r lease.Request) (lease.Holding, error) {
	const expiry = `now() + (SELECT term FROM lease_term)`
	var slots, epochs []int64
	for slot, epoch := range r.GiveBack {
		slots = append(slots, int64(slot))
		epochs = append(epochs, epoch)
	}
	h := lease.Holding{Epochs: map[int]int64{}}
	err := l.db.sessionOn(ctx, l.db.renewals, func(t *txn) error {
		k, node := string(kind), l.db.id
		// A node that has been away joins as the newest, so it does not take the only slot of a kind from the node that has it.
		t.exec(`INSERT INTO members AS m VALUES ($1, $2, $3, $4, $5, $6, now(), now(), `+expiry+`)
			ON CONFLICT (kind, node) DO UPDATE SET wants_share = $3, renewed_at = now(), expires_at = excluded.expires_at,
				joined_at = CASE WHEN m.expires_at > now() THEN m.joined_at ELSE now() END`,
			k, node, r.Member, []byte(l.name), []byte(version.Version()), l.db.openedAt)
		if slots != nil {
			t.exec(`UPDATE leases SET node = NULL, expires_at = '-infinity'
				WHERE kind = $1 AND node = $2 AND (slot, epoch) IN (SELECT * FROM unnest($3::bigint[], $4::bigint[]))`, k, node, slots, epochs)
		}
		t.exec(`UPDATE leases SET expires_at = `+expiry+` WHERE kind = $1 AND node = $2`, k, node)
		if r.Take > 0 {
			// A slot that is locked has a result on its way to the disk; see checkLease.
			t.exec(`UPDATE leases SET node = $2, epoch = epoch + 1, expires_at = `+expiry+` WHERE kind = $1 AND slot = ANY(ARRAY(
				SELECT slot FROM leases WHERE kind = $1 AND expires_at <= now() ORDER BY kind, slot LIMIT $3 FOR UPDATE SKIP LOCKED))`, k, node, r.Take)
		}
		t.exec(`DELETE FROM members WHERE kind = $1 AND node = ANY(ARRAY(SELECT node FROM members m WHERE kind = $1
			AND (expires_at <= now() OR NOT wants_share AND NOT EXISTS (SELECT FROM leases WHERE kind = $1 AND node = m.node))
			FOR UPDATE SKIP LOCKED))`, k)

		var held, heldEpochs []int64
		err := t.query(into(&h.Term, &held, &heldEpochs),
			`SELECT (SELECT term FROM lease_term), array_agg(slot), array_agg(epoch) FROM leases WHERE kind = $1 AND node = $2`, k, node)
		if err != nil {
			return err
		}
		for i, slot := range held {
			h.Epochs[int(slot)] = heldEpochs[i]
		}
		return nil
	})
	l.db.lastRenewals.Store(kind, err)
	return h, err
}

func (l leaseTable) Nodes() ([]lease.Node, error) {
	return read(l.db, func(t *txn) (nodes []lease.Node, _ error) {
		var last int64
		err := t.query(func(row pgx.Row) error {
			var id int64
			var name, release []byte
			var started, renewed time.Time
			var kind string
			var slots int
			if err := row.Scan(&id, &name, &release, &started, &renewed, &kind, &slots); err != nil {
				return err
			}
			if nodes == nil || id != last {
				nodes = append(nodes, lease.Node{
					Name: string(name), Version: string(release), StartedAt: started, RenewedAt: renewed,
					IsSelf: id == l.db.id, Slots: map[lease.Kind]int{},
				})
			}
			nodes[len(nodes)-1].Slots[lease.Kind(kind)] = slots
			last = id
			return nil
		}, `SELECT node, name, version, started_at, max(renewed_at) OVER (PARTITION BY node), kind,
				(SELECT count(*) FROM leases WHERE kind = m.kind AND node = m.node)
			FROM members m WHERE expires_at > now() ORDER BY started_at, node`)
		return nodes, err
	})
}

func (l leaseTable) Alone(f func() error) error {
	return l.db.session(context.Background(), func(t *txn) error {
		t.timeout = 0
		t.exec(`BEGIN`)
		t.exec(`SET LOCAL idle_in_transaction_session_timeout = '2min'`) // It holds up no writer.
		t.exec(`SELECT pg_advisory_xact_lock($1, $2)`, lockClass, lockAlone)
		if err := t.flush(); err != nil {
			return err
		}
		return f()
	})
}

type leaseKey struct {
	kind lease.Kind
	slot int
}

// prefetchLeases keeps other nodes from taking those of the slots that are ours
// until the transaction has ended. The lock lets renewals pass.
func (t *txn) prefetchLeases(kind lease.Kind, keys []leaseKey) (queued bool) {
	var slots []int64
	for _, key := range notLoaded(t.epochs, keys) {
		slots = append(slots, int64(key.slot))
	}
	if slots == nil {
		return false
	}
	t.prefetch(func(row pgx.Row) error {
		var slot int
		var epoch int64
		err := row.Scan(&slot, &epoch)
		t.epochs[leaseKey{kind, slot}] = epoch
		return err
	}, `SELECT slot, epoch FROM leases WHERE kind = $1 AND slot = ANY($2) AND node = $3 FOR KEY SHARE`, string(kind), slots, t.db.id)
	return true
}

var (
	errWorkTaken = fmt.Errorf("another node has taken over this work: %w", model.ErrStale)

	// errLaneTaken is not ErrStale, after which a lane reads the queue and tries again at once.
	errLaneTaken = errors.New("another node has taken over this webhook")
)

// checkLease returns refusal for a write that was decided under a lease which
// has since passed on. One without an epoch needs no lease.
func (t *txn) checkLease(key leaseKey, epoch int64, refusal error) error {
	if epoch == 0 {
		return nil
	}
	if t.prefetchLeases(key.kind, []leaseKey{key}) {
		if err := t.flush(); err != nil {
			return err
		}
	}
	if t.epochs[key] != epoch {
		return refusal
	}
	return nil
}

// checkLaneIsNotAnothers fails if another node has a webhook's lane. If none has,
// none can take it until the transaction has ended.
func (t *txn) checkLaneIsNotAnothers(webhookID int64) error {
	key := laneOf(webhookID)
	taken, err := first(t, scanValue[bool],
		`SELECT coalesce(node <> $3 AND expires_at > now(), false) FROM leases WHERE kind = $1 AND slot = $2 FOR KEY SHARE`,
		string(key.kind), key.slot, t.db.id)
	if taken {
		return errLaneTaken
	}
	return err
}

func fanOutOf(userID int64) leaseKey {
	return leaseKey{lease.FanOut, lease.SlotOf(uint64(userID), lease.FanOut.Slots())}
}

func laneOf(webhookID int64) leaseKey {
	return leaseKey{lease.Lanes, lease.SlotOf(uint64(webhookID), lease.Lanes.Slots())}
}
