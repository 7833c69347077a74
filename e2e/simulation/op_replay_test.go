package simulation

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/feedlatch/feedlatch/internal/daemon"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// replayListed is how many of its entries a replay lists.
const replayListed = 100

// replay gives a webhook some of its past.
func (s *sim) replay() {
	s.replayTo(s.drawReplayed(s.pickFeed((*standing).listed).owner))
}

// replayAmidEdits replays posts that are still being edited, and that other feeds have yet to read.
func (s *sim) replayAmidEdits() {
	s.needDisk()
	f := s.pickReadableFeed()
	s.addSecondFeed(f)
	s.stir(f, "past")
	w := s.drawReplayed(f.owner)
	if s.chance(2) {
		s.editAndPoll(f) // The webhook may get an entry's later version before the replay.
	}
	s.replayTo(w)
	s.editAndPoll(f)
	s.editAndPoll(f)
	if s.chance(2) {
		s.refilter(f.owner, s.chance(2))
		s.replayTo(w)
	}
}

func (s *sim) editAndPoll(f *feed) {
	b := f.address.blog
	s.revise(b, b.entries[len(b.entries)-1].post)
	for _, reader := range s.feedsLike(f) {
		if !s.chance(4) {
			s.poll(reader)
		}
		s.pass(time.Second)
	}
}

// drawReplayed returns a new webhook, one with other filters, or one as it is.
func (s *sim) drawReplayed(u *user) (w *webhook) {
	catch[*noObject](func() { w = s.pickWebhook(func(o *standing) bool { return o.listed() && o.owner == u }) })
	if w == nil || s.chance(2) {
		return s.addFreshWebhook(u, s.drawFreshSelection(), oneOf(s, timing{}, timing{}, s.drawTiming()))
	}
	if !s.chance(4) {
		s.refilter(u, s.chance(2))
	}
	return w
}

func (s *sim) replayTo(w *webhook) {
	if !w.listed() {
		return
	}
	since := s.drawPeriod(w.owner)
	if s.chance(8) {
		s.settle()
		s.breakDisk()
	}
	if s.chance(5) && !s.diskBroken {
		s.killReplay(w, since)
	} else {
		s.replaySince(w, since)
	}
	if s.chance(5) {
		s.settle()
		s.breakDisk()
		s.restartAfter(time.Second)
	}
	if s.chance(3) {
		s.replaySince(w, oneOf(s, since, s.drawPeriod(w.owner)))
	}
}

func replayRequest(w *webhook, since time.Time, dryRun bool, reply *wire.Replay) request {
	return request{as: w.owner, route: "POST " + w.path() + "/replay", body: wire.ReplayInput{Since: moment(since), DryRun: dryRun}, reply: reply}
}

func (s *sim) replaySince(w *webhook, since time.Time) {
	s.say("%s replays to %s since %s", w.owner, w, moment(since))
	var dry, done wire.Replay
	s.changingNothing(func() { s.ask(replayRequest(w, since, true, &dry)) })
	chosen := s.chooseReplay(w, since)
	if !s.call(replayRequest(w, since, false, &done)) {
		s.count("replays that a broken disk refused", s.diskBroken && dry.Count > 0)
		return
	}
	if done.Count != dry.Count {
		s.failf("a dry run counts %d entries for %s, and the replay queues %d", dry.Count, w, done.Count)
	}
	s.replayed(chosen, dry)
}

// killReplay replays by a command while the daemon is down, and ends that once it has
// saved that it has begun. The daemon must queue the rest when it starts.
func (s *sim) killReplay(w *webhook, since time.Time) {
	s.say("the daemon stops, %s replays to %s since %s but is killed, and the daemon starts", w.owner, w, moment(since))
	var dry wire.Replay
	s.stop()
	s.writeConfig("")
	ctx := &dying{Context: netguard.WithNetwork(s.t.Context(), s.network), storage: s.storage}
	conn, err := daemon.Connect(ctx, s.source(), s.note)
	s.must(err)
	trial, r := replayRequest(w, since, true, &dry), replayRequest(w, since, false, nil)
	trial.via, r.via = conn, conn
	s.ask(trial)
	s.must(conn.Prepare(httptest.NewRequest(http.MethodPost, w.path()+"/replay", nil))) // Opening it for writes may change the store.
	ctx.before = s.stored()
	status, reply, err := s.exchange(r, "")
	s.must(conn.Close())
	switch killed := errors.Is(err, context.Canceled); {
	case killed, status == http.StatusOK:
		s.replayed(s.chooseReplay(w, since), dry)
		s.count("replays that were killed before they had queued", killed && dry.Count > 0)
	case status != http.StatusTooManyRequests:
		s.failf("a command's replay gets %d %s: %v", status, reply, err)
	}
	s.start()
	s.settle()
}

// A dying context ends at the first look after a write. The simulated clock stands
// still during a replay, so no timer could end it between two commits.
type dying struct {
	context.Context
	storage storage
	before  string // what was stored; empty while it must not end
}

func (d *dying) Err() error {
	if d.before == "" {
		return nil
	}
	now, err := d.storage.contents()
	if now != d.before && err == nil {
		return context.Canceled
	}
	return err
}

// replayed tells the model of a replay, and compares what is then owed with its dry run.
func (s *sim) replayed(r replay, dry wire.Replay) {
	queued := s.queueReplay(r)
	first, open := r.firstDeliveries()
	if len(dry.Entries) != min(dry.Count, replayListed) || dry.Count < len(first) || dry.Count > len(first) && len(open) == 0 {
		s.failf("%s is owed %d entries by a replay, and a dry run counts %d: %q", r.webhook, len(first), dry.Count, mentionsIn(dry.Entries))
	}
	if diff := differences(mentionsIn(dry.Entries), mentionsOf(first), open); diff != "" && dry.Count <= replayListed {
		s.failf("a dry run does not name what %s is owed by the replay: %s", r.webhook, diff)
	}
	s.countKinds("replays", where(queued, (*delivery).isSure))
}
