package api

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/lib/reached"
	"github.com/feedlatch/feedlatch/internal/wire"
)

const (
	ok      = http.StatusOK
	created = http.StatusCreated

	// uploadTimeout replaces the server's read timeout for an OPML file.
	uploadTimeout = 10 * time.Minute
)

var (
	after      = parameter{"after", "string", "The `next` of the page before."}
	limit      = parameter{"limit", "integer", "From 1 to 1000; 100 if absent."}
	limitOrAll = parameter{"limit", "integer", "From 1 to 1000. With neither this nor `after`, the one page holds everything."}
	since      = parameter{"since", "string", "An RFC 3339 time, a date, or how long ago, such as 2d."}
	until      = parameter{"until", "string", "In the same forms as since. A date includes its whole day."}
	force      = parameter{"force", "boolean", "Discard pending deliveries."}

	allWebhooks = parameter{"allWebhooks", "boolean", "Also the webhooks that neither follow the feed nor have had the entry."}

	ifMatch = parameter{"If-Match", inHeader, "The ETag that this change is based on. If the settings have changed since, the reply is a 412."}
)

func (s *server) routes() []route {
	return slices.Concat(feedRoutes(s.admin), webhookRoutes(s.admin), deliveryRoutes(s.admin), historyRoutes(s.admin), userRoutes(s.admin), s.daemonRoutes())
}

func feedRoutes(a *admin.Admin) []route {
	return []route{
		on("POST /v1/feeds", "addFeed", "Follow a feed, or the one that a site's page links to",
			takes(created, func(c *call, in wire.AddFeed) (wire.AddedFeed, error) { return a.AddFeed(c.Context(), c.caller, in) })),
		on("GET /v1/feeds", "listFeeds", "List feeds by name",
			gives(func(c *call) (wire.List[wire.Feed], error) {
				return a.Feeds(c.caller, wire.FeedQuery{
					Search: c.query("search"), Tag: c.query("tag"), Failing: c.flag("failing"), Gap: c.flag("gap"), Page: c.page(),
				})
			}),
			parameter{"search", "string", "Text in the name, title or URL."},
			parameter{"tag", "string", "Only feeds with this tag."},
			parameter{"failing", "boolean", "Only feeds whose last poll failed."},
			parameter{"gap", "boolean", "Only feeds with a gap that is not dismissed."}, after, limit),
		on("GET /v1/feeds/{feed}", "getFeed", "Show a feed",
			gives(func(c *call) (wire.Feed, error) { return a.Feed(c.caller, c.feed()) })),
		on("PATCH /v1/feeds/{feed}", "updateFeed", "Change, pause or resume a feed",
			takes(ok, func(c *call, in wire.FeedPatch) (wire.Feed, error) {
				in.IfMatch = c.ifMatch()
				return a.UpdateFeed(c.Context(), c.caller, c.feed(), in)
			}), ifMatch),
		on("DELETE /v1/feeds/{feed}", "removeFeed", "Remove a feed",
			removes(func(c *call) error {
				return a.RemoveFeed(c.caller, c.feed(), c.ifMatch())
			}), ifMatch),
		on("POST /v1/feeds/{feed}/poll", "pollFeed", "Poll a feed now, and wait for the result",
			gives(func(c *call) (wire.PollResult, error) { return a.PollFeed(c.Context(), c.caller, c.feed()) })),
		on("GET /v1/feeds/{feed}/explain", "explainFeed", "Say why a feed's recent entries were or were not announced",
			gives(func(c *call) (wire.Explanation, error) {
				return a.Explain(c.Context(), c.caller, c.feed(), c.explainQuery())
			}),
			parameter{"search", "string", "Text in the title, link or guid of any version of the entry."}, allWebhooks, after, limit),
		on("GET /v1/feeds/{feed}/webhooks", "listFeedWebhooks", "List the webhooks that removing a feed, or changing its tags, would affect",
			gives(func(c *call) (wire.List[wire.FeedWebhook], error) {
				if c.URL.Query().Has("tags") {
					return a.FeedWebhooksIfTagged(c.caller, c.feed(), strings.Split(c.query("tags"), ","))
				}
				return a.FeedWebhooks(c.caller, c.feed())
			}),
			parameter{"tags", "string", "Ask about giving it these tags, with commas between them, and not about removing it. A comma alone stands for none."}),
		on("POST /v1/feeds/{feed}/dismiss", "dismissGap", "Mark a feed's gap as needing no attention",
			gives(func(c *call) (wire.Feed, error) { return a.DismissGap(c.caller, c.feed()) })),
		on("POST /v1/dismiss-gaps", "dismissGaps", "Mark the gaps of all feeds as needing no attention",
			gives(func(c *call) (wire.Count, error) { return a.DismissGaps(c.caller) })),
		on("GET /v1/explain", "explainEntry", "Find a post in any feed, and say why it was or was not announced",
			gives(func(c *call) (wire.Explanations, error) {
				return a.ExplainAll(c.Context(), c.caller, c.explainQuery())
			}),
			parameter{"search", "string", "The post's link, or text in its title, link or guid."}, allWebhooks, after, limit),
		on("POST /v1/poll", "pollAll", "Poll every active feed now, and wait for the results",
			gives(func(c *call) (wire.List[wire.PollResult], error) { return a.PollAll(c.Context(), c.caller) })),
		on("POST "+previewPath, "previewFeed", "Show what would be read from a URL, storing nothing",
			takes(ok, func(c *call, in wire.FeedInput) (wire.Preview, error) { return a.Preview(c.Context(), c.caller, in) })),
		on("POST /v1/opml", "importFeeds", "Add the feeds of an OPML file", importer(a),
			parameter{"tag", "array", "A tag for every feed added; may be repeated."},
			parameter{"announceSince", "string", "For every feed added: an RFC 3339 time, a date, or how long ago, such as 2d."},
			parameter{"allowPrivate", "boolean", "Let every feed added be on a private address. Admin only."}),
		on("GET /v1/opml", "exportFeeds", "Export the feeds as OPML",
			streams(opmlType, func(c *call) error { return a.Export(c.caller, c, c.flag("wholeUrls")) }),
			parameter{"wholeUrls", "boolean", "Keep the passwords and tokens in URLs. Only at the local socket."}),
	}
}

