package api

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// A schema is the part of JSON Schema that the OpenAPI document uses.
type schema struct {
	Ref         string             `json:"$ref,omitempty"`
	Type        any                `json:"type,omitempty"` // a name, or a list of names
	Format      string             `json:"format,omitempty"`
	Description string             `json:"description,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Values      *schema            `json:"additionalProperties,omitempty"`
}

// schemas are the named ones, made from Go's structs.
type schemas map[string]*schema

func ofType(name string) *schema { return &schema{Type: name} }

func either(s *schema, otherType string) *schema {
	return &schema{AnyOf: []*schema{s, ofType(otherType)}}
}

var duration = &schema{Type: "string", Description: "A duration, such as 90s, 12h or 30d."}

// ownJSON holds the schemas of the types that write or read themselves.
var ownJSON = map[reflect.Type]*schema{
	reflect.TypeFor[wire.Time]():       {Type: []string{"string", "null"}, Format: "date-time"},
	reflect.TypeFor[wire.NullString](): {Type: []string{"string", "null"}},
	reflect.TypeFor[wire.NullInt]():    {Type: []string{"integer", "null"}},
	reflect.TypeFor[wire.Duration]():   duration,
	reflect.TypeFor[wire.Size]():       {Type: "string", Description: "A size, such as 500MB or 2GiB."},
	reflect.TypeFor[wire.Moment]():     {Type: "string", Description: "An RFC 3339 time, a date, or how long before, such as 2d."},
	reflect.TypeFor[wire.Waits]():      {Type: "array", Items: duration},
	reflect.TypeFor[wire.Ref]():        {Type: []string{"string", "integer"}, Description: "A feed's name or id."},
	reflect.TypeFor[wire.Hours]():      either(&schema{Type: "array", Items: ofType("string")}, "string"),
	reflect.TypeFor[json.RawMessage](): {Description: "A payload, as a receiver gets it."},
}

// of returns the schema of t, and adds those of the structs in it to s.
func (s schemas) of(t reflect.Type) *schema { return s.ofField(t, "", nil) }

// ofField is of for the type of a field, which is named as in [enums] unless it brings its own enum.
func (s schemas) ofField(t reflect.Type, field string, enum []string) *schema {
	if own := ownJSON[t]; own != nil {
		return own
	}
	switch t.Kind() {
	case reflect.Bool:
		return ofType("boolean")
	case reflect.String:
		if enums[t.Name()] != nil {
			return s.named(t.Name(), &schema{Type: "string", Enum: enums[t.Name()]})
		}
		if enum == nil {
			enum = enums[field]
		}
		return &schema{Type: "string", Enum: enum}
	case reflect.Int, reflect.Int64:
		return ofType("integer")
	case reflect.Slice:
		return &schema{Type: "array", Items: s.ofField(t.Elem(), field, enum)}
	case reflect.Map:
		return &schema{Type: "object", Values: s.of(t.Elem())}
	case reflect.Pointer:
		return either(s.ofField(t.Elem(), field, enum), "null")
	}
	name, _, generic := strings.Cut(t.Name(), "[")
	switch {
	case t == reflect.TypeFor[wire.Item](): // It is a payload.
		event := s.named("itemEvent", s.object(reflect.TypeFor[itemEvent]()))
		deliveries := &schema{Type: "array", Items: s.of(reflect.TypeFor[wire.ItemDelivery]()), Description: "Only in a list that asks for them."}
		s["ItemEvent"].Properties["deliveries"] = deliveries
		return event
	case t == reflect.TypeFor[wire.ErrorReply]():
		return s.named(name, s.object(reflect.TypeFor[errorReply]()))
	case name == "Optional":
		value := t.Field(0).Type
		if value.Kind() != reflect.Pointer {
			value = reflect.PointerTo(value)
		}
		return s.ofField(value, field, enum)
	case name == "Patch":
		return s.named(membersOf(t)[0].Shape, s.object(t))
	case generic, name == "":
		return s.object(t)
	case field == "Rule.all": // A reference, since the type holds itself.
		return either(&schema{Ref: "#/components/schemas/Rule"}, "string")
	case name == "Rule" && !strings.HasPrefix(field, "Webhook."):
		// Only a request may give a string in place of a rule.
		return either(s.named(name, s.object(t)), "string")
	}
	return s.named(name, s.object(t))
}

// errorReply is [wire.ErrorReply] as it is sent, with an error that is never null.
type errorReply struct {
	Error wire.Error `json:"error"`
}

// named adds a schema to s, and returns a reference to it.
func (s schemas) named(name string, definition *schema) *schema {
	name = strings.ToUpper(name[:1]) + name[1:]
	s[name] = definition
	return &schema{Ref: "#/components/schemas/" + name}
}

func (s schemas) object(t reflect.Type) *schema {
	object := &schema{Type: "object", Properties: map[string]*schema{}}
	for _, m := range membersOf(t) {
		shape := reflect.TypeOf(m.Value)
		if m.Nullable && shape.Kind() != reflect.Pointer {
			shape = reflect.PointerTo(shape)
		}
		object.Properties[m.Name] = s.ofField(shape, m.Shape+"."+m.Name, m.Enum)
		if !m.Optional {
			object.Required = append(object.Required, m.Name)
		}
	}
	return object
}

func membersOf(t reflect.Type) []wire.Member { return wire.Members(reflect.New(t).Interface()) }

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
// The tests check every reply that they get against them.
var enums = map[string][]string{
	"Code":   wire.Codes(),
	"Scope":  {string(wire.ScopeFull), string(wire.ScopeRead), string(wire.ScopeItems)},
	"Health": {"ok", "new", "idle", "failing", "silent", "down", "retrying", "delayed", "throttled", "paused", "disabled", "retired"},

	"Feed.push":          {wire.PushOff, wire.PushPending, wire.PushActive, wire.PushFailing},
	"PollResult.outcome": {"changed", "unchanged", "failed", "held"},
	"Verdict.verdict":    {"new", "updated", "unchanged", "duplicate", "baseline", "old"},

	"Webhook.format":      formats,
	"WebhookInput.format": formats,
	"WebhookPatch.format": formats,
	"Webhook.events":      events,
	"WebhookInput.events": givenEvents,
	"WebhookPatch.events": givenEvents,
	"Rule.field":          ruleFields,
	"Mention.field":       ruleFields,
	"Rule.version":        wire.RuleVersions,
	"Mention.version":     wire.RuleVersions,

	"?status":           statuses,
	"Delivery.status":   statuses,
	"Delivery.type":     slices.Concat(events, []string{"ping"}),
	"Attempt.status":    {wire.StatusSuccess, wire.StatusFailed},
	"TestResult.status": {wire.StatusSuccess, wire.StatusFailed, wire.StatusNone},
	"Fate.status":       slices.Concat(statuses, []string{wire.StatusNone}),

	"?order":               {wire.OrderOldest, wire.OrderNewest},
	"ItemDelivery.status":  statuses,
	"EntryMention.type":    {"item.created", "item.updated"},
	"PlannedQueue.outcome": {wire.QueueMoves, wire.QueueStranded, wire.QueueResumes, wire.QueueUnknown},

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
