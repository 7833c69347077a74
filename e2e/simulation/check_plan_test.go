package simulation

import (
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	storemodel "github.com/feedlatch/feedlatch/store/model"
)

func moment(at time.Time) string { return wire.Moment{At: at}.String() }

// planFile plans a file with these objects. One with a mistake must be refused.
func (s *sim) planFile(objects, mistake, since string) (plan wire.Plan) {
	in := wire.Draft{File: s.fileWith(objects + mistake), Variables: map[string]string{tokenVariable: token}}
	for _, b := range s.blogs {
		in.Variables[b.variable] = b.name
	}
	route := "POST /v1/plan?" + wire.PlanQuery{Since: since}.Values().Encode()
	r := request{route: route, body: in, reply: &plan, onlyReads: true}
	if mistake == "" {
		s.changingNothing(func() { s.ask(r) })
		return plan
	}
	r.mayGet = []wire.Code{wire.CodeInvalidConfig}
	if s.call(r) {
		s.failf("a file with the mistake %.20q is planned", mistake)
	}
	return plan
}

func (s *sim) checkPlannedChanges(plan wire.Plan, result wire.ReloadResult) {
	var planned []wire.Change
	for _, c := range plan.Changes {
		planned = append(planned, c.Change)
	}
	if !slices.Equal(planned, result.Changes) || !slices.Equal(plan.Settings, result.Settings) {
		s.failf("a plan gives %v and %q, and the reload %v and %q", planned, plan.Settings, result.Changes, result.Settings)
	}
	s.count("plans of a file, against the reload's changes", len(planned) > 0)
}

// planEdit returns what a plan of the patch says of w, and of the other webhooks that would fare otherwise.
func (s *sim) planEdit(w *webhook, patch wire.WebhookPatch, since time.Time) (own wire.PlannedWebhook, others []wire.PlannedWebhook) {
	var plan wire.Plan
	s.ask(request{as: w.owner, route: "POST " + w.path() + "/plan?since=" + moment(since), body: patch, reply: &plan})
	return plan.Webhooks[0], plan.Webhooks[1:]
}

// planSilencing plans that w gets no entries: by retiring it, or else by its events.
func (s *sim) planSilencing(w *webhook, since time.Time) wire.PlannedWebhook {
	if !w.inFile {
		in := wire.WebhookInput{Webhook: storemodel.Webhook{Events: []storemodel.EventType{"feed.gap"}}}
		own, _ := s.planEdit(w, wire.WebhookPatch{Values: in, Given: []string{"events"}}, since)
		return own
	}
	w.retired = true
	objects := s.objectsYAML()
	w.retired = false
	plan, name := s.planFile(objects, "", moment(since)), get[wire.Webhook](s, w.owner, w.path()).Name
	i := slices.IndexFunc(plan.Webhooks, func(p wire.PlannedWebhook) bool { return p.Name == name })
	if i < 0 {
		s.failf("a plan that retires %s leaves it out", w)
	}
	return plan.Webhooks[i]
}

// checkPlan checks that plans, and a search by w's settings, name what w was really queued.
// It returns the plan by which w would get nothing.
func (s *sim) checkPlan(w *webhook, since time.Time) wire.PlannedWebhook {
	same, others := s.planEdit(w, wire.WebhookPatch{}, since)
	if same.Before != same.After || same.Differs() || len(same.Gained)+len(same.Lost)+len(others) > 0 {
		s.failf("a plan that leaves %s as it is gives %+v, and for others %+v", w, same, others)
	}
	silenced := s.planSilencing(w, since)
	listed := min(same.Before, wire.MaxPageSize)
	if silenced.Before != same.Before || silenced.LostCount != same.Before || len(silenced.Lost) != listed || silenced.After+silenced.GainedCount > 0 {
		s.failf("%s would have got %d, and a plan that sends it nothing gives %+v", w, same.Before, silenced)
	}
	if listed < same.Before {
		return silenced
	}
	st := s.stretchOf(w, since)
	if diff := differences(mentionsIn(silenced.Lost), mentionsOf(st.queued), st.open); diff != "" {
		s.failf("a plan does not name what %s was queued: %s", w, diff)
	}
	found := s.searchAll(w.owner, wire.ItemQuery{Webhook: w.ref(), Since: moment(since)})
	if diff := differences(mentionsFound(found), mentionsOf(st.queued), st.open); diff != "" {
		s.failf("a search does not name what %s was queued: %s", w, diff)
	}
	s.countPlan(w, st)
	return silenced
}

func (s *sim) countPlan(w *webhook, st stretch) {
	const what = "plans against what was queued"
	s.countKinds(what, st.queued)
	if len(st.queued) > 0 {
		s.count(what+", with no post left out", len(st.open) == 0)
		s.count(what+", by retiring", w.inFile)
		s.count(what+", across a restart", st.queued[0].since.Before(s.startedAt))
	}
}

// checkMessages is for a webhook that was added as the plan's period began, and has met no trouble.
// It compares nothing unless the plan is of just the entries that have arrived.
func (s *sim) checkMessages(w *webhook, silenced wire.PlannedWebhook) {
	sent := where(s.deliveries, func(d *delivery) bool { return d.webhook == w && d.id != "" })
	if differences(mentionsIn(silenced.Lost), mentionsOf(sent), nil) != "" || w.timing.limit > 0 && meetsEndOfWindow(sent) {
		return
	}
	// With dedupe, a plan may name the same revision as another feed found it, at another time.
	for _, e := range silenced.Lost {
		isThatCopy := func(d *delivery) bool {
			return d.of.title == e.Title && d.of.at.Sub(e.CreatedAt.Time).Abs() < time.Second
		}
		if !slices.ContainsFunc(sent, isThatCopy) {
			return
		}
	}
	ids := map[string]bool{}
	for _, d := range sent {
		ids[d.id] = true
	}
	if silenced.MessagesBefore != len(ids) {
		s.failf("%s got %d entries in %d messages, and a plan says %d", w, len(sent), len(ids), silenced.MessagesBefore)
	}
	gathered := len(ids) < len(sent)
	s.count("plans against the messages of a digest", gathered && w.timing.digest > 0)
	s.count("plans against the messages of a limit alone", gathered && w.timing.digest == 0 && w.timing.limit > 0)
}

// meetsEndOfWindow reports whether an entry came just as an earlier one left the limit's
// window. Where it goes then depends on the receiver's latency, which a plan takes to be none.
func meetsEndOfWindow(queued []*delivery) bool {
	for i, later := range queued {
		for _, earlier := range queued[:i] {
			gap := later.since.Sub(earlier.since)
			if gap >= limitWindow && gap%limitWindow < time.Second {
				return true
			}
		}
	}
	return false
}