func importer(a *admin.Admin) handler {
	h := gives(func(c *call) (wire.ImportResult, error) {
		data, err := c.body(opmlType)
		if err != nil {
			return wire.ImportResult{}, err
		}
		return a.Import(c.Context(), c.caller, data, admin.ImportOptions{
			Tags: c.URL.Query()["tag"], AllowPrivate: c.flag("allowPrivate"), AnnounceSince: c.query("announceSince"),
		})
	})
	h.in = body{media: opmlType}
	return h
}

func webhookRoutes(a *admin.Admin) []route {
	return []route{
		on("POST /v1/webhooks", "addWebhook", "Add a webhook; only this reply shows its secret",
			takes(created, func(c *call, in wire.WebhookInput) (wire.AddedWebhook, error) {
				return a.AddWebhook(c.Context(), c.caller, in)
			})),
		on("GET /v1/webhooks", "listWebhooks", "List webhooks by name, with their health",
			gives(func(c *call) (wire.List[wire.Webhook], error) { return a.Webhooks(c.caller, c.page()) }), after, limitOrAll),
		on("GET /v1/webhooks/{webhook}", "getWebhook", "Show a webhook",
			gives(func(c *call) (wire.Webhook, error) { return a.Webhook(c.caller, c.webhook()) })),
		on("PATCH /v1/webhooks/{webhook}", "updateWebhook", "Change, pause or resume a webhook",
			takes(ok, func(c *call, in wire.WebhookPatch) (wire.Webhook, error) {
				in.IfMatch = c.ifMatch()
				return a.UpdateWebhook(c.Context(), c.caller, c.webhook(), in)
			}), ifMatch),
		on("DELETE /v1/webhooks/{webhook}", "removeWebhook", "Remove a webhook with its deliveries",
			removes(func(c *call) error {
				return a.RemoveWebhook(c.caller, c.webhook(), c.ifMatch(), c.flag("force"))
			}), force, ifMatch),
		on("POST /v1/webhooks/{webhook}/ping", "testWebhook", "Send a ping or a feed's latest entry, or show what would be sent",
			takes(ok, func(c *call, in wire.Test) (wire.TestResult, error) {
				return a.TestWebhook(c.Context(), c.caller, c.webhook(), in)
			})),
		on("POST /v1/webhooks/{webhook}/rotate-secret", "rotateSecret", "Make a new secret; only this reply shows it",
			takes(ok, func(c *call, in wire.RotateSecret) (wire.AddedWebhook, error) {
				return a.RotateSecret(c.caller, c.webhook(), in)
			})),
		on("POST /v1/webhooks/{webhook}/retry-failed", "retryFailed", "Send a webhook's failed deliveries again",
			takes(ok, func(c *call, in wire.RetryFailed) (wire.Count, error) {
				return a.RetryFailed(c.caller, c.webhook(), in)
			})),
		on("POST /v1/webhooks/{webhook}/dismiss-failed", "dismissFailed", "Mark a webhook's failed deliveries as needing no attention",
			gives(func(c *call) (wire.Count, error) { return a.DismissFailed(c.caller, c.webhook()) })),
		on("POST /v1/webhooks/{webhook}/cancel-pending", "cancelPending", "Fail a webhook's pending deliveries",
			takes(ok, func(c *call, in wire.CancelPending) (wire.Count, error) {
				return a.CancelPending(c.caller, c.webhook(), in)
			})),
	}
}

