package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"
)

// A million first polls would take most of a run. So the daemon polls one feed of each
// host, and this file copies those feeds' rows. It alone knows how a feed is stored.

// copied is the document of a feed that is a copy of its host's first. It adds its own posts to that one's.
func copied(hosts int) document {
	return func(b []byte, origin string, newest post) []byte {
		b = shortAtFirst(b, origin, post{newest.feed % hosts, listed})
		var own []byte
		for p := newest; p.number > listed; p.number-- {
			own = append(appendText(appendItemStart(own, origin, p), origin, p), "</item>\n"...)
		}
		return slices.Insert(b, bytes.Index(b, []byte("<item>")), own...)
	}
}

// copyFeeds stores all of the farm's feeds, when the database has each host's first and no daemon runs.
func copyFeeds(ctx context.Context, db *pgx.Conn, f *farm) error {
	rows, _ := db.Query(ctx, `SELECT * FROM feeds`) // CollectRows returns its error.
	var columns []string
	for _, field := range rows.FieldDescriptions() {
		columns = append(columns, field.Name)
	}
	stored, err := pgx.CollectRows(rows, pgx.RowToMap)
	if err != nil {
		return err
	}
	originals := map[string]map[string]any{}
	for _, row := range stored {
		originals[string(row["name"].([]byte))] = row
	}

	_, err = db.CopyFrom(ctx, pgx.Identifier{"feeds"}, columns, pgx.CopyFromSlice(f.feeds-f.hosts, func(i int) ([]any, error) {
		feed := f.hosts + i
		original := originals[feedName(feed%f.hosts)]
		changed, err := changedColumns(f, original, feed)
		values := make([]any, len(columns))
		for i, name := range columns {
			if values[i] = changed[name]; values[i] == nil {
				values[i] = original[name]
			}
		}
		return values, err
	}))
	if err != nil {
		return err
	}
	for _, statement := range []string{
		fmt.Sprintf(`INSERT INTO memories SELECT f.id, m.entries FROM feeds f JOIN memories m ON m.feed = (f.id - 1) %% %d + 1 WHERE f.id > %[1]d`, f.hosts),
		`UPDATE counters SET value = (SELECT max(id) FROM feeds) WHERE name IN ('feed', 'listed')`,
		`UPDATE user_counts SET feeds = (SELECT max(id) FROM feeds)`,
		`VACUUM ANALYZE`,
		`CHECKPOINT`,
	} {
		if _, err := db.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// changedColumns returns those in which a feed differs from its original. The originals' ids are 1 to f.hosts.
func changedColumns(f *farm, original map[string]any, feed int) (changed map[string]any, err error) {
	from, fromID := feed%f.hosts, original["id"].(int64)
	id := fromID + int64(feed-from)
	identity := func(id int64, feed int) []byte {
		return fmt.Appendf(nil, `{"id":%d,"user":1,"name":%q,"url":%q`, id, feedName(feed), f.url(feed))
	}
	replace := func(in, old, with []byte) []byte {
		if !bytes.Contains(in, old) {
			err = fmt.Errorf("a stored feed lacks %q; mend copies.go, or measure a build of this checkout", old)
		}
		return bytes.ReplaceAll(in, old, with)
	}

	// The poller's note has hashes of the URL, alone and with the feed's other settings.
	status := original["status"].([]byte)
	for _, settings := range []string{"", "\x00\x00\x00false"} {
		status = replace(status, noteHash(f.url(from)+settings), noteHash(f.url(feed)+settings))
	}
	urlHash := sha256.Sum256([]byte(f.url(feed)))
	changed = map[string]any{
		"id": id, "name": []byte(feedName(feed)), "url_hash": urlHash[:16], "status": status,
		"record": replace(original["record"].([]byte), identity(fromID, from), identity(id, feed)),
	}
	return changed, err
}

// noteHash returns the upper six bytes of the sum.
func noteHash(s string) []byte {
	return binary.LittleEndian.AppendUint64(nil, xxhash.Sum64String(s))[2:]
}
