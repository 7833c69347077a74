package daemon

import (
	"context"
	"fmt"
	"net/http"

	"github.com/dustin/go-humanize/english"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// fileHeader has the digest of the file that a command was given, which need not be the daemon's.
const fileHeader = "Feedlatch-File"

const commandFileWarning = "this command's configuration file differs from the daemon's, so it is not in force, and is not used here"

type commandFileKey struct{}

// notingFile passes a command's fileHeader on to [Daemon.fileWarning].
func notingFile(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), commandFileKey{}, r.Header.Get(fileHeader))))
	})
}

// fileWarning says how the file differs from the feeds and webhooks that are in
// force, or returns "". A large file is slow to parse, so the answer is kept
// until the file is edited or one is applied, here or on another node.
func (d *Daemon) fileWarning(ctx context.Context) string {
	if d.load == nil {
		return d.fileNote
	}
	d.reloading.Lock()
	defer d.reloading.Unlock()
	digest, commandHasOther := d.fileDigest(ctx)
	if commandHasOther {
		return commandFileWarning
	}
	if digest == "" {
		return ""
	}
	applied, _ := d.store.Record(appliedFileKey) // A failure shows in the request too.
	if state := digest + string(applied.Value); state != d.fileNoteFor {
		d.fileNote, d.fileNoteFor = d.compareFile(), state
	}
	return d.fileNote
}

// fileDigest returns the digest of the daemon's file, and whether the command that asks was given another.
func (d *Daemon) fileDigest(ctx context.Context) (digest string, commandHasOther bool) {
	if d.current.Path != "" {
		digest = config.Source{File: d.current.Path}.Digest()
	}
	given, _ := ctx.Value(commandFileKey{}).(string)
	return digest, given != "" && given != digest
}

func (d *Daemon) compareFile() string {
	var changes []model.Change
	c, err := d.load()
	if err == nil {
		changes, err = planFile(d.store, c)
	}
	switch {
	case err != nil:
		return d.current.Path + " differs from what is in force, which is used here, and cannot be applied; `feedlatch reload` says why"
	case len(changes) > 0:
		return describeDifference(c.Path, changes) + ", which is used here; `feedlatch reload` applies it"
	}
	return ""
}

// planFile returns what [Daemon.apply] would, and only reads.
func planFile(s *store.Store, c *config.Config) ([]model.Change, error) {
	if c.Objects == nil {
		return nil, nil
	}
	plan, err := s.PlanFile(c.Objects.Feeds, c.Objects.Webhooks)
	return plan.Changes(), asConfigError(c, err)
}

func describeDifference(path string, changes []model.Change) string {
	counts := map[string]int{}
	for _, c := range changes {
		counts[c.Kind]++
	}
	var parts []string
	for _, kind := range []string{"feed", "webhook"} {
		if counts[kind] > 0 {
			parts = append(parts, english.Plural(counts[kind], kind, ""))
		}
	}
	return fmt.Sprintf("%s differs in %s from what is in force", path, english.WordSeries(parts, "and"))
}