// deliveryRoutes serves deliveries at two places: all together, and below their webhook.
func deliveryRoutes(a *admin.Admin) []route {
	list := gives(func(c *call) (wire.List[wire.Delivery], error) {
		return a.Deliveries(c.caller, wire.DeliveryQuery{
			Webhook: cmp.Or(c.webhook(), c.query("webhook")), Feed: c.query("feed"), Status: c.query("status"),
			Since: c.query("since"), Until: c.query("until"), Undismissed: c.flag("undismissed"), Page: c.page(),
		})
	})
	filters := []parameter{
		{"feed", "string", "A feed's name or id, also of one that has been removed."},
		{"status", "string", "pending, success or failed."},
		{"undismissed", "boolean", "Leave out the failed ones that need no attention."},
		since, until,
		after, limit,
	}
	show := gives(func(c *call) (wire.DeliveryDetail, error) {
		return a.Delivery(c.caller, c.webhook(), c.PathValue("id"))
	})
	unlessDelivered := parameter{"unlessDelivered", "boolean", "Return one that has succeeded as it is, and send nothing."}
	retry := gives(func(c *call) (wire.Delivery, error) {
		return a.RetryDelivery(c.caller, c.webhook(), c.PathValue("id"), c.flag("unlessDelivered"))
	})
	maxEntries := parameter{"maxEntries", "integer", "Give a 412 if it holds more entries, as it does once it has become a digest."}
	cancel := gives(func(c *call) (wire.Delivery, error) {
		entries, err := strconv.ParseUint(cmp.Or(c.query(maxEntries.name), "0"), 10, 31)
		if err != nil {
			return wire.Delivery{}, &wire.Error{Code: wire.CodeInvalid, Field: maxEntries.name, Message: "maxEntries must be a whole number, such as 1"}
		}
		return a.CancelDelivery(c.caller, c.webhook(), c.PathValue("id"), int(entries))
	})
	const (
		showSummary   = "Show a delivery with its payload and attempts"
		retrySummary  = "Send a delivery again, under the same id"
		cancelSummary = "Fail a pending delivery"
	)
	return []route{
		on("GET /v1/deliveries", "listDeliveries", "List deliveries, newest first", list,
			append([]parameter{{"webhook", "string", "A webhook's name or id."}}, filters...)...),
		on("GET /v1/deliveries/{id}", "getDelivery", showSummary, show),
		on("POST /v1/deliveries/{id}/retry", "retryDelivery", retrySummary, retry, unlessDelivered),
		on("POST /v1/deliveries/{id}/cancel", "cancelDelivery", cancelSummary, cancel, maxEntries),
		on("POST /v1/deliveries/{id}/dismiss", "dismissDelivery", "Mark a failed delivery as needing no attention",
			gives(func(c *call) (wire.Delivery, error) { return a.DismissDelivery(c.caller, "", c.PathValue("id")) })),
		on("GET /v1/webhooks/{webhook}/events", "listWebhookEvents", "List a webhook's deliveries, newest first", list, filters...),
		on("GET /v1/webhooks/{webhook}/events/{id}", "getWebhookEvent", showSummary, show),
		on("POST /v1/webhooks/{webhook}/events/{id}/retry", "retryWebhookEvent", retrySummary, retry, unlessDelivered),
		on("POST /v1/webhooks/{webhook}/events/{id}/cancel", "cancelWebhookEvent", cancelSummary, cancel, maxEntries),
	}
}

