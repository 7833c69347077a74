package wire

import "github.com/feedlatch/feedlatch/store/model"

// A WebhookInput is a webhook's settings, as people write and read them: those fields of the
// record that [WebhookSettings] lists. It is the body of POST /v1/webhooks, which gives an [AddedWebhook].
//
// With Feeds, Tags and AllFeeds all nil, a webhook gets all its owner's feeds.
// An empty list selects none.
type WebhookInput struct {
	model.Webhook

	// These stand in for the fields that the record has in another form, such as with feeds by id.
	Feeds    []Ref // FeedIDs
	AllFeeds *bool
	Include  []Rule
	Exclude  []Rule
	Mentions []Mention
	Updates  string // EditUpdates
	TLS      *TLS
}

// GetsAllFeeds reports whether AllFeeds is given, and true.
func (in WebhookInput) GetsAllFeeds() bool { return in.AllFeeds != nil && *in.AllFeeds }

// What a webhook does with an update.
const (
	UpdatesPost = "post"
	UpdatesEdit = "edit"
)

// A WebhookPatch is the body of PATCH /v1/webhooks/{webhook}, which gives a [Webhook].
// Giving feeds or tags ends allFeeds, and only allFeeds brings it back.
type WebhookPatch = Patch[WebhookInput]

// Table implements [Input].
func (WebhookInput) Table() Table[WebhookInput] { return WebhookSettings }

