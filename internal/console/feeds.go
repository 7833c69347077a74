package console

import (
	"cmp"
	"fmt"

	"github.com/feedlatch/feedlatch/internal/wire"
)

const recentEntries = 25

func (r *request) feeds() error {
	list, err := r.admin.Feeds(r.caller, wire.FeedQuery{
		Search: r.form.Get("search"), Tag: r.form.Get("tag"), Failing: r.form.on("failing"),
		Page: wire.Page{After: r.form.Get("after"), Limit: pageSize},
	})
	return r.showForm("feeds", list, err)
}

type feedPage struct {
	wire.Feed
	Recent   []entry
	Full     bool // there may be older entries
	Webhooks []wire.Webhook
}

func (r *request) feed() error {
	explanation, explainErr := r.admin.Explain(r.caller, r.PathValue("feed"), r.form.Get("search"), recentEntries)
	webhooks, webhooksErr := r.admin.Webhooks(r.caller)
	if err := cmp.Or(explainErr, webhooksErr); err != nil {
		return err
	}
	page := feedPage{Feed: explanation.Feed, Webhooks: webhooks.Data, Full: len(explanation.Entries) == recentEntries}
	for _, v := range explanation.Entries {
		page.Recent = append(page.Recent, condense(v, r.form.Get("webhook")))
	}
	return r.show("feed", page)
}

func (r *request) findFeed() (wire.Feed, error) { return r.admin.Feed(r.caller, r.PathValue("feed")) }

func (r *request) pollFeed() error {
	result, err := r.admin.PollFeed(r.Context(), r.caller, r.PathValue("feed"))
	if err != nil {
		return err
	}
	return r.finish(feedPath(result.FeedID), pollNotice(result))
}

func pollNotice(p wire.PollResult) notice {
	switch v := p.Verdicts; {
	case p.Outcome == "held":
		return notice{Tone: warn, Text: "Not polled: " + cmp.Or(string(p.Error), "the site asked for a pause") + "."}
	case p.Error != "":
		return notice{Tone: bad, Text: "The poll failed: " + string(p.Error)}
	case v.New > 0:
		return notice{Text: "Polled: " + count(v.New, "new entry", "new entries") + "."}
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
	if f.Paused {
		return r.finish(feedPath(f.ID), notice{Text: "Paused. It is not polled until you resume it."})
	}
	return r.finish(feedPath(f.ID), notice{Text: "Resumed."})
}

func (r *request) removeFeed() error {
	f, err := r.findFeed()
	if err != nil {
		return err
	}
	return r.ask(question{
		Title: "Remove " + f.Name + "?",
		Effects: []string{
			"The feed and the memory of its entries are removed for good. To stop it for a while, pause it instead.",
			"No delivery is discarded: those that are pending are still sent.",
		},
		Button: "Remove feed", Danger: true, Back: feedPath(f.ID),
	}, func() error {
		if err := r.admin.RemoveFeed(r.caller, fmt.Sprint(f.ID)); err != nil {
			return err
		}
		return r.finish("feeds", notice{Text: "Removed " + f.Name + "."})
	})
}
