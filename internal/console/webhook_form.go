package console

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// noRetries tells an empty list of retries from the default.
const noRetries = "none"

type event struct{ Name, Meaning string }

var events = []event{
	{"item.created", "An entry is new"},
	{"item.updated", "An entry’s title or text changes"},
	{"feed.failing", "A feed keeps failing"},
	{"feed.recovered", "A feed works again"},
	{"webhook.failing", "Another webhook fails"},
}

func (r *request) newWebhook() error {
	r.form.Values = url.Values{"allFeeds": {"true"}, "events": {"item.created"}}
	return r.show("webhook_form", nil)
}

func (r *request) addWebhook() error {
	in, err := r.form.webhook()
	var added wire.AddedWebhook
	if err == nil {
		added, err = r.admin.AddWebhook(r.Context(), r.caller, in)
	}
	if err != nil {
		return r.showForm("webhook_form", nil, err)
	}
	return r.finish(webhookPath(added.ID), notice{
		Text:   "Added, with the format " + added.Format + ". This is its secret, for a receiver that checks signatures.",
		Secret: added.Secret, Warnings: added.Warnings,
	})
}

func (r *request) editWebhook() error {
	w, err := r.findWebhook()
	if err != nil {
		return err
	}
	if w.FromFile {
		return r.redirect(webhookPath(w.ID))
	}
	r.form.Values = webhookValues(w)
	return r.show("webhook_form", w)
}

// updateWebhook sends every setting. Admin keeps the secrets that come back masked.
func (r *request) updateWebhook() error {
	old, err := r.findWebhook()
	if err != nil {
		return err
	}
	in, err := r.form.webhook()
	var w wire.Webhook
	if err == nil {
		w, err = r.admin.UpdateWebhook(r.Context(), r.caller, fmt.Sprint(old.ID), wire.WebhookPatch{
			Name: wire.Set(in.Name), Label: wire.Set(in.Label), URL: wire.Set(in.URL), Format: wire.Set(in.Format),
			Options: wire.Set(in.Options), Template: wire.Set(in.Template), ContentType: wire.Set(in.ContentType),
			Headers: wire.Set(in.Headers), Feeds: wire.Set(in.Feeds), Tags: wire.Set(in.Tags), AllFeeds: wire.Set(*in.AllFeeds),
			Events: wire.Set(in.Events), Include: wire.Set(in.Include), Exclude: wire.Set(in.Exclude), Dedupe: wire.Set(in.Dedupe),
			Concurrency: wire.Set(in.Concurrency), Retries: wire.Set(in.Retries), AllowPrivate: wire.Set(in.AllowPrivate),
		})
	}
	if err != nil {
		return r.showForm("webhook_form", old, err)
	}
	return r.finish(webhookPath(w.ID), notice{Text: "Saved.", Warnings: w.Warnings})
}

func (f *form) webhook() (wire.WebhookInput, error) {
	in := wire.WebhookInput{
		Name: f.Get("name"), Label: f.Get("label"), URL: f.trimmed("url"), Format: f.Get("format"),
		Options: f.pairs("options"), Headers: f.pairs("headers"), ContentType: f.Get("contentType"),
		// Browsers send a line break as CRLF.
		Template: strings.ReplaceAll(f.Get("template"), "\r\n", "\n"),
		AllFeeds: new(f.on("allFeeds")), Events: append([]string{}, f.Values["events"]...),
		Include: f.rules("include"), Exclude: f.rules("exclude"),
		Concurrency: f.integer("concurrency"), AllowPrivate: f.on("allowPrivate"),
	}
	if !*in.AllFeeds {
		in.Tags = f.list("tags", ",")
		for _, name := range f.list("feeds", "\n") {
			in.Feeds = append(in.Feeds, wire.Ref(name))
		}
	}
	if dedupe := f.duration("dedupe"); dedupe != nil {
		in.Dedupe = *dedupe
	}
	if strings.EqualFold(f.trimmed("retries"), noRetries) {
		in.Retries = []wire.Duration{}
	} else {
		for _, wait := range f.list("retries", ", ") {
			in.Retries = append(in.Retries, f.parseDuration("retries", wait))
		}
	}
	return in, f.err()
}

func webhookValues(w wire.Webhook) url.Values {
	v := url.Values{
		"name": {w.Name}, "label": {w.Label}, "url": {w.URL}, "format": {w.Format},
		"options": {pairLines(w.Options)}, "headers": {pairLines(w.Headers)},
		"template": {string(w.Template)}, "contentType": {string(w.ContentType)},
		"allFeeds": {strconv.FormatBool(w.AllFeeds)}, "feeds": {join(w.Feeds, "\n")}, "tags": {join(w.Tags, ", ")},
		"events": w.Events, "retries": {retriesText(w.Retries)},
		"concurrency":  unlessDefault(w.Concurrency, 1, strconv.Itoa(w.Concurrency)),
		"allowPrivate": unlessDefault(w.AllowPrivate, false, "true"),
	}
	if w.Dedupe != nil {
		v.Set("dedupe", w.Dedupe.String())
	}
	for name, rules := range map[string][]wire.Rule{"include": w.Include, "exclude": w.Exclude} {
		for _, rule := range rules {
			v.Add(name, rule.Match)
			v.Add(name+".field", rule.Field)
			v.Add(name+".feed", string(rule.Feed))
			v.Add(name+".tag", rule.Tag)
		}
	}
	return v
}

func retriesText(retries []wire.Duration) string {
	if retries != nil && len(retries) == 0 {
		return noRetries
	}
	return join(retries, ", ")
}

func join[T any](list []T, separator string) string {
	words := make([]string, len(list))
	for i, v := range list {
		words[i] = fmt.Sprint(v)
	}
	return strings.Join(words, separator)
}

// rules reads the rows of a filter. A row without words is no rule.
func (f form) rules(name string) (rules []wire.Rule) {
	for i, match := range f.Values[name] {
		cell := func(column string) string {
			if cells := f.Values[name+"."+column]; i < len(cells) {
				return strings.TrimSpace(cells[i])
			}
			return ""
		}
		if strings.TrimSpace(match) != "" {
			rules = append(rules, wire.Rule{Match: match, Field: cell("field"), Feed: wire.Ref(cell("feed")), Tag: cell("tag")})
		}
	}
	return rules
}

// A filter is the rows of include or exclude, for the template "rules".
type filter struct {
	field
	Rows []ruleRow
}

type ruleRow struct {
	wire.Rule
	Wrong bool
}

// Filter describes a list of rules, with blank rows for adding more.
func (f form) Filter(name, label, hint string) filter {
	list := filter{field: f.Field(name, label, "", hint)}
	for i, rule := range append(f.rules(name), wire.Rule{}, wire.Rule{}) {
		list.Rows = append(list.Rows, ruleRow{rule, f.Err != nil && strings.HasPrefix(f.Err.Field, fmt.Sprintf("%s[%d]", name, i))})
	}
	return list
}
