package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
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
	readAccess                 // to what is stored
	dryRunAccess               // to a copy, if the file has to be applied for it
	writeAccess
)

// accessOf is the one place that decides whether a command may write. It leaves the body readable.
func accessOf(req *http.Request) access {
	switch path := req.URL.Path; {
	case path == "/v1/preview" && req.Header.Get(wire.UserHeader) == "":
		return noAccess
	case req.Method == http.MethodGet, path == "/v1/preview", path == "/v1/reload": // The last is refused without a daemon.
		return readAccess
	case req.Method == http.MethodPost && strings.HasSuffix(path, "/ping") && isDryRun(req):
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

// openCommand returns a daemon that serves one command's requests, and what its user should be told.
func openCommand(ctx context.Context, source config.Source, need access) (d *Daemon, warnings []string, err error) {
	c, skipped, err := source.LoadSettings()
	if err != nil {
		return nil, nil, err
	}
	if need == noAccess {
		c.Objects, skipped = nil, nil
	}
	s, isScratch, err := storeFor(ctx, store.Options{Dir: c.DataDir, URL: c.Database}, need)
	if err != nil {
		return nil, nil, err
	}
	changes, err := planFile(s, c)
	_, hasConflict := errors.AsType[*config.Error](err)
	if hasConflict {
		skipped = err // This command may be the one that removes the conflict.
	} else if err != nil {
		return nil, nil, errors.Join(err, s.Close())
	}

	var note string
	difference := describeDifference(c.Path, changes)
	switch {
	case skipped != nil:
		c.Objects = nil
		warnings = append(warnings, "the file's feeds and webhooks are used as they were last applied, because of this:\n"+skipped.Error())
	case need == writeAccess && isDraft(absolute(c.Path), lastFile(s), changes):
		c.Objects = nil
		note = difference + ", and is left aside: what is stored came from another file; " + howToApply(s)
	case need == writeAccess:
	case len(changes) == 0:
		c.Objects = nil
	case isScratch:
		note = difference + ", since nothing is stored yet; the file is used here, but has not been applied; `feedlatch run` or `feedlatch once` applies it"
	case hasNodes(s):
		c.Objects = nil
		note = difference + ": " + otherFileWarning
	case need == dryRunAccess:
		note = difference + "; the file is used here, but has not been applied; " + howToApply(s)
		if s, err = scratchCopy(s); err != nil {
			return nil, nil, err
		}
	default:
		c.Objects = nil
		note = difference + ", which is used here; " + howToApply(s)
	}

	d = newDaemon(Options{Config: c, Logger: slog.New(slog.DiscardHandler)})
	d.isCommand, d.hadConflict, d.fileNote = true, hasConflict, note
	if err := d.start(s); err != nil {
		return nil, nil, err
	}
	if note != "" {
		warnings = append(warnings, note)
	}
	if need == writeAccess {
		warnings = append(warnings, d.strandedQueues(d.applied)...)
	}
	if d.hasOtherFile {
		warnings = append(warnings, otherFileWarning)
	}
	return d, warnings, nil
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

// scratchCopy closes s.
func scratchCopy(s *store.Store) (*store.Store, error) {
	defer s.Close()
	return store.OpenScratch(s)
}

// isDraft reports whether a file would change what another has stored. While no path is known, one may add.
func isDraft(path, lastPath string, changes []model.Change) bool {
	return !isSameFile(path, lastPath) && slices.ContainsFunc(changes, func(c model.Change) bool { return lastPath != "" || c.Action != "added" })
}

// isSameFile sees through links.
func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func isRetirement(c model.Change) bool { return c.Action == "retired" }

func hasNodes(s *store.Store) bool {
	table := s.Leases()
	if table == nil {
		return false
	}
	nodes, _ := table.Nodes() // A failure shows in the request too.
	return len(nodes) > 0
}

func howToApply(s *store.Store) string {
	if s.Leases() != nil {
		return "`feedlatch reload` on a running node applies it, and so does `feedlatch once` while none runs"
	}
	return "`feedlatch run` or `feedlatch once` applies it"
}
