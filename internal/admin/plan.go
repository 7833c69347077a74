package admin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/store/model"
)

// webhookPlanTime bounds the plan of one webhook, which any user may ask for.
const webhookPlanTime = 20 * time.Second

// A Draft is a configuration file that was read to be planned.
type Draft struct {
	Feeds    []model.Feed
	Webhooks []model.Webhook
	Settings []string // the keys of the daemon's own that would change
	Unknown  []string // the keys whose secrets the draft did not bring
	Warnings []string
}

// Plan says what applying a configuration file would change, and what each of
// admin's webhooks would have gained and lost by it. It only reads.
func (a *Admin) Plan(ctx context.Context, c Caller, in wire.Draft, q wire.PlanQuery) (wire.Plan, error) {
	if err := c.RequireAdmin(); err != nil {
		return wire.Plan{}, err
	}
	p, err := a.newPlanning(c, q)
	if err != nil {
		return wire.Plan{}, err
	}
	if a.options.ReadDraft == nil {
		return wire.Plan{}, fail(wire.CodeNotRunning, "this process reads no configuration file")
	}
	draft, err := a.options.ReadDraft(in)
	if err != nil {
		return wire.Plan{}, err
	}
	p.edits, err = a.store.PlanFile(draft.Feeds, draft.Webhooks)
	if _, isConflict := errors.AsType[*model.ConflictError](err); isConflict {
		return wire.Plan{}, fail(wire.CodeInvalidConfig, "%v", err)
	}
	if err != nil {
		return wire.Plan{}, err
	}
	if p.feeds, _, err = a.store.Feeds(model.FeedQuery{UserID: c.UserID, Limit: noLimit}); err != nil {
		return wire.Plan{}, err
	}

	before, after := p.settings()
	compared, err := history.Compare(ctx, a.store, c.UserID, p.since, before, after, p.limit)
	plan := p.view(compared, before, after)
	plan.Settings = orEmpty(draft.Settings)
	plan.Warnings = orEmpty(slices.Concat(draft.Warnings, p.doubts()))
	if len(draft.Unknown) > 0 {
		plan.Warnings = append(plan.Warnings, "These need a secret that is not set here, and its value is taken to be unchanged: "+someOf(draft.Unknown))
	}
	return plan, err
}

// PlanWebhook is Plan for an edit of one of c's webhooks, or for a new one if ref is empty. Of the settings,
// it checks only those that select. The webhook comes first, and then the others that would fare otherwise.
func (a *Admin) PlanWebhook(ctx context.Context, c Caller, ref string, patch wire.WebhookPatch, q wire.PlanQuery) (wire.Plan, error) {
	p, err := a.newPlanning(c, q)
	if err != nil {
		return wire.Plan{}, err
	}
	edit, err := a.plannedEdit(c, ref, patch)
	if err != nil {
		return wire.Plan{}, err
	}
	p.edits.Webhooks = []model.Edit[model.Webhook]{edit}
	if !edit.Old.Fallback && !edit.New.Fallback && !slices.ContainsFunc(p.webhooks, func(w model.WebhookInfo) bool { return w.Fallback }) {
		// Without a fallback, no webhook bears on another.
		p.webhooks = slices.DeleteFunc(p.webhooks, func(w model.WebhookInfo) bool { return w.ID != edit.New.ID })
	}

	if err := c.Need(historyMemory); err != nil {
		return wire.Plan{}, err
	}
	limited, cancel := context.WithTimeout(ctx, webhookPlanTime)
	defer cancel()
	before, after := p.settings()
	compared, err := history.Compare(limited, a.store, c.UserID, p.since, before, after, p.limit)
	own := viewDifference(edit.New.Name, compared.Webhooks[edit.New.ID])
	delete(compared.Webhooks, edit.New.ID)
	plan := p.view(compared, before, after)
	plan.Webhooks = slices.DeleteFunc(plan.Webhooks, func(w wire.PlannedWebhook) bool { return !w.Differs() })
	plan.Webhooks = slices.Insert(plan.Webhooks, 0, own)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		plan.NoHistory = append(plan.NoHistory, "There was time only for the entries up to "+stamp(cmp.Or(compared.Last, p.since))+". Choose a shorter period.")
		return plan, nil
	}
	return plan, err
}

