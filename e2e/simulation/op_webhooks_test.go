package simulation

import (
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	storemodel "github.com/feedlatch/feedlatch/store/model"
)

const mostWebhooks = 7 // with the pagers, and besides those of the file

func (s *sim) pickWebhook(suits func(*standing) bool) *webhook {
	return pick(s, s.webhooks, func(w *webhook) bool { return suits(&w.standing) && !w.isPager() })
}

func (s *sim) newWebhook(owner *user, name, host string) *webhook {
	w := &webhook{deliveries: map[subject]*delivery{}}
	w.name, w.given, w.owner, w.endpoint = name, name, owner, s.newEndpoint(w, name, host)
	return w
}

// register adds w to the daemon and the model, or to neither.
func (s *sim) register(w *webhook, in wire.WebhookInput) {
	var added wire.AddedWebhook
	if !s.call(request{as: w.owner, route: "POST /v1/webhooks", body: in, reply: &added}) {
		return
	}
	w.id, w.secret = added.ID, added.Secret
	s.webhooks = append(s.webhooks, w)
}

func (s *sim) drawSelection(owner *user) selection {
	chosen := selection{NoAds: s.chance(3), Updates: s.chance(2), Critical: s.chance(3), Fallback: s.chance(4)}
	switch s.rand.IntN(6) {
	case 0:
		chosen.Tagged = true
	case 1:
		chosen.Feed = s.pickFeed(func(o *standing) bool { return o.owner == owner && o.listed() })
	case 2, 3:
		catch[*noObject](func() {
			chosen.NoAdsOf = s.pickFeed(func(o *standing) bool { return o.owner == owner && o.editable() })
		})
	}
	return chosen
}

func (c selection) input() (in wire.WebhookInput) {
	in.Tags, in.Events = tagsIf(c.Tagged), []storemodel.EventType{"item.created"}
	if c.Feed != nil {
		in.Feeds = []wire.Ref{wire.Ref(c.Feed.ref())}
	}
	in.Fallback = c.Fallback
	if c.Critical {
		in.Include = []wire.Rule{{Match: "critical"}}
	}
	if c.NoAds {
		in.Exclude = []wire.Rule{{Match: "sponsored"}}
	}
	if c.NoAdsOf != nil {
		in.Exclude = append(in.Exclude, wire.Rule{Match: "sponsored", Feed: wire.Ref(c.NoAdsOf.ref())})
	}
	if c.Updates {
		in.Events = append(in.Events, "item.updated")
	}
	return in
}

func (s *sim) addWebhook() {
	needRoom(notInFile(s.webhooks), mostWebhooks)
	w := s.newWebhook(s.pickUser(), s.newName("hook"), oneOf(s, receiverHosts...))
	s.drawAndRegister(w, oneOf(s, 1, 1, 4))
}

// shareURL adds a webhook with the URL of another. Only such a one has a
// concurrency of 2, so no edit makes their settings equal.
func (s *sim) shareURL() {
	needRoom(notInFile(s.webhooks), mostWebhooks)
	first := pick(s, s.webhooks, func(w *webhook) bool { return w.editable() && !w.isPager() && !w.shares })
	w := s.newWebhook(first.owner, s.newName("twin"), first.endpoint.host)
	first.shares, w.shares = true, true
	s.locked(func() { w.endpoint.name, first.endpoint.twin = first.endpoint.name, w.endpoint })
	s.drawAndRegister(w, 2)
}

func (s *sim) drawAndRegister(w *webhook, concurrency int) {
	w.selection, w.credential = s.drawSelection(w.owner), s.drawCredential(w.endpoint.host)
	w.dedupe, w.attempts, w.concurrency = s.chance(4), oneOf(s, 0, 0, 1, 3), concurrency
	if s.chance(3) {
		w.setTiming(s.drawTiming())
	}
	s.registerAsDrawn(w)
}

func (s *sim) registerAsDrawn(w *webhook) {
	in := w.input()
	in.Name, in.URL, in.Headers, in.Concurrency = w.name, w.endpoint.url(), headersWith(w.credential), w.concurrency
	if w.dedupe {
		in.Dedupe = 30 * 24 * time.Hour
		// The posts' titles are too short for dedupe, so comparing them must change nothing.
		in.DedupeBy = oneOf(s, nil, []string{"link", "title"})
	}
	if w.attempts > 0 {
		in.Retries = []time.Duration{15 * time.Second, time.Minute}[:w.attempts-1]
	}
	w.timing.apply(&in)
	s.say("%s adds %s", w.owner, asJSON(in))
	s.register(w, in)
}