// WebhookSettings are a webhook's settings, in the order in which they are shown.
var WebhookSettings = Table[WebhookInput]{
	{
		Key: "name", Field: func(in *WebhookInput) any { return &in.Name },
		About:     "For commands and routes. Made from the URL if absent.",
		NeverNull: true,
		Flag:      Flag{Usage: "the webhook's `NAME` in commands"},
		Form:      Form{Label: "Name", Placeholder: "Made from the URL"},
	},
	{
		Key: "label", Field: func(in *WebhookInput) any { return &in.Label },
		About:     "Free text.",
		NeverNull: true, Show: "Label",
		Flag: Flag{Usage: "any `TEXT` to know it by"},
		Form: Form{Section: "main", Label: "Label", Placeholder: "What it is for, if you like"},
	},
	{
		Key: "url", Field: func(in *WebhookInput) any { return &in.URL },
		About:    "Where deliveries go: HTTPS on a public host, unless [the guard](guard.md) permits more.",
		Required: true, NeverNull: true, Show: "URL",
		Form: Form{
			Label: "URL", Placeholder: "https://example.org/hooks/feeds",
			Hint: "Your endpoint, the address that a chat service gave you, or mailto: and a mail address. Adding it sends nothing.",
		},
	},
	{
		Key: "format", Field: func(in *WebhookInput) any { return &in.Format },
		About:     "If absent, the [service](destinations.md) that the host belongs to, or else [`item`](payloads.md#item).",
		NeverNull: true, Show: "Format",
		Flag: Flag{Usage: "the payload's `FORMAT`"},
		Form: Form{Label: "Format"},
	},
	{
		Key: "template", Field: func(in *WebhookInput) any { return &in.Template },
		About: "The body, in the [`template` format](destinations.md#anything-else-template). Admin only.",
		Flag:  Flag{Usage: "make the body from this Go `TEMPLATE`", FileUsage: "read the template from `FILE`, or - for standard input"},
		Form:  Form{Section: "template", Control: "textarea", Label: "Template", Hint: "The request’s body, as a Go text/template."},
	},
	{
		Key: "content_type", Field: func(in *WebhookInput) any { return &in.ContentType },
		About:   "Of the template's output.",
		Default: "application/json",
		Flag:    Flag{Usage: "the media `TYPE` of the template's output"},
		Form:    Form{Section: "template", Half: true, Label: "Content type", Placeholder: "application/json"},
	},
	{
		Key: "method", Field: func(in *WebhookInput) any { return &in.Method },
		About:   "Of the template's request: `POST`, `PUT` or `PATCH`.",
		Default: "POST", Show: "Method",
		Flag: Flag{Usage: "the `METHOD` of the template's request: POST, PUT or PATCH", Suggest: []string{"POST", "PUT", "PATCH"}},
		Form: Form{Section: "template", Half: true, Label: "Method", Placeholder: "POST", Hint: "POST, PUT or PATCH."},
	},
	{
		Key: "options", Field: func(in *WebhookInput) any { return &in.Options },
		About:     "What is particular to the [service](destinations.md). In the API each value is a string.",
		Separator: "=", Show: "Options",
		Flag: Flag{Name: "option", Usage: "a `NAME=VALUE` particular to the format (repeatable)"},
		Form: Form{
			Section: "sending", Order: 1, Half: true, Label: "Options of the format", Placeholder: "priority: high",
			Hint: "One on each line.",
		},
	},
	{
		Key: "headers", Field: func(in *WebhookInput) any { return &in.Headers },
		About:  "Sent with each request.",
		Secret: true, Separator: ": ", Show: "Headers",
		Flag: Flag{Name: "header", Usage: "send this `'NAME: VALUE'` with each request (repeatable)"},
		Form: Form{
			Section: "sending", Order: 2, Half: true, Label: "Headers", Placeholder: "Authorization: Bearer …",
			Hint: "One on each line. *** keeps a stored value.",
		},
	},
	{
		Key: "tls", Field: func(in *WebhookInput) any { return &in.TLS },
		About:    "As a feed's [`tls`](guard.md#tls). In the file only.",
		FileOnly: true, Show: "TLS",
	},
	{
		Key: "feeds", Field: func(in *WebhookInput) any { return &in.Feeds },
		About: "The feeds that it gets. With this and `tags` absent it gets every feed; an empty list selects none.",
		Show:  "Feeds",
		Flag:  Flag{Name: "feed", Usage: "announce this `FEED` (repeatable)"},
		Form:  Form{Label: "These feeds", Hint: "One name on each line."},
	},
	{
		Key: "tags", Field: func(in *WebhookInput) any { return &in.Tags },
		About: "It also gets the feeds that have any of these.",
		Flag:  Flag{Name: "tag", Usage: "announce the feeds with this `TAG` (repeatable)"},
		Form:  Form{Label: "And those with these tags", Hint: "Separated by commas."},
	},
	{
		Key: "all_feeds", Field: func(in *WebhookInput) any { return &in.AllFeeds },
		NotInFile: true,
		Flag:      Flag{Usage: "announce every feed, as a new webhook does without --feed and --tag"},
		Form:      Form{Label: "Feeds"},
	},
	{
		Key: "events", Field: func(in *WebhookInput) any { return &in.Events },
		About:   "The [types of event](filters.md#events) that it gets.",
		Default: []model.EventType{model.ItemCreated}, Show: "Events",
		Flag: Flag{Name: "event", Usage: "send this `EVENT` (repeatable)"},
		Form: Form{Label: "Events"},
	},
	{
		Key: "include", Field: func(in *WebhookInput) any { return &in.Include },
		About: "Send only entries that match one of these [rules](filters.md#filters).",
		Show:  "Include",
		Flag:  Flag{Usage: "send only entries that match a `RULE` (repeatable)"},
		Form: Form{
			Section: "filters", Label: "Only entries that match one of these",
			Hint: "“and…” adds what must match too. In place of a field, you can choose a stable version in the title.",
		},
	},
	{
		Key: "exclude", Field: func(in *WebhookInput) any { return &in.Exclude },
		About: "Send no entry that matches one of these rules.",
		Show:  "Exclude",
		Flag:  Flag{Usage: "send no entry that matches this `RULE` (repeatable)"},
		Form: Form{
			Section: "filters", Label: "Never entries that match one of these",
			Hint: "To remove a rule, clear its whole row. Saving gives you more blank rows.",
		},
	},
	{
		Key: "fallback", Field: func(in *WebhookInput) any { return &in.Fallback },
		About: "Send only entries that [none of the owner's other webhooks got](filters.md#fallback).",
		Show:  "Fallback",
		Flag:  Flag{Usage: "send only entries that none of your other webhooks got"},
		Form: Form{
			Section: "filters", Label: "Only entries that none of my other webhooks got",
			Hint: "A fallback. Its own feeds and filters still apply.",
		},
	},
	{
		Key: "content", Field: func(in *WebhookInput) any { return &in.Content },
		About: "[How much of an entry](destinations.md#content) a chat message or mail carries: a `summary`, the `full` text, or `none`.",
		Enum:  []string{model.ContentSummary, model.ContentFull, model.ContentNone}, Default: model.ContentSummary, NeverNull: true, Show: "Content",
		Flag: Flag{Usage: "`HOW` much of an entry a chat message or mail carries: summary, full or none"},
		Form: Form{
			Section: "chat", Label: "How much of an entry", Placeholder: model.ContentSummary,
			Hint: "For chats and mail. “full” keeps lists, links and code, as far as the service has room. “none” leaves the title and its link.",
			Fact: "Content",
		},
	},
	{
		Key: "text", Field: func(in *WebhookInput) any { return &in.Text },
		About: "A chat message in [your own words](destinations.md#your-own-words), as a Go template.",
		Flag:  Flag{Usage: "word a chat message with this Go `TEMPLATE`, such as '{{.Title}} {{.URL}}'"},
		Form: Form{
			Section: "chat", Control: "text", Label: "Your own words", Placeholder: "{{.Feed.Title}}: {{.Title}} {{.URL}}",
			Hint: "In the service’s markup, with fields such as {{.Title}}, {{.URL}}, {{.Summary}}, {{.Author}} and {{.Feed.Title}}. Leave it empty for the usual message.",
		},
	},
	{
		Key: "mentions", Field: func(in *WebhookInput) any { return &in.Mentions },
		About: "[Ping someone](destinations.md#mentions) for the entries that match a rule.",
		Show:  "Mentions",
		Flag:  Flag{Name: "mention", Usage: "ping someone for the entries that match, as `WHO=RULE` (repeatable)"},
		Form: Form{
			Section: "chat", Label: "Ping someone for entries that match",
			Hint: "Discord: a role’s id, or @ and a person’s. Slack: here, or a member’s id. Matrix: room, or an id such as @ada:example.org. Google Chat: all, or a user’s id. Others: a name such as @ada.",
		},
	},
	{
		Key: "updates", Field: func(in *WebhookInput) any { return &in.Updates },
		About: "Whether an [update](destinations.md#updates) is a new message (`post`) or changes the first one (`edit`).",
		Enum:  []string{UpdatesPost, UpdatesEdit}, Default: UpdatesPost, NeverNull: true, Show: "Updates",
		Flag: Flag{Usage: "`HOW` an update is shown: post a new message, or edit the first"},
		Form: Form{
			Section: "chat", Control: "checkbox", Label: "Edit the first message when an entry is updated", Placeholder: "edit",
			Hint: "For Discord, Telegram and Matrix, with the event item.updated.",
		},
	},
	{
		Key: "dedupe", Field: func(in *WebhookInput) any { return (*Duration)(&in.Dedupe) },
		About: "For how long a link is [not announced again from another feed](filters.md#dedupe).",
		Show:  "Dedupe",
		Flag:  Flag{Off: true, Usage: "announce a link only once in this `DURATION`, such as 7d, or off"},
		Form: Form{
			Section: "filters", Label: "Announce a link once within", Placeholder: "Off",
			Hint: "Such as 7d, for when several feeds carry the same post.",
		},
	},
	{
		Key: "dedupe_by", Field: func(in *WebhookInput) any { return &in.DedupeBy },
		About:   "What makes an entry a [duplicate](filters.md#dedupe): its `link`, its `title`, or either.",
		Default: []string{"link"}, NeverNull: true,
		Flag: Flag{Usage: "`WHAT` makes a duplicate: link, title, or link,title", Suggest: []string{"link", "title", "link,title"}},
		Form: Form{
			Section: "filters", Control: "dedupeBy", Label: "What makes it the same post",
			Hint: "Short and recurring titles never count.",
		},
	},
	{
		Key: "digest", Field: func(in *WebhookInput) any { return &in.Digest },
		About: "Entries [wait, and go together](gathering.md) at each turn of this schedule, which is any that a feed takes.",
		Show:  "Digest",
		Flag:  Flag{Usage: "send entries together on this `SCHEDULE`, such as '0 9 * * 1-5', or off"},
		Form: Form{
			Section: "timing", Half: true, Label: "Digest", Placeholder: "Off",
			Hint: "Entries go together on this schedule, such as 6h or CRON_TZ=Europe/Oslo 0 9 * * 1-5.",
		},
	},
	{
		Key: "limit", Field: func(in *WebhookInput) any { return &in.Limit },
		About: "At most so many messages in any such window, as in `10/1h`. Entries past it [wait, and go together](gathering.md).",
		Show:  "Limit",
		Flag:  Flag{Usage: "send at most `N/WINDOW` messages, such as 10/1h, and the rest together; or off"},
		Form: Form{
			Section: "timing", Half: true, Label: "Limit", Placeholder: "Off",
			Hint: "Such as 10/1h. Entries past it wait, and go together.", Fact: "Limit",
		},
	},
	{
		Key: "hours", Field: func(in *WebhookInput) any { return (*Hours)(&in.Hours) },
		About: "When entries may be sent, as in `Mon-Fri 08:00-18:00 Europe/Oslo`, or a list of such periods. Outside them entries [wait, and go together](gathering.md).",
		Show:  "Hours",
		Flag:  Flag{Usage: "send entries only in these `HOURS`, such as 'Mon-Fri 08:00-18:00 Europe/Oslo', or off (repeatable)"},
		Form: Form{
			Section: "timing", Label: "Hours", Placeholder: "Any time",
			Hint: "Such as Mon-Fri 08:00-18:00 Europe/Oslo, one period on each line. Outside them entries wait; alerts do not.",
			Fact: "Hours",
		},
	},
	{
		Key: "concurrency", Field: func(in *WebhookInput) any { return &in.Concurrency },
		About:   "Requests at once, up to 64. Only 1 keeps their order.",
		Default: 1, NeverNull: true, Show: "Concurrency",
		Flag: Flag{Usage: "send `N` requests at once; only 1 keeps their order"},
		Form: Form{
			Section: "sending", Half: true, Label: "Requests at a time", Placeholder: "1",
			Hint: "With more than one, order is not kept.",
		},
	},
	{
		Key: "retries", Field: func(in *WebhookInput) any { return (*Waits)(&in.Retries) },
		About: "In place of `delivery.retries`. An empty list means one attempt.",
		Show:  "Retries",
		Flag:  Flag{Usage: "the `WAITS` before each retry, such as 15s,1m,1h, or none, or default"},
		Form: Form{
			Section: "sending", Order: 3, Half: true, Label: "Waits before each retry", Placeholder: "Default",
			Hint: "Such as 15s, 1m, 1h, or none.",
		},
	},
	{
		Key: "allow_private", Field: func(in *WebhookInput) any { return &in.AllowPrivate },
		About: "The URL may be on localhost or the LAN, and `http://`. Admin only.",
		Flag:  Flag{Usage: "let the URL be http://, on this machine or on a private network"},
		Form:  Form{Label: "Allow a private address", Hint: "For localhost or your own network, also over http://."},
	},
}