func (a *Admin) plannedEdit(c Caller, ref string, patch wire.WebhookPatch) (edit model.Edit[model.Webhook], err error) {
	in, id, action := patch.Values, int64(-1), "added"
	if ref != "" {
		old, err := a.findWebhook(c, ref)
		if err != nil {
			return edit, err
		}
		edit.Old = old.Webhook
		in, id, action = patched(old.Webhook, patch), old.ID, "changed"
	}
	edit.New, err = a.checker(c).Selection(in, a.feedFinder(c, edit.Old))
	edit.New.ID = id
	edit.New.Name = cmp.Or(edit.New.Name, "new")
	edit.Change = model.Change{Kind: "webhook", Name: edit.New.Name, Action: action}
	return edit, err
}

// A planning is some edits, with what they would apply to.
type planning struct {
	since time.Time
	limit int

	feeds    []model.FeedInfo // nil in the plan of one webhook
	webhooks []model.WebhookInfo
	edits    model.FilePlan
}

func (a *Admin) newPlanning(c Caller, q wire.PlanQuery) (p planning, err error) {
	if p.since, err = parsePast("since", cmp.Or(q.Since, "30d")); err != nil {
		return p, err
	}
	if q.Limit < 0 || q.Limit > wire.MaxPageSize {
		return p, failField(wire.CodeInvalid, "limit", "limit must be from 1 to %d", wire.MaxPageSize)
	}
	p.limit = cmp.Or(q.Limit, wire.MaxPageSize)
	p.webhooks, err = a.store.Webhooks(c.UserID)
	return p, err
}

// settings returns those that are in force, and those that would be.
func (p *planning) settings() (before, after history.Settings) {
	planned := map[int64]model.Webhook{}
	for _, w := range p.webhooks {
		if w.RetiredAt.IsZero() {
			before.Webhooks = append(before.Webhooks, w.Webhook)
			planned[w.ID] = w.Webhook
		}
	}
	for _, edit := range p.edits.Webhooks {
		planned[edit.New.ID] = edit.New
	}
	after.Webhooks = slices.Collect(maps.Values(planned))
	if p.feeds == nil {
		return before, after
	}

	before.Tags = map[int64][]string{}
	for _, f := range p.feeds {
		if f.RetiredAt.IsZero() {
			before.Tags[f.ID] = f.Tags
		}
	}
	after.Tags = maps.Clone(before.Tags)
	for _, edit := range p.edits.Feeds {
		after.Tags[edit.New.ID] = edit.New.Tags
		if !edit.New.RetiredAt.IsZero() {
			delete(after.Tags, edit.New.ID)
		}
	}
	return before, after
}

func (p *planning) view(compared history.Comparison, before, after history.Settings) wire.Plan {
	changes := p.changes()
	plan := wire.Plan{
		Changes: changes, Settings: []string{}, Webhooks: []wire.PlannedWebhook{}, Warnings: []string{},
		Since: wire.At(p.since), Entries: compared.Events, NoHistory: p.noHistory(changes, compared, before, after),
	}
	slices.SortFunc(after.Webhooks, func(a, b model.Webhook) int {
		return cmp.Or(strings.Compare(fold(a.Name), fold(b.Name)), cmp.Compare(b.ID, a.ID))
	})
	for _, w := range after.Webhooks {
		if d := compared.Webhooks[w.ID]; d != nil {
			plan.Webhooks = append(plan.Webhooks, viewDifference(w.Name, d))
		}
	}
	return plan
}

func viewDifference(name string, d *history.Difference) wire.PlannedWebhook {
	return wire.PlannedWebhook{
		Name: name, Before: d.Before.Events, After: d.After.Events, MessagesBefore: d.Before.Messages, MessagesAfter: d.After.Messages,
		GainedCount: d.Gained.Count, LostCount: d.Lost.Count, Gained: each(d.Gained.Newest(), viewMention), Lost: each(d.Lost.Newest(), viewMention),
	}
}
