package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// An access is what a request needs of the database when no daemon has it. Each includes those before it.
type access int

const (
	noAccess     access = iota // an empty scratch store will do
	planAccess                 // to what is stored, whatever the file says
	readAccess                 // to what is stored, or to the file while nothing is
	dryRunAccess               // to a scratch copy, if the file differs from what is stored
	writeAccess
)

// founding are the paths at which a POST adds something that can be the first in a database.
var founding = []string{"/v1/feeds", "/v1/opml", "/v1/webhooks", "/v1/users"}

// otherDatabase is the advice to someone whose command may have missed their daemon.
const otherDatabase = "if your daemon has --config, --data-dir or $FEEDLATCH_DATABASE, give this command the same, as the same user"

// checkFounding is for a request that writes. If that would make the database's file, it returns a
// warning. It refuses instead if nothing names a place for the file and the request adds nothing
// of its own, such as a key: that is meant for a daemon whose database is elsewhere.
func checkFounding(source config.Source, req *http.Request) (warning string, err error) {
	o, err := source.Store()
	if err != nil || o.URL != "" {
		return "", err
	}
	if _, err := os.Stat(store.Path(o.Dir)); !errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if source.IsDefault() && (req.Method != http.MethodPost || !slices.Contains(founding, req.URL.Path)) {
		return "", fmt.Errorf("there is no database in %s, and no daemon runs there; %s. To make a first one, add a feed or start `feedlatch run`", o.Dir, otherDatabase)
	}
	return "a new database was made in " + o.Dir + "; " + otherDatabase, nil
}

// accessOf is the one place that decides whether a command may write. It leaves the body readable.
func accessOf(req *http.Request) access {
	switch path := req.URL.Path; {
	case path == "/v1/preview" && req.Header.Get(wire.UserHeader) == "":
		return noAccess
	case req.Method == http.MethodPost && strings.HasSuffix(path, "/plan"):
		return planAccess
	case req.Method == http.MethodGet, path == "/v1/preview", path == "/v1/reload": // The last is refused without a daemon.
		return readAccess
	case req.Method == http.MethodPost && (strings.HasSuffix(path, "/ping") || strings.HasSuffix(path, "/replay")) && isDryRun(req):
		return dryRunAccess
	}
	return writeAccess
}

func isDryRun(req *http.Request) bool {
	if req.Body == nil {
		return false
	}
	body, _ := io.ReadAll(req.Body) // The route refuses a body that is not whole.
	req.Body = io.NopCloser(bytes.NewReader(body))
	var test wire.Test
	return json.Unmarshal(body, &test) == nil && test.DryRun
}

// openCommand returns a daemon that serves one command's requests, and the
// warnings for its user. warn is for those that come up later.
func openCommand(ctx context.Context, source config.Source, need access, warn func(string)) (d *Daemon, warnings []string, err error) {
	c, skipped, err := configFor(source, need)
	if err != nil {
		return nil, nil, err
	}
	s, isScratch, err := storeFor(ctx, store.Options{Dir: c.DataDir, URL: c.Database}, need)
	if err != nil {
		return nil, nil, err
	}
	d = newDaemon(Options{Config: c, Logger: slog.New(slog.DiscardHandler)})
	d.isCommand = true
	if need == writeAccess { // Any other applies the file at most to a scratch store.
		d.auditLog = auditFile{c.DataDir, warn}.logger(c.Log.Format)
	}
	if err := d.assemble(s); err != nil {
		return nil, nil, errors.Join(err, d.Close())
	}
	err = d.useFile(need, isScratch)
	if _, isConflict := errors.AsType[*config.Error](err); isConflict {
		d.hadConflict, skipped = true, err // This command may be the one that removes the conflict.
	} else if err != nil {
		return nil, nil, errors.Join(err, d.Close())
	}

	if skipped != nil {
		warnings = append(warnings, "the file's feeds and webhooks are used as they were last applied, because of this:\n"+skipped.Error())
	}
	if d.fileNote != "" {
		warnings = append(warnings, d.fileNote)
	}
	if need == writeAccess {
		warnings = append(warnings, d.strandedQueues(d.applied)...)
	}
	if d.hasOtherFile {
		warnings = append(warnings, otherFileWarning)
	}
	return d, warnings, nil
}

