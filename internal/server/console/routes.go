package console

import (
	"path"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// A route is what answers a pattern. Unless it says otherwise, it needs the scope full.
type route struct {
	handler
	scope  wire.Scope
	action string // for the audit, as the API names it; empty if it changes nothing
}

// reads is for a route that is open to a sign-in that only reads.
func reads(h handler) route { return route{h, wire.ScopeRead, ""} }

// prepares is for a form, a question or a preview, which only leads to a change.
func prepares(h handler) route { return route{h, wire.ScopeFull, ""} }

// does is for a post that changes or sends something. It has succeeded once it calls [request.finish].
func does(action string, h handler) route { return route{stayOnError(h), wire.ScopeFull, action} }

// publicRoutes are all that answers without a session.
var publicRoutes = map[string]handler{
	"GET /sign-in":     (*request).signInPage,
	"POST /sign-in":    (*request).signIn,
	"GET /console.css": asset("console.css"),
	"GET /console.js":  asset("console.js"),
}

var routes = map[string]route{
	"/":              reads((*request).notFound),
	"POST /sign-out": reads((*request).signOut),
	"GET /{$}":       reads((*request).overview),
	"GET /why":       reads((*request).why),
	"GET /entries":   reads((*request).items),

	"GET /webhooks":                   reads((*request).webhooks),
	"GET /webhooks/new":               prepares((*request).newWebhook),
	"POST /webhooks/new":              does("addWebhook", (*request).addWebhook),
	"POST /webhooks/preview":          prepares((*request).previewMessage),
	"GET /webhooks/{webhook}":         reads(with(findWebhook, (*request).webhook)),
	"POST /webhooks/{webhook}":        does("testWebhook", with(findWebhook, (*request).testWebhook)),
	"GET /webhooks/{webhook}/edit":    prepares(with(findWebhook, (*request).editWebhook)),
	"POST /webhooks/{webhook}/edit":   does("updateWebhook", with(findWebhook, (*request).updateWebhook)),
	"POST /webhooks/{webhook}/pause":  does("updateWebhook", (*request).pauseWebhook),
	"GET /webhooks/{webhook}/rotate":  prepares(with(findWebhook, (*request).rotateSecret)),
	"POST /webhooks/{webhook}/rotate": does("rotateSecret", with(findWebhook, (*request).rotateSecret)),
	"GET /webhooks/{webhook}/cancel":  prepares(with(findWebhook, (*request).cancelPending)),
	"POST /webhooks/{webhook}/cancel": does("cancelPending", with(findWebhook, (*request).cancelPending)),
	"GET /webhooks/{webhook}/replay":  prepares(with(findWebhook, (*request).askToReplay)),
	"POST /webhooks/{webhook}/replay": does("replayWebhook", with(findWebhook, (*request).confirmReplay)),
	"GET /webhooks/{webhook}/remove":  prepares(with(findWebhook, (*request).removeWebhook)),
	"POST /webhooks/{webhook}/remove": does("removeWebhook", with(findWebhook, (*request).removeWebhook)),

	"GET /deliveries":                     reads((*request).deliveries),
	"GET /deliveries/retry":               prepares(with(findFailures, (*request).retryFailed)),
	"POST /deliveries/retry":              does("retryFailed", with(findFailures, (*request).retryFailed)),
	"GET /deliveries/dismiss":             prepares(with(findFailures, (*request).dismissFailed)),
	"POST /deliveries/dismiss":            does("dismissFailed", with(findFailures, (*request).dismissFailed)),
	"GET /deliveries/{delivery}":          reads(orItsDigest((*request).delivery)),
	"POST /deliveries/{delivery}/retry":   does("retryDelivery", orItsDigest((*request).retryDelivery)),
	"POST /deliveries/{delivery}/dismiss": does("dismissDelivery", orItsDigest((*request).dismissDelivery)),
	"GET /deliveries/{delivery}/cancel":   prepares(orItsDigest((*request).askToCancel)),
	"POST /deliveries/{delivery}/cancel":  does("cancelDelivery", (*request).cancelDelivery),

	"GET /feeds":                 reads((*request).feeds),
	"GET /feeds/new":             prepares((*request).newFeed),
	"POST /feeds/new":            does("addFeed", (*request).addFeed),
	"GET /feeds/import":          prepares((*request).importPage),
	"POST /feeds/import":         does("importFeeds", (*request).importFeeds),
	"GET /feeds/export":          reads((*request).exportFeeds),
	"POST /feeds/dismiss":        does("dismissGaps", (*request).dismissGaps),
	"GET /feeds/{feed}":          reads((*request).feed),
	"GET /feeds/{feed}/edit":     prepares(with(findFeed, (*request).editFeed)),
	"POST /feeds/{feed}/edit":    does("updateFeed", with(findFeed, (*request).updateFeed)),
	"POST /feeds/{feed}/poll":    does("pollFeed", (*request).pollFeed),
	"POST /feeds/{feed}/pause":   does("updateFeed", (*request).pauseFeed),
	"POST /feeds/{feed}/dismiss": does("dismissGap", (*request).dismissGap),
	"GET /feeds/{feed}/remove":   prepares(with(findFeed, (*request).removeFeed)),
	"POST /feeds/{feed}/remove":  does("removeFeed", with(findFeed, (*request).removeFeed)),

	"GET /keys":               reads(with(findKeys, (*request).keys)),
	"POST /keys":              does("addKey", with(findKeys, (*request).addKey)),
	"POST /keys/link":         does("addSignInLink", with(findKeys, (*request).addSignInLink)),
	"GET /keys/{key}/revoke":  prepares(with(findKeys, (*request).revokeKey)),
	"POST /keys/{key}/revoke": does("revokeKey", with(findKeys, (*request).revokeKey)),

	"GET /users":                 reads((*request).users),
	"POST /users":                does("addUser", (*request).addUser),
	"GET /users/{user}/quota":    prepares(with(findLimitedUser, (*request).editQuota)),
	"POST /users/{user}/quota":   does("updateUser", with(findLimitedUser, (*request).updateQuota)),
	"POST /users/{user}/disable": does("updateUser", (*request).disableUser),
	"GET /users/{user}/remove":   prepares((*request).removeUser),
	"POST /users/{user}/remove":  does("removeUser", (*request).removeUser),

	// Admin acts as the owner here.
	"GET /users/{owner}/keys":               reads(with(findKeys, (*request).keys)),
	"POST /users/{owner}/keys":              does("addKey", with(findKeys, (*request).addKey)),
	"POST /users/{owner}/keys/link":         does("addSignInLink", with(findKeys, (*request).addSignInLink)),
	"GET /users/{owner}/keys/{key}/revoke":  prepares(with(findKeys, (*request).revokeKey)),
	"POST /users/{owner}/keys/{key}/revoke": does("revokeKey", with(findKeys, (*request).revokeKey)),
}

// admit refuses a sign-in whose scope is too narrow, before its form is read.
func (rt route) admit(r *request) error { return r.caller.RequireScope(rt.scope) }

// beginAudit is the last step before the handler.
func (rt route) beginAudit(r *request) error {
	if rt.action == "" {
		return nil
	}
	c, err := r.admin.ActAs(r.caller, r.PathValue("owner"))
	if err != nil {
		return err
	}
	r.audit = r.admin.BeginAudit(c, "console", rt.action, r.named)
	switch {
	case path.Base(r.Pattern) == "pause":
		r.audit.Given(wire.FeedPatch{Paused: wire.Set(r.form.on("paused"))})
	case rt.action == "testWebhook":
		r.audit.Given(wire.Test{DryRun: r.form.on("dryRun")})
	}
	return nil
}

// named returns the name or id that the address gives for a kind of object, or "".
// Only the questions about failed deliveries take theirs from the query.
func (r *request) named(kind string) string {
	if kind == "webhook" && path.Dir(r.URL.Path) == "/deliveries" {
		return r.URL.Query().Get(kind)
	}
	return r.PathValue(kind)
}
