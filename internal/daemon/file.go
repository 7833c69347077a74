package daemon

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// Nodes with different files would retire each other's feeds and webhooks. So a
// shared database keeps the hash of those that were last applied.
const appliedFileKey = "applied file"

// filePathKey is the key of the record that rememberFile writes.
const filePathKey = "file path"

const otherFileWarning = "this file's feeds and webhooks are not those that were last applied to the database, and are left aside; " +
	"give every node the same file, and apply it with `feedlatch reload` on one of them"

// apply stores the file's feeds and webhooks, and then drops them from c to free their memory.
func (d *Daemon) apply(c *config.Config) ([]model.Change, error) {
	if c.Objects == nil {
		return nil, nil
	}
	if d.keepsPermissions {
		if err := d.keepPermissions(c.Objects); err != nil {
			return nil, err
		}
	}
	late, err := d.lateAnnounceSince(c.Objects.Feeds)
	if err != nil {
		return nil, err
	}
	d.fileNoteFor = ""
	changes, err := d.applyFile(c)
	if err == nil {
		d.rememberFile(c)
	}
	if late != "" && c == d.first {
		d.log.Warn(late)
	} else if late != "" {
		c.Warnings = append(c.Warnings, late)
	}
	c.Objects = nil
	return changes, asConfigError(c, err)
}

// lateAnnounceSince returns a warning if feeds whose first poll is past get another announce_since, or else "".
func (d *Daemon) lateAnnounceSince(listed []model.Feed) (warning string, _ error) {
	byURL := map[string]model.Moment{}
	for _, f := range listed {
		if !f.AnnounceSince.IsZero() {
			byURL[f.URL] = f.AnnounceSince
		}
	}
	if len(byURL) == 0 {
		return "", nil
	}
	var names []string
	err := d.store.EachFeedOf(model.AdminID, func(f model.FeedInfo) {
		if f.TooLateFor(byURL[f.URL]) {
			names = append(names, f.Name)
		}
	})
	if len(names) > 0 {
		warning = "announce_since has no effect on feeds whose first poll is past: " + text.Clip(strings.Join(names, ", "), 200)
	}
	return warning, err
}

// asConfigError reports a conflict with what is stored as a problem of the file.
func asConfigError(c *config.Config, err error) error {
	if _, ok := errors.AsType[*model.ConflictError](err); ok {
		return &config.Error{Path: c.Path, Problems: []config.Problem{{Message: err.Error()}}}
	}
	return err
}

func isRetirement(c model.Change) bool { return c.Action == "retired" }

// applyFile stores the file's feeds and webhooks. On a shared database it leaves
// them aside if another file is in force, unless this is a reload.
func (d *Daemon) applyFile(c *config.Config) (changes []model.Change, err error) {
	o, isReload := c.Objects, c != d.first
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

// wouldChange reports whether applying c would change anything. Different hashes
// do not prove that: another release may hash the same file differently.
func (d *Daemon) wouldChange(c *config.Config) bool {
	changes, err := planFile(d.store, c)
	return err != nil || len(changes) > 0
}

// rememberFile stores the file's path, so that a command which is given another
// file does not apply that. A command stores its path only if none is known.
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

// keepPermissions gives each feed and webhook the allow_private that was stored for
// its origin. `run --feed` guesses that setting from what a name resolves to. Guessing
// again would lift the guard just when a public name starts to resolve to a private address.
func (d *Daemon) keepPermissions(o *config.Objects) error {
	feeds, webhooks := map[string]bool{}, map[string]bool{}
	err := d.store.EachFeedOf(model.AdminID, func(f model.FeedInfo) {
		if f.FromFile {
			feeds[redact.Origin(f.URL)] = f.AllowPrivate
		}
	})
	if err != nil {
		return err
	}
	stored, err := d.store.Webhooks(model.AdminID)
	for _, w := range stored {
		if w.FromFile {
			webhooks[redact.Origin(w.URL)] = w.AllowPrivate
		}
	}
	for i, f := range o.Feeds {
		if allowed, found := feeds[redact.Origin(f.URL)]; found {
			o.Feeds[i].AllowPrivate = allowed
		}
	}
	for i, w := range o.Webhooks {
		if allowed, found := webhooks[redact.Origin(w.URL)]; found {
			o.Webhooks[i].AllowPrivate = allowed
		}
	}
	return err
}
