package daemon

import (
	"cmp"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// readDraft reads a file as if it had taken the place of the one in force, wherever it was written.
func (d *Daemon) readDraft(draft wire.Draft) (admin.Draft, error) {
	d.reloading.Lock()
	current := d.current
	d.reloading.Unlock()
	next, unknown, err := config.ReadDraft(draft, cmp.Or(lastFile(d.store), current.Path, "config.yaml"))
	if err != nil {
		return admin.Draft{}, &wire.Error{Code: wire.CodeInvalidConfig, Message: err.Error()}
	}
	read := admin.Draft{Feeds: next.Objects.Feeds, Webhooks: next.Objects.Webhooks, Unknown: unknown, Warnings: next.Warnings}
	if d.load != nil { // Only a daemon that runs has settings in force.
		isUnknown := func(key string) bool {
			return slices.ContainsFunc(unknown, func(u string) bool { return strings.HasPrefix(u, key) })
		}
		read.Settings = slices.DeleteFunc(current.Changed(next), isUnknown)
	}
	return read, nil
}