// configFor reads as much of the configuration as a command needs. skipped says why the file's feeds and webhooks are missing.
func configFor(source config.Source, need access) (c *config.Config, skipped, err error) {
	if need == planAccess { // The request brings the file, perhaps without its secrets.
		o, err := source.Store()
		return &config.Config{Path: source.Path(), DataDir: o.Dir, Database: o.URL}, nil, err
	}
	c, skipped, err = source.LoadSettings()
	if err == nil && need == noAccess {
		c.Objects, skipped = nil, nil
	}
	return c, skipped, err
}

// useFile decides whether a command sees the file's feeds and webhooks or the stored
// ones, and sets fileNote if they differ. Only with writeAccess does it change the
// database. A file that conflicts with what is stored is a [*config.Error].
func (d *Daemon) useFile(need access, isScratch bool) error {
	c, lastPath := d.first, lastFile(d.store)
	if c.Objects == nil {
		return nil
	}
	isUsualFile := isSameFile(absolute(c.Path), lastPath)
	if need == writeAccess && isUsualFile && !d.Admin.HasNodes() {
		return d.applyFirst() // Whatever it changes, it is applied, so it needs no plan.
	}
	changes, err := planFile(d.store, c)
	if err != nil {
		return err
	}
	difference := describeDifference(c.Path, changes)
	switch {
	case need == writeAccess && !isUsualFile && overridesOtherFile(changes, lastPath):
		d.fileNote = difference + ", and is left aside: what is stored came from another file; " + howToApply(d.store)
	case need == writeAccess:
		return d.applyFirst()
	case len(changes) == 0:
	case isScratch:
		d.fileNote = difference + ", since nothing is stored yet; the file is used here, but has not been applied; `feedlatch run` or `feedlatch once` applies it"
		return d.applyFirst()
	case d.Admin.HasNodes():
		d.fileNote = difference + ": " + otherFileWarning
	case need == dryRunAccess:
		d.fileNote = difference + "; the file is used here, but has not been applied; " + howToApply(d.store)
		return d.applyToCopy()
	default:
		d.fileNote = difference + ", which is used here; " + howToApply(d.store)
	}
	return nil
}

// applyToCopy replaces the store with a scratch copy, and applies the file to that.
func (d *Daemon) applyToCopy() error {
	scratch, err := store.OpenScratch(d.store)
	if err != nil {
		return err
	}
	d.Close()
	if err := d.assemble(scratch); err != nil {
		return err
	}
	return d.applyFirst()
}

// storeFor opens the database, or a scratch store where none is needed or there is none to read.
func storeFor(ctx context.Context, o store.Options, need access) (s *store.Store, isScratch bool, err error) {
	if need != noAccess {
		o.ReadOnly = need != writeAccess
		s, err = openStore(ctx, o)
		if !errors.Is(err, store.ErrNoDatabase) {
			return s, false, err
		}
	}
	s, err = store.OpenScratch(nil)
	return s, true, err
}

// overridesOtherFile reports whether changes would alter what the file at lastPath
// has stored. If no path is known, only additions are taken to be harmless.
func overridesOtherFile(changes []model.Change, lastPath string) bool {
	return slices.ContainsFunc(changes, func(c model.Change) bool { return lastPath != "" || c.Action != "added" })
}

// isSameFile reports whether two paths lead to one file, following links.
func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func howToApply(s *store.Store) string {
	if s.Leases() != nil {
		return "`feedlatch reload` on a running node applies it, and so does `feedlatch once` while none runs"
	}
	return "`feedlatch run` or `feedlatch once` applies it"
}
