package daemon

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// Nodes with different files would retire each other's feeds and webhooks. So a
// shared database keeps the hash of those that were last applied.
const appliedFileKey = "applied file"

const filePathKey = "file path"

const otherFileWarning = "this file's feeds and webhooks are not those that were last applied to the database, and are left aside; " +
	"give every node the same file, and apply it with `feedlatch reload` on one of them"

// applyFile stores the file's feeds and webhooks, unless they are to be left aside.
func (d *Daemon) applyFile(c *config.Config, isReload bool) (changes []model.Change, err error) {
	o := c.Objects
	table := d.store.Leases()
	if table == nil {
		return d.store.ApplyFile(o.Feeds, o.Webhooks)
	}
	hash, err := hashOf(o)
	if err != nil {
		return nil, err
	}
	err = table.Alone(func() error {
		applied, err := d.store.Record(appliedFileKey)
		if err != nil {
			return err
		}
		nodes, err := table.Nodes()
		if err != nil {
			return err
		}
		// A command has no reload, and disturbs nobody while no node runs.
		mayReplace := isReload || applied.Value == nil || d.load == nil && len(nodes) == 0
		isSame := bytes.Equal(applied.Value, hash)
		if !isSame && !mayReplace && d.wouldChange(c) {
			d.hasOtherFile = true
			d.log.Warn(otherFileWarning)
			return nil
		}
		changes, err = d.store.ApplyFile(o.Feeds, o.Webhooks)
		if err != nil || isSame {
			return err
		}
		return d.saveRecord(appliedFileKey, hash)
	})
	return changes, err
}

// wouldChange is asked when the hashes differ, which they may for one file after an upgrade.
func (d *Daemon) wouldChange(c *config.Config) bool {
	changes, err := planFile(d.store, c)
	return err != nil || len(changes) > 0
}

// rememberFile notes the path of the file, by which a draft is told from it. A command notes only the first.
func (d *Daemon) rememberFile(c *config.Config) {
	path, last := absolute(c.Path), lastFile(d.store)
	if c.Path != "" && path != last && (!d.isCommand || last == "") {
		_ = d.saveRecord(filePathKey, []byte(path)) // Without it, a command merely changes nothing that is stored.
	}
}

// lastFile returns the path that rememberFile noted, or "".
func lastFile(s *store.Store) string {
	r, _ := s.Record(filePathKey)
	return string(r.Value)
}

func absolute(path string) string {
	abs, _ := filepath.Abs(path)
	return abs
}

func (d *Daemon) saveRecord(key string, value []byte) error {
	return d.store.UpdateRecord(key, func(r *model.Record) error {
		*r = model.LastingRecord(value)
		return nil
	})
}

// hashOf is the same for files that differ only in their settings, layout and comments.
func hashOf(o *config.Objects) ([]byte, error) {
	webhooks := slices.Clone(o.Webhooks)
	for i, w := range webhooks {
		if !w.SecretGiven {
			webhooks[i].Secret = "" // Each reading of the file makes up another.
		}
	}
	hash := sha256.New()
	err := json.NewEncoder(hash).Encode(config.Objects{Feeds: o.Feeds, Webhooks: webhooks})
	return hash.Sum(nil), err
}
