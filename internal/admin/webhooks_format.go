package admin

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/feedlatch/feedlatch/internal/lib/mailurl"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

// This file decides an edited webhook's format, and says what became of it.

// usualFormat is that of a URL which belongs to no known service.
var usualFormat = notifier.Formats()[0]

func formatOf(w model.Webhook) string { return cmp.Or(w.Format, usualFormat) }

// followingURL returns p with the format that adding its URL would choose, if that URL is
// another service's than before and p chooses no format. A template is its owner's own
// work, and stays. So does any format but mail at an unknown host, which may be the same service.
func followingURL(old model.Webhook, p wire.WebhookPatch) wire.WebhookPatch {
	if p.Gives("format") || !p.Gives("url") || old.Template != "" {
		return p
	}
	service := notifier.DetectFormat(urlAfter(old, p))
	if (service != usualFormat || mailurl.Is(old.URL)) && service != notifier.DetectFormat(old.URL) {
		p.Values.Format, p.Given = service, append(slices.Clone(p.Given), "format")
	}
	return p
}

// formatAfter returns the format that p leaves old with. A blank one is chosen as on adding.
func formatAfter(old model.Webhook, p wire.WebhookPatch) string {
	switch {
	case !p.Gives("format"):
		return formatOf(old)
	case p.Gives("template") && p.Values.Template != "":
		return cmp.Or(fold(p.Values.Format), "template")
	}
	return cmp.Or(fold(p.Values.Format), notifier.DetectFormat(urlAfter(old, p)))
}

// forFormat returns in without the settings that belong to its old format.
// Content means the same in every format that takes it, so there it stays.
func forFormat(in wire.WebhookInput, format string) wire.WebhookInput {
	in.Options, in.Template, in.ContentType = nil, "", ""
	in.Method, in.Text, in.Mentions, in.Updates = "", "", nil, ""
	if problemWith(model.Webhook{Format: format, Content: in.Content}, "content") != "" {
		in.Content = ""
	}
	return in
}

// problemWith returns what w's format finds wrong with one setting, or "".
func problemWith(w model.Webhook, setting string) string {
	for _, p := range notifier.Check(w) {
		if p.Field == setting {
			return p.Message
		}
	}
	return ""
}

// changesService reports whether an edit leads to another service, which may share a host with the old one.
func changesService(old, w model.Webhook) bool {
	return formatOf(w) != formatOf(old) && notifier.DetectFormat(w.URL) != notifier.DetectFormat(old.URL)
}

// withFormatAdvice adds the other way out to the refusal of a URL by the format that an edit has kept.
// The format does not change by itself, since the URL may be the same service's, mistyped.
func withFormatAdvice(err error, old, w model.Webhook) error {
	refusal, refused := errors.AsType[*wire.Error](err)
	service := notifier.DetectFormat(w.URL)
	if refused && w.Format == old.Format && w.Format != service && refusal.Message == problemWith(w, "url") {
		refusal.Message = "its format is still " + w.Format + ". For another kind of receiver, change the format too, such as to " +
			service + ". For " + w.Format + ", " + refusal.Message
	}
	return err
}

// formatWarnings says what an edit has done to a webhook's format, or has left undone.
func formatWarnings(old, w model.Webhook, p wire.WebhookPatch) (warnings []string) {
	before, after := formatOf(old), formatOf(w)
	service := notifier.DetectFormat(w.URL)
	switch {
	case after == before && after != service && service != notifier.DetectFormat(old.URL):
		return []string{"Its format is still " + before + ", though adding its new URL would choose " + service + ". Change the format if the receiver needs that."}
	case after == before:
		return nil
	case !p.Gives("format") && w.URL != old.URL:
		warnings = []string{"Its format is now " + after + ", which its new URL needs."}
	}
	return append(warnings, droppedWithFormat(old, w)...)
}

// droppedWithFormat warns of the settings that a change of format has removed.
func droppedWithFormat(old, w model.Webhook) []string {
	var names []string
	note := func(name string, dropped bool) {
		if dropped {
			names = append(names, name)
		}
	}
	note("options", len(old.Options) > 0 && len(w.Options) == 0)
	note("template", old.Template != "" && w.Template == "")
	note("choice of content", old.Content != "" && w.Content == "")
	note("text", old.Text != "" && w.Text == "")
	note("mentions", len(old.Mentions) > 0 && len(w.Mentions) == 0)
	note("editing of updates", old.EditUpdates && !w.EditUpdates)
	if len(names) == 0 {
		return nil
	}
	return []string{"Its " + english.WordSeries(names, "and") + " belonged to the format " + old.Format + ", and went with it."}
}
