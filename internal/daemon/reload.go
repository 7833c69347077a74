package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	sd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// Reload applies the configuration again. All that can fail comes first, so
// after an error the old one is still in force.
func (d *Daemon) Reload(ctx context.Context) (wire.ReloadResult, error) {
	d.reloading.Lock()
	defer d.reloading.Unlock()
	d.tellSystemd(sd.SdNotifyReloading + "\n" + sd.SdNotifyMonotonicUsec())
	defer d.tellSystemd(sd.SdNotifyReady)

	result, err := d.reload()
	if err != nil {
		d.refusedAt.Store(new(time.Now()))
		for line := range strings.Lines(err.Error()) {
			d.log.Error("reload refused; nothing changed", "problem", strings.TrimSpace(line))
		}
		if _, ok := errors.AsType[*config.Error](err); ok {
			err = &wire.Error{Code: wire.CodeInvalidConfig, Message: err.Error()}
		}
		return wire.ReloadResult{}, err
	}
	d.refusedAt.Store(nil)
	for _, warning := range result.Warnings {
		d.log.Warn(warning)
	}
	d.log.Info("reloaded", "changes", len(result.Changes), "settings", strings.Join(result.Settings, ","))
	if len(result.NeedsRestart) > 0 {
		d.log.Warn("some settings wait for a restart", "settings", strings.Join(result.NeedsRestart, ","))
	}
	if digest, commandHasOther := d.fileDigest(ctx); commandHasOther && digest != "" {
		result.Warnings = append(result.Warnings, commandFileWarning)
	}
	return result, nil
}

// reloadRefusedAt does not wait for a reload that is under way.
func (d *Daemon) reloadRefusedAt() time.Time {
	if at := d.refusedAt.Load(); at != nil {
		return *at
	}
	return time.Time{}
}

func (d *Daemon) reload() (wire.ReloadResult, error) {
	r := wire.ReloadResult{Changes: []wire.Change{}, Settings: []string{}, NeedsRestart: []string{}, Warnings: []string{}}
	next, err := d.load()
	if err != nil {
		return r, err
	}
	// A new feed or webhook must not be used before the networks and the proxy that came with it.
	var changes []model.Change
	d.store.HoldWatchers(func() { changes, err = d.applyAndConfigure(next) })
	if err != nil {
		return r, err
	}
	for _, c := range changes {
		r.Changes = append(r.Changes, wire.Change(c))
	}
	needsRestart := func(key string) bool {
		return key == "data_dir" || key == "database" || key == "listen" || strings.HasPrefix(key, "log.") ||
			strings.HasPrefix(key, "tls.") && (d.first.Certificate == nil || next.Certificate == nil)
	}
	r.Settings = append(r.Settings, slices.DeleteFunc(d.current.Changed(next), needsRestart)...)
	d.logChanges(changes, r.Settings)
	for _, key := range d.first.Changed(next) {
		if needsRestart(key) {
			r.NeedsRestart = append(r.NeedsRestart, key)
		}
	}
	r.Warnings = slices.Concat(r.Warnings, next.Warnings, d.strandedQueues(changes))
	d.current = next
	return r, nil
}

// applyAndConfigure changes no setting unless the store has taken the file. The
// settings cannot be refused then: package config has made the same checks.
func (d *Daemon) applyAndConfigure(c *config.Config) ([]model.Change, error) {
	changes, err := d.apply(c)
	if err != nil {
		return nil, err
	}
	d.Admin.Configure(adminSettings(c))
	d.perFeedMetrics.Store(c.PerFeedMetrics)
	if c.Certificate != nil {
		d.certificate.Store(c.Certificate)
	}
	return changes, errors.Join(d.poller.Configure(d.pollerOptions(c)), d.notifier.Configure(d.notifierOptions(c)))
}

func (d *Daemon) reloadOn(ctx context.Context, hangups <-chan os.Signal) {
	for {
		select {
		case <-hangups:
			_, _ = d.Reload(ctx) // It logs its own result.
		case <-ctx.Done():
			return
		}
	}
}

// logChanges audits what applying a file has changed, and warns of what that retires.
func (d *Daemon) logChanges(changes []model.Change, settings []string) {
	d.Admin.AuditFile(changes, settings)
	for _, c := range changes {
		if isRetirement(c) {
			d.log.Warn(c.Kind+" retired: it has left the file, and its state is kept for 7 days", c.Kind, c.Name)
		}
	}
}

// strandedQueues warns of each webhook that has just been retired with deliveries that are pending or have failed.
func (d *Daemon) strandedQueues(changes []model.Change) (warnings []string) {
	retired := map[string]bool{}
	for _, c := range changes {
		if c.Kind == "webhook" && isRetirement(c) {
			retired[c.Name] = true
		}
	}
	if len(retired) == 0 {
		return nil
	}
	webhooks, err := d.store.Webhooks(model.AdminID)
	if err != nil {
		return []string{"the queues of the retired webhooks could not be read: " + err.Error()}
	}
	for _, w := range webhooks {
		unsent := w.Health.Unsent()
		if retired[w.Name] && !w.RetiredAt.IsZero() && unsent > 0 {
			warnings = append(warnings, fmt.Sprintf("webhook %q (id %d) is retired, and its queue of %d is not sent. If it was meant to move, "+
				"put the file back and apply it at once, as the webhook goes on collecting; then change its URL, channel, headers or template in a step of its own", w.Name, w.ID, unsent))
		}
	}
	return warnings
}
