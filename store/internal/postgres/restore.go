package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// draftSchema is filled by a restore, and then takes the place of the real one.
const draftSchema = schema + "_draft"

// Restore makes the exported items the contents of a database that no process
// is using. It returns the schema that has the replaced tables, or "".
func Restore(url string, export backend.Exporter) (kept string, err error) {
	config, err := parseURL(url, pgconn.ValidateConnectTargetSessionAttrsReadWrite)
	if err != nil {
		return "", err
	}
	named := &DB{place: placeOf(config)}
	ctx := context.Background()
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return "", named.explain(err)
	}
	defer conn.Close(ctx)

	// The wait is for the sessions of a process that has just ended.
	_, err = conn.Exec(ctx, fmt.Sprintf(`SET LOCAL lock_timeout = '1s'; SELECT pg_advisory_lock(%d, %d)`, lockClass, lockInUse))
	if hasCode(err, "55P03") {
		return "", fmt.Errorf("the %s is %w", named.place, model.ErrLocked)
	}
	if err != nil {
		return "", named.explain(err)
	}
	defer conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`) //nolint:errcheck // Closing does it too, but not at once.
	if _, err := conn.Exec(ctx, `DROP SCHEMA IF EXISTS `+draftSchema+` CASCADE`); err != nil {
		return "", named.explain(err)
	}

	draft, err := open(config, draftSchema, backend.Hooks{})
	if err != nil {
		return "", err
	}
	err = backend.InGroups(export, func(items []backend.Item) error {
		return draft.commitAlone(func(t *txn) error {
			if err := t.loadOwners(items); err != nil {
				return err
			}
			for _, item := range items {
				if err := t.putItem(item); err != nil {
					return err
				}
			}
			return nil
		})
	})
	draft.Close()
	if err != nil {
		return "", err
	}
	kept, err = replaceSchema(ctx, conn)
	if err != nil {
		return "", named.explain(err)
	}
	return kept, nil
}

func replaceSchema(ctx context.Context, conn *pgx.Conn) (kept string, err error) {
	var exists bool
	if err := conn.QueryRow(ctx, `SELECT to_regnamespace($1) IS NOT NULL`, schema).Scan(&exists); err != nil {
		return "", err
	}
	renames := `ALTER SCHEMA ` + draftSchema + ` RENAME TO ` + schema
	if exists {
		now := time.Now().UTC()
		kept = fmt.Sprintf("%s_replaced_%s_%03d", schema, now.Format("20060102_150405"), now.UnixMilli()%1000)
		renames = `ALTER SCHEMA ` + schema + ` RENAME TO ` + kept + `; ` + renames
	}
	_, err = conn.Exec(ctx, renames) // One message is one transaction.
	return kept, err
}

// loadOwners spares [txn.countDelivery] a round trip for each webhook among the items.
func (t *txn) loadOwners(items []backend.Item) error {
	var ids []model.DeliveryID
	for _, item := range items {
		if d, isDelivery := item.(model.Delivery); isDelivery {
			ids = append(ids, d.ID)
		}
	}
	events, webhooks := idColumns(ids)
	return t.query(func(row pgx.Row) error {
		var webhook, owner int64
		err := row.Scan(&webhook, &owner)
		t.owners[webhook] = owner
		return err
	}, `SELECT webhook, user_id FROM unnest($1::bigint[], $2::bigint[]) AS id (event, webhook),
		LATERAL (SELECT user_id FROM events WHERE number = event LIMIT 1) AS e`, events, webhooks)
}

// putItem writes an item that the database does not have yet.
func (t *txn) putItem(item backend.Item) error {
	switch v := item.(type) {
	case model.User:
		return t.SaveUser(model.User{}, v)
	case model.Key:
		return t.AddKey(v)
	case backend.StoredFeed:
		row := &feedRow{record: t.encode(v.Feed), status: t.encode(v.Status), version: rules.MemoryVersion(nil)}
		t.saveMemory(v.ID, row, v.Entries)
		return t.writeFeed(model.Feed{}, v.Feed, row)
	case backend.VerdictBatch:
		t.write(`INSERT INTO verdicts VALUES ($1, $2, $3, $4)`, v.FeedID, v.Ring, v.Total, record.EncodeVerdicts(v.Verdicts))
	case model.Event:
		return t.writeEvent(v)
	case backend.UserMarks:
		t.ChangeAccount(v.UserID, rules.Account{Routed: v.Routed, Swept: v.Swept})
	case model.Delivery:
		t.writeDelivery(v)
		t.AddBatch(v)
		return t.countDelivery(model.Delivery{}, v)
	case backend.LoggedAttempt:
		t.AddAttempt(v.ID, v.Attempt)
	case backend.AnnouncedLink:
		t.SaveAnnouncement(v.Link, v.Announcement)
	case backend.UserHour:
		t.addToHour(v)
	case backend.NamedRecord:
		t.writeRecord(v.Key, v.Record)
	case backend.RemovedWebhook:
		t.write(`INSERT INTO removed VALUES ($1)`, int64(v))
	case model.WebhookInfo:
		_, err := t.SaveWebhook(model.Webhook{}, v.Webhook)
		t.SetHealth(v.ID, v.Health)
		return err
	case backend.Counters:
		t.atEnd(func() error { return t.putCounters(v) })
	default:
		return fmt.Errorf("cannot store an item of type %T", item)
	}
	return nil
}

func (t *txn) putCounters(c backend.Counters) error {
	for name, value := range countersOf(&c) {
		if err := t.setCounter(name, *value); err != nil {
			return err
		}
	}
	// A process that was cut off during the restore must find everything changed.
	serial := backend.Micros(t.now)
	t.write(`UPDATE changes SET serial = $1`, serial)
	return t.setCounter(counterChange, serial)
}
