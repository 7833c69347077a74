package admin

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// statusListSize is how many of each kind of trouble a status names.
const statusListSize = 10

// Status returns c's state at a glance, from counters and indexes.
func (a *Admin) Status(c Caller) (wire.Status, error) {
	now := time.Now()
	feeds, feedsErr := a.store.CountFeeds(c.UserID)
	webhooks, webhooksErr := a.store.CountWebhooks(c.UserID)
	hours, hoursErr := a.store.Activity(c.UserID, now)
	nodes, nodesErr := a.nodes()
	usage, usageErr := a.usageOf(c, feeds, webhooks)
	if err := cmp.Or(feedsErr, webhooksErr, hoursErr, nodesErr, usageErr); err != nil {
		return wire.Status{}, err
	}
	s := wire.Status{
		Version: a.options.Version, Running: a.options.Running || len(nodes) > 0, Healthy: true, User: c.Name,
		Feeds:      wire.Counts{Total: feeds.Total, Failing: feeds.Failing, Paused: feeds.Paused},
		Gaps:       feeds.Gaps,
		Deliveries: deliveryCounts(webhooks),
		Usage:      usage,
		Activity: each(hours, func(h model.Hour) wire.Hour {
			return wire.Hour{Start: wire.At(h.Start), Succeeded: h.Succeeded, Retried: h.Retried, Failed: h.Failed}
		}),
	}
	if a.options.Running {
		s.StartedAt = wire.At(a.started)
	}
	if err := a.Health(c); err != nil {
		s.Healthy, s.Problem = false, wire.NullString(err.Error())
	}
	if err := cmp.Or(a.addWebhooks(&s, c.UserID, webhooks), a.addFailures(&s, c), a.addHeldFeeds(&s, c)); err != nil {
		return wire.Status{}, err
	}
	if !c.IsAdmin() {
		s.Quota = new(a.quota(c))
		return s, nil
	}
	server, err := a.server()
	server.Nodes = nodes
	s.Server = &server
	return s, err
}

// addFailures searches only for what the counters say is there.
func (a *Admin) addFailures(s *wire.Status, c Caller) (err error) {
	var feeds, gaps wire.List[wire.Feed]
	var deliveries wire.List[wire.Delivery]
	page := wire.Page{Limit: statusListSize}
	if s.Feeds.Failing > 0 {
		feeds, err = a.Feeds(c, wire.FeedQuery{Failing: true, Page: page})
	}
	if s.Gaps > 0 && err == nil {
		gaps, err = a.Feeds(c, wire.FeedQuery{Gap: true, Page: page})
	}
	if s.Deliveries.Undismissed() > 0 && err == nil {
		deliveries, err = a.Deliveries(c, wire.DeliveryQuery{Status: wire.StatusFailed, Undismissed: true, Page: page})
	}
	s.FailingFeeds, s.GapFeeds, s.FailedDeliveries = orEmpty(feeds.Data), orEmpty(gaps.Data), orEmpty(deliveries.Data)
	return err
}

// addHeldFeeds reads feeds only while some site has asked for a pause. No index
// lists the held ones, so the search is bounded.
func (a *Admin) addHeldFeeds(s *wire.Status, c Caller) error {
	s.HeldFeeds = []wire.Feed{}
	if !a.poller.HoldsAny() {
		return nil
	}
	feeds, next, err := a.store.Feeds(model.FeedQuery{UserID: c.UserID, Limit: searchedFeeds})
	s.Totals.HeldFeeds.AtLeast = next != ""
	for _, f := range feeds {
		if health, _ := feedHealth(f, a.poller.HeldUntil(f)); health != wire.HealthThrottled {
			continue
		}
		s.Totals.HeldFeeds.Count++
		if len(s.HeldFeeds) < statusListSize {
			s.HeldFeeds = append(s.HeldFeeds, a.viewFeed(f))
		}
	}
	return err
}

func (a *Admin) server() (wire.Server, error) {
	stats, err := a.store.Stats()
	return wire.Server{
		ConfigFile: wire.NullString(a.settings.Load().ConfigFile), Users: stats.Users, Feeds: stats.Feeds,
		Pending: stats.Pending, OldestPendingAt: wire.At(stats.OldestPending), DatabaseBytes: stats.Size,
		ReloadRefusedAt: wire.At(a.reloadRefusedAt()),
	}, err
}