func (s *sim) testWebhook() {
	w := s.pickWebhook((*standing).listed)
	in := wire.Test{DryRun: s.chance(2)}
	var f *feed
	if !s.chance(3) {
		f = s.pickFeed(func(o *standing) bool { return o.owner == w.owner && o.listed() })
		in.Feed = wire.Ref(f.ref())
	}
	s.say("%s tests %s: %s", w.owner, w, asJSON(in))
	var result wire.TestResult
	r := request{as: w.owner, route: "POST " + w.path() + "/ping", body: in, reply: &result}
	began := time.Now()
	if f != nil {
		s.previewing(f.address, r)
	} else {
		s.call(r)
	}
	if in.DryRun {
		s.checkDryRun(w, f, result.Entries)
		return
	}
	if time.Since(began) >= longestRequest { // The reply was lost, but the log has the id.
		for _, d := range get[wire.List[wire.Delivery]](s, w.owner, w.path()+"/events").Data {
			if d.Test {
				w.tests = append(w.tests, d.ID)
			}
		}
	}
	w.tests = append(w.tests, string(result.ID))
	for _, path := range []string{w.path() + "/events", "/v1/deliveries"} {
		for _, d := range get[wire.List[wire.Delivery]](s, w.owner, path).Data {
			if d.ID == string(result.ID) && !d.Test {
				s.failf("%s does not mark the test %s", path, d.ID)
			}
		}
	}
}

func (s *sim) pauseWebhook() {
	w := s.pickWebhook(s.stoppedOrAny())
	if s.pause(&w.standing, w.path()) {
		w.resumed()
	}
}

// resumed clears the failures and holds that end when a webhook is resumed.
func (w *webhook) resumed() {
	w.mayBeGone, w.heldUntil, w.last = false, time.Time{}, unknown
	w.unanswered, w.pauses = nil, 0
}

func (s *sim) patchWebhook(w *webhook, patch wire.WebhookPatch, mayGet ...wire.Code) bool {
	s.say("%s changes %s: %s", w.owner, w, asJSON(patch))
	return s.call(request{as: w.owner, route: "PATCH " + w.path(), body: patch, mayGet: mayGet})
}

func (s *sim) editWebhook() {
	w := s.pickWebhook((*standing).editable)
	chosen, credential := s.drawSelection(w.owner), s.drawCredential(w.endpoint.host)
	in := chosen.input()
	in.AllFeeds, in.Headers = new(in.Feeds == nil && in.Tags == nil), headersWith(credential)
	patch := wire.WebhookPatch{Values: in, Given: []string{"feeds", "tags", "allFeeds", "events", "include", "exclude", "fallback", "headers"}}
	if s.patchWebhook(w, patch) {
		w.selection, w.credential = chosen, credential
	}
}

// moveWebhook gives a webhook another URL, whose receiver works.
func (s *sim) moveWebhook() {
	w := s.pickWebhook((*standing).editable)
	to := s.newEndpoint(w, s.newName("moved"), oneOf(s, receiverHosts...))
	m := s.drawMove(w.credential, w.endpoint.host, to.host)
	patch := wire.WebhookPatch{
		Given:           []string{"url"},
		Values:          wire.WebhookInput{Webhook: storemodel.Webhook{URL: to.url()}},
		KeepCredentials: m.kept,
	}
	if m.given {
		patch.Given = append(patch.Given, "headers")
		patch.Values.Headers = headersWith(m.credential)
	}
	if s.patchWebhook(w, patch, m.mayGet...) {
		w.moved(to)
		w.credential = m.credential
	}
}

func (w *webhook) moved(to *endpoint) {
	w.endpoint, w.gone, w.excused = to, false, time.Now()
	w.resumed()
	w.works()
}

func (s *sim) rotateSecret() {
	w := s.pickWebhook((*standing).editable)
	in := wire.RotateSecret{Overlap: new(wire.Duration(oneOf(s, 0, time.Hour)))}
	s.say("%s rotates the secret of %s: %s", w.owner, w, asJSON(in))
	var rotated wire.AddedWebhook
	if s.call(request{as: w.owner, route: "POST " + w.path() + "/rotate-secret", body: in, reply: &rotated}) {
		w.secret = rotated.Secret
	}
}

func (s *sim) removeWebhook() { s.removeWebhookAs(s.pickWebhook((*standing).editable), s.chance(2)) }

func (s *sim) removeWebhookAs(w *webhook, force bool) {
	s.say("%s removes %s, force: %t", w.owner, w, force)
	route := fmt.Sprintf("DELETE %s?force=%t", w.path(), force)
	w.removed = s.call(request{as: w.owner, route: route, mayGet: refusalsWithout(force)})
	for _, d := range w.deliveries {
		if w.removed && !force && d.state == untried {
			s.failf("%s is removed without force, though it is owed %s", w, d)
		}
	}
}

func refusalsWithout(force bool) []wire.Code {
	if force {
		return nil
	}
	return []wire.Code{wire.CodePending}
}
