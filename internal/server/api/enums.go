package api

import (
	"slices"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

var (
	ruleFields = []string{"title", "text", "author", "category", "url"}
	statuses   = []string{wire.StatusPending, wire.StatusSuccess, wire.StatusFailed}
	formats    = admin.Formats()
	events     = admin.Events()
	// A request may also name an event as the batching formats do.
	givenEvents = slices.Concat(events, []string{"new_entries"})
	batchEvents = []string{"new_entries", "updated_entries", "feed_failing", "feed_silent", "feed_gap", "feed_recovered", "webhook_failing", "test"}
)

// enums lists the values of a Go type, of "Type.field", or of a query's "?parameter".
// The tests hold every reply that they get to them.
var enums = map[string][]string{
	"Code":   wire.Codes(),
	"Health": {"ok", "new", "idle", "failing", "silent", "down", "retrying", "delayed", "throttled", "paused", "disabled", "retired"},

	"Feed.push":          {wire.PushOff, wire.PushPending, wire.PushActive, wire.PushFailing},
	"PollResult.outcome": {"changed", "unchanged", "failed", "held"},
	"Verdict.verdict":    {"new", "updated", "duplicate", "baseline", "old"},

	"Webhook.format":      formats,
	"WebhookInput.format": formats,
	"WebhookPatch.format": formats,
	"Webhook.events":      events,
	"WebhookInput.events": givenEvents,
	"WebhookPatch.events": givenEvents,
	"Rule.field":          ruleFields,
	"Mention.field":       ruleFields,

	"?status":           statuses,
	"Delivery.status":   statuses,
	"Delivery.type":     slices.Concat(events, []string{"ping"}),
	"Attempt.status":    {wire.StatusSuccess, wire.StatusFailed},
	"TestResult.status": {wire.StatusSuccess, wire.StatusFailed, wire.StatusNone},
	"Fate.status":       slices.Concat(statuses, []string{wire.StatusNone}),

	"Change.kind":    {"feed", "webhook"},
	"Change.action":  {"added", "changed", "restored", "retired"},
	"Healthy.status": {"ok"},

	"itemEvent.type":           {"item.created", "item.updated"},
	"digestEvent.type":         {"digest"},
	"digestItem.type":          {"item.created", "item.updated"},
	"feedEvent.type":           {"feed.failing", "feed.silent", "feed.gap", "feed.recovered"},
	"webhookEvent.type":        {"webhook.failing"},
	"pingEvent.type":           {"ping"},
	"slashfeedBatch.event":     batchEvents,
	"minifluxBatch.event_type": batchEvents,
}
