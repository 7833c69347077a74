package admin

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

// This file decides an edited webhook's format, and says what became of it.

// usualFormat is that of a URL which belongs to no known service.
var usualFormat = notifier.Formats()[0]

// followingURL returns p with the format that adding its URL would choose, if that URL is
// another service's than before and p chooses no format. A template is its owner's own
// work, and stays. So does any format at an unknown host, which may be the same service.
func followingURL(old model.Webhook, p wire.WebhookPatch) wire.WebhookPatch {
	if p.Gives("format") || !p.Gives("url") || old.Template != "" {
		return p
	}
	service := notifier.DetectFormat(unmask(p.Values.URL, notifier.DisplayURL(old), old.URL))
	if service != usualFormat && service != notifier.DetectFormat(old.URL) {
		p.Values.Format, p.Given = service, append(slices.Clone(p.Given), "format")
	}
	return p
}

// formatWarnings says what an edit has done to a webhook's format, or has left undone.
func formatWarnings(old, w model.Webhook, p wire.WebhookPatch) (warnings []string) {
	before, after := cmp.Or(old.Format, usualFormat), cmp.Or(w.Format, usualFormat)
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
	note("text", old.Text != "" && w.Text == "")
	note("mentions", len(old.Mentions) > 0 && len(w.Mentions) == 0)
	note("editing of updates", old.EditUpdates && !w.EditUpdates)
	if len(names) == 0 {
		return nil
	}
	return []string{"Its " + english.WordSeries(names, "and") + " belonged to the format " + old.Format + ", and went with it."}
}
