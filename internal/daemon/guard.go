package daemon

import (
	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/store/model"
)

// keepPermissions gives each feed and webhook the allow_private that was stored for
// its origin. The command line's is guessed from a name's address, and a later guess
// would lift the guard just when a public name has come to lead somewhere private.
func (d *Daemon) keepPermissions(o *config.Objects) error {
	feeds, webhooks := map[string]bool{}, map[string]bool{}
	err := d.store.EachFeed(func(f model.FeedInfo) {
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