func userRoutes(a *admin.Admin) []route {
	return []route{
		on("POST /v1/users", "addUser", "Add a user (admin only)",
			takes(created, func(c *call, in wire.UserInput) (wire.User, error) { return a.AddUser(c.caller, in) })),
		on("GET /v1/users", "listUsers", "List users (admin only)",
			gives(func(c *call) (wire.List[wire.User], error) { return a.Users(c.caller, c.page()) }), after, limitOrAll),
		on("GET /v1/users/{user}", "getUser", "Show a user with their quota and usage (admin only)",
			gives(func(c *call) (wire.User, error) { return a.User(c.caller, c.PathValue("user")) })),
		on("PATCH /v1/users/{user}", "updateUser", "Set a user's quota, or disable or enable them (admin only)",
			takes(ok, func(c *call, in wire.UserPatch) (wire.User, error) {
				in.IfMatch = c.ifMatch()
				return a.UpdateUser(c.caller, c.PathValue("user"), in)
			}), ifMatch),
		on("DELETE /v1/users/{user}", "removeUser", "Remove a user with all that they own (admin only)",
			removes(func(c *call) error { return a.RemoveUser(c.caller, c.PathValue("user"), c.flag("force")) }), force),
		on("POST /v1/keys", "addKey", "Make an API key; only this reply shows it",
			takes(created, func(c *call, in wire.KeyInput) (wire.AddedKey, error) { return a.AddKey(c.caller, in) })),
		on("GET /v1/keys", "listKeys", "List the caller's keys",
			gives(func(c *call) (wire.List[wire.Key], error) { return a.Keys(c.caller, c.page()) }), after, limitOrAll),
		on("DELETE /v1/keys/{key}", "revokeKey", "Revoke a key, by its id, name or prefix; for a user's last, Feedlatch-Warning says that their feeds go on",
			removes(func(c *call) error {
				revoked, err := a.RevokeKey(c.caller, c.PathValue("key"))
				if err == nil && revoked.Warning != "" {
					c.w.Header().Set(wire.WarningHeader, revoked.Warning)
				}
				return err
			})),
		on("POST /v1/sign-in-links", "addSignInLink", "Make a link that opens the console as the caller, once, within 15 minutes",
			givesStatus(created, func(c *call) (wire.SignInLink, error) {
				if c.caller.Local {
					return a.AddSignInLink(c.caller, "")
				}
				return a.AddSignInLink(c.caller, reached.At(c.Request, ""))
			})),
	}
}

func (s *server) daemonRoutes() []route {
	a := s.admin
	return []route{
		on("GET /v1/status", "getStatus", "Show health at a glance",
			gives(func(c *call) (wire.Status, error) { return a.Status(c.caller) })),
		on("POST /v1/reload", "reload", "Apply the configuration file again (admin only)",
			gives(func(c *call) (wire.ReloadResult, error) { return a.Reload(c.Context(), c.caller) })),
		on("GET /v1/backup", "backup", "Copy the database (only on the unix socket)",
			streams("application/octet-stream", func(c *call) error { return a.Backup(c.caller, c) })).needs(wire.ScopeFull),
		on("GET "+healthPath, "getHealth", "Answer 200 while the daemon can do its work, else 503",
			gives(func(c *call) (wire.Healthy, error) { return wire.Healthy{Status: "ok"}, a.Health(c.caller) })),
		on("GET /metrics", "getMetrics", "Give Prometheus metrics (admin only)", streams("text/plain", s.metrics)),
		on("GET /openapi.json", "getOpenAPI", "Give this document",
			streams(jsonType, func(c *call) error {
				c.reply(ok, describe(s.routes()))
				return nil
			})),
	}
}

func (s *server) metrics(c *call) error {
	if err := c.caller.RequireAdmin(); err != nil {
		return err
	}
	if s.options.Metrics == nil {
		return &wire.Error{Code: wire.CodeNotRunning, Message: "only a running daemon has metrics"}
	}
	s.options.Metrics.ServeHTTP(c.w, c.Request)
	return nil
}
