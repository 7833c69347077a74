package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// An Audit is the log line of one change. The API and the console begin one for each
// route that may change something, so no operation has to.
//
// It holds names, ids and counts, and of a request's values only true and false, so it
// has no secret. Its methods do nothing on a nil one, or once it has ended.
type Audit struct {
	log     *slog.Logger
	who     []slog.Attr
	object  []slog.Attr
	details []slog.Attr
	ended   bool
}

// BeginAudit starts the line of an action, which is named as the API's operation is.
// named returns the request's name or id for a kind of object, such as "feed", or "".
// The object is looked up now, since the action may rename or remove it.
func (a *Admin) BeginAudit(c Caller, via, action string, named func(kind string) string) *Audit {
	u := NewAudit(a.options.AuditLog, c, via, action)
	if named != nil {
		u.object = a.auditedObject(c, named)
	}
	return u
}

// NewAudit is [Admin.BeginAudit] for an action that is about no one object, and needs no open store.
func NewAudit(log *slog.Logger, c Caller, via, action string) *Audit {
	if c.Portal {
		c.Holder, via = c.Name, "portal"
	}
	who := []slog.Attr{slog.String("by", c.Holder)}
	if c.KeyID != 0 {
		who = append(who, slog.String("key", c.KeyPrefix), slog.Int64("key_id", c.KeyID))
	}
	return &Audit{log: log, who: append(who, slog.String("as", c.Name), slog.String("via", via), slog.String("action", action))}
}

// auditedObject never repeats what the request says, which for a key may be the key itself.
// It passes over errors: the action will meet them too.
func (a *Admin) auditedObject(c Caller, named func(kind string) string) []slog.Attr {
	switch {
	case named("delivery") != "":
		id, _ := model.ParseDeliveryID(named("delivery"))
		return []slog.Attr{slog.String("object", "delivery"), slog.String("id", id.String())}
	case named("key") != "":
		r, _ := a.PlanRevocation(c, named("key"))
		return keyObject(r.Key)
	case named("webhook") != "":
		w, _ := a.findWebhook(c, named("webhook"))
		return object("webhook", w.ID, w.Name)
	case named("feed") != "":
		f, _ := a.findFeed(c, named("feed"))
		return object("feed", f.ID, f.Name)
	case named("user") != "":
		u, _ := a.findUser(named("user"))
		return object("user", u.ID, u.Name)
	}
	return nil
}

func object(kind string, id int64, name string) []slog.Attr {
	return []slog.Attr{slog.String("object", kind), slog.String("id", fmt.Sprint(id)), slog.String("name", name)}
}

func keyObject(k wire.Key) []slog.Attr {
	attrs := append(object("key", k.ID, k.Name), slog.String("prefix", k.Prefix), slog.String("scope", string(k.Scope)))
	if !k.ExpiresAt.IsZero() {
		attrs = append(attrs, slog.String("expires", k.ExpiresAt.Format(time.RFC3339)))
	}
	return attrs
}

// Given notes what an action was given: the fields of an edit, or that it is a dry run.
func (u *Audit) Given(input any) {
	if u == nil {
		return
	}
	switch in := input.(type) {
	case wire.Test:
		u.ended = u.ended || in.DryRun
	case wire.ReplayInput:
		u.ended = u.ended || in.DryRun
	case wire.FeedPatch, wire.WebhookPatch, wire.UserPatch:
		u.details = append(u.details, slog.String("fields", fieldsOf(in)))
	}
}

// fieldsOf lists the fields that a patch gives, with their values only if they are booleans.
func fieldsOf(patch any) string {
	var given map[string]any
	data, _ := json.Marshal(patch) // It was read from JSON, or from a form.
	_ = json.Unmarshal(data, &given)
	return strings.Join(each(slices.Sorted(maps.Keys(given)), func(name string) string {
		if on, isBool := given[name].(bool); isBool {
			return fmt.Sprint(name, ":", on)
		}
		return name
	}), ",")
}

// Drop ends u without a line, for a request that turns out to be a trial.
func (u *Audit) Drop() {
	if u != nil {
		u.ended = true
	}
}

// Done logs the line of an action that has succeeded. Its result names what it has made.
func (u *Audit) Done(result any) {
	if u == nil {
		return
	}
	switch r := result.(type) {
	case wire.AddedFeed:
		u.object = object("feed", r.ID, r.Name)
	case wire.AddedWebhook:
		u.object = object("webhook", r.ID, r.Name)
	case wire.User:
		u.object = object("user", r.ID, r.Name)
	case wire.AddedKey:
		u.object = keyObject(r.Key)
	case wire.ImportResult:
		u.details = append(u.details, slog.Int("count", r.Added))
	case wire.Replay:
		u.details = append(u.details, slog.Int("count", r.Count))
	case wire.Count:
		u.details = append(u.details, slog.Int("count", r.Count))
	}
	u.write()
}

// Failed logs nothing for a refusal. An action that broke off may have taken
// effect, so it gets its line, or hanging up would hide a change.
func (u *Audit) Failed(err error) {
	known, isKnown := errors.AsType[*wire.Error](err)
	isRefusal := isKnown && known.HTTPStatus() < http.StatusInternalServerError || errors.Is(err, model.ErrNotFound)
	if u != nil && !isRefusal {
		u.details = append(u.details, slog.String("outcome", "unknown"))
		u.write()
	}
}

func (u *Audit) write() {
	if !u.ended {
		u.ended = true
		u.log.LogAttrs(context.Background(), slog.LevelInfo, "audit", slices.Concat(u.who, u.object, u.details)...)
	}
}

// fileActions name what applying the file does to a feed or webhook.
var fileActions = map[string]string{"added": "add", "changed": "update", "restored": "restore", "retired": "retire"}

// AuditFile logs what the configuration file has changed: feeds and webhooks, and the keys of settings.
func (a *Admin) AuditFile(changes []model.Change, settings []string) {
	for _, c := range changes {
		u := a.BeginAudit(Local(), "file", fileActions[c.Action]+strings.ToUpper(c.Kind[:1])+c.Kind[1:], nil)
		u.object = []slog.Attr{slog.String("object", c.Kind), slog.String("name", c.Name)}
		u.write()
	}
	if len(settings) > 0 {
		u := a.BeginAudit(Local(), "file", "updateSettings", nil)
		u.details = []slog.Attr{slog.String("fields", strings.Join(settings, ","))}
		u.write()
	}
}
