package console

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func (r *request) feeds() error {
	list, err := r.admin.Feeds(r.caller, wire.FeedQuery{
		Search: r.form.Get("search"), Tag: r.form.Get("tag"), Failing: r.form.on("failing"), Gap: r.form.on("gap"),
		Page: wire.Page{After: r.form.Get("after"), Limit: pageSize},
	})
	return r.showForm("feeds", list, err)
}

type feedPage struct {
	wire.Feed
	Recent             []entry
	Next               wire.NullString
	Followers, LeftOut int
	Menu               webhookMenu
}

func (p feedPage) standing() standing {
	return standingOf(stateOf(p.Health), p.HealthDetail, p.Warnings)
}

func (r *request) feed() error {
	menu, menuErr := r.webhookMenu()
	explanation, explainErr := r.admin.Explain(r.Context(), r.caller, r.PathValue("feed"), r.explainQuery())
	if err := cmp.Or(explainErr, menuErr); err != nil {
		return err
	}
	var unknown error
	if r.form.Get("webhook") != "" && menu.Chosen.ID == 0 {
		unknown = &wire.Error{Code: wire.CodeNotFound, Message: "you have no webhook of that name"}
	}
	return r.showForm("feed", feedPage{
		Feed: explanation.Feed, Recent: r.entries(explanation), Next: explanation.Next,
		Followers: explanation.Followers, LeftOut: explanation.LeftOut, Menu: menu,
	}, unknown)
}

func findFeed(r *request) (wire.Feed, error) { return r.admin.Feed(r.caller, r.PathValue("feed")) }

func (r *request) pollFeed() error {
	result, err := r.admin.PollFeed(r.Context(), r.caller, r.PathValue("feed"))
	if err != nil {
		return err
	}
	f, err := findFeed(r)
	if err != nil {
		return err
	}
	n := pollNotice(result)
	if result.Error != "" && (f.Health == wire.HealthFailing || f.Health == wire.HealthThrottled) {
		n.Describes = stateOf(f.Health)
	}
	return r.finish(feedPath(f.ID), n)
}

func pollNotice(p wire.PollResult) notice {
	switch v := p.Verdicts; {
	case p.Outcome == "held":
		return notice{Tone: warn, Text: "Not polled: " + cmp.Or(string(p.Error), "the site asked for a pause") + "."}
	case p.Error != "":
		return notice{Tone: bad, Text: "The poll failed: " + string(p.Error)}
	case v.New > 0:
		return notice{Text: "Polled: " + count(v.New, "new entry", "new entries") + "."}
	case v.Updated > 0:
		return notice{Text: "Polled: nothing is new, but " + count(v.Updated, "entry has", "entries have") + " changed."}
	case v.Baseline > 0:
		return notice{Text: "Polled: " + count(v.Baseline, "entry", "entries") + " taken as the baseline."}
	}
	return notice{Text: "Polled: nothing is new."}
}

func (r *request) pauseFeed() error {
	f, err := r.admin.UpdateFeed(r.Context(), r.caller, r.PathValue("feed"), wire.FeedPatch{Paused: wire.Set(r.form.on("paused"))})
	if err != nil {
		return err
	}
	n := pauseNotice(f.Paused, f.Health, "It is not polled until you resume it.")
	n.Warnings = f.Warnings
	return r.finish(feedPath(f.ID), n)
}

func (r *request) dismissGap() error {
	f, err := r.admin.DismissGap(r.caller, r.PathValue("feed"))
	if err != nil {
		return err
	}
	return r.finish(feedPath(f.ID), notice{Text: "Dismissed the gap of " + f.Name + ". A later one shows again."})
}

func (r *request) dismissGaps() error {
	n, err := r.admin.DismissGaps(r.caller)
	if err != nil {
		return err
	}
	return r.finish("feeds", changed("Dismissed "+count(n.Count, "gap", "gaps")+".", n.Count))
}

func feedNotice(done string, f wire.Feed) notice {
	return notice{Text: done + ".", Warnings: f.Warnings}
}

func (r *request) removeFeed(f wire.Feed) error {
	webhooks, err := r.admin.FeedWebhooks(r.caller, fmt.Sprint(f.ID))
	if err != nil {
		return err
	}
	return r.ask(removeFeedQuestion(f, webhooks.Data), func() (notice, error) {
		return notice{Text: "Removed " + f.Name + "."}, r.admin.RemoveFeed(r.caller, fmt.Sprint(f.ID), "")
	})
}

func removeFeedQuestion(f wire.Feed, webhooks []wire.FeedWebhook) question {
	q := question{
		Title: "Remove " + f.Name + "?",
		Effects: []string{
			"The feed and the memory of its entries are removed for good. To stop it for a while, pause it instead.",
			"No delivery is discarded: those that are pending are still sent, unless you cancel them by this feed’s name on their webhook’s page.",
		},
		Button: "Remove feed", Danger: true, Back: feedPath(f.ID), Next: "feeds", Notes: wire.WarningsOf(webhooks),
	}
	var withNone, withOthers []string
	for _, w := range webhooks {
		if w.OnlyFeed {
			withNone = append(withNone, w.Name)
		} else if w.Loses {
			withOthers = append(withOthers, w.Name)
		}
	}
	if len(withOthers) > 0 {
		q.Effects = append(q.Effects, "Webhooks that lose it, and keep their other feeds: "+strings.Join(withOthers, ", ")+".")
	}
	if len(withNone) > 0 {
		q.Warning = "This leaves " + count(len(withNone), "webhook", "webhooks") + " with no feed: " + strings.Join(withNone, ", ") + "."
	}
	return q
}