// reloadRefusedAt is all that a status tells of a refusal. Its cause quotes the file, which a read key may not see.
func (a *Admin) reloadRefusedAt() time.Time {
	if a.options.ReloadRefusedAt == nil {
		return time.Time{}
	}
	return a.options.ReloadRefusedAt()
}

// Health returns an error while the daemon cannot do its work. Its cause may
// name files, so only admin gets it.
func (a *Admin) Health(c Caller) error {
	if a.options.Health == nil {
		return nil
	}
	switch err := a.options.Health(); {
	case err == nil:
		return nil
	case c.IsAdmin():
		return fail(wire.CodeUnavailable, "%v", err)
	}
	return fail(wire.CodeUnavailable, "feedlatch is unhealthy; the operator will find the cause with `feedlatch status`")
}

// Reload applies the configuration again, whole or not at all. Only admin may.
func (a *Admin) Reload(ctx context.Context, c Caller) (wire.ReloadResult, error) {
	if err := c.RequireAdmin(); err != nil {
		return wire.ReloadResult{}, err
	}
	if a.options.Reload == nil {
		return wire.ReloadResult{}, a.nothingToReload()
	}
	before := a.warningsOutsideFile()
	r, err := a.options.Reload(ctx)
	r.Warnings = append(r.Warnings, gained(before, a.warningsOutsideFile())...)
	if _, known := errors.AsType[*wire.Error](err); err != nil && !known {
		err = fail(wire.CodeInvalidConfig, "%v", err)
	}
	return wire.ReloadResult{
		Changes: orEmpty(r.Changes), Settings: orEmpty(r.Settings), NeedsRestart: orEmpty(r.NeedsRestart), Warnings: orEmpty(r.Warnings),
	}, err
}

// warningsOutsideFile returns the warnings of those of admin's webhooks that the
// file does not own, and so cannot check, though they may name its feeds and tags.
func (a *Admin) warningsOutsideFile() (warnings []string) {
	webhooks, _ := a.store.Webhooks(model.AdminID) // A reload does not fail for want of a warning.
	feeds := feedSet{knownFeeds: a.knownFeeds(model.AdminID)}
	for _, w := range slices.DeleteFunc(webhooks, func(w model.WebhookInfo) bool { return w.FromFile }) {
		for _, warning := range feeds.unmatched(w.Webhook) {
			warnings = append(warnings, "webhook "+w.Name+": "+warning)
		}
	}
	return warnings
}

func (a *Admin) nothingToReload() error {
	if a.HasNodes() {
		return fail(wire.CodeNotRunning, "no daemon is running here, and a node reloads only its own file; run this on a node, or give --server")
	}
	return fail(wire.CodeNotRunning, "no daemon is running, so there is nothing to reload; `feedlatch run` reads the configuration when it starts")
}

// Backup writes a consistent copy of the database. That holds every secret, so
// only a local admin may have it.
func (a *Admin) Backup(c Caller, w io.Writer) error {
	if !c.Local || !c.IsAdmin() {
		return fail(wire.CodeForbidden, "a backup holds every secret, so only admin can take one, with `feedlatch backup` on the daemon's own machine")
	}
	return a.store.Backup(w)
}

// HasNodes reports whether any daemon is known to run on a shared database.
func (a *Admin) HasNodes() bool {
	nodes, _ := a.nodes()
	return len(nodes) > 0
}

// nodes lists those that share the database. A file has none.
func (a *Admin) nodes() ([]wire.Node, error) {
	table := a.store.Leases()
	if table == nil {
		return []wire.Node{}, nil
	}
	nodes, err := table.Nodes()
	return each(nodes, func(n lease.Node) wire.Node {
		return wire.Node{
			Name: n.Name, Version: n.Version, Self: n.IsSelf, StartedAt: wire.At(n.StartedAt), RenewedAt: wire.At(n.RenewedAt),
			Sites: n.Slots[lease.Sites], Lanes: n.Slots[lease.Lanes], FanOut: n.Slots[lease.FanOut] > 0, Pruning: n.Slots[lease.Pruning] > 0,
		}
	}), err
}
