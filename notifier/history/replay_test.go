package history_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/notifier/history"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestAReplayLeavesOutAnEntryThatWentAtALaterVersion(t *testing.T) {
	r := newRig(t)
	w := r.add("w", model.Webhook{Include: words("openssl")})
	r.post("a", "1", "awaiting analysis")
	r.post("a", "1", "openssl")
	r.post("a", "2", "missed")
	r.replay(r.include(w))
	r.equal("queue", r.queued(w), []string{"openssl", "missed"})
}

func TestAReplayLeavesOutAnEntryWhoseEditsDoNotSayWhoHasHadIt(t *testing.T) {
	r := newRig(t)
	w := r.add("w", model.Webhook{})
	r.post("a", "1", "awaiting analysis")
	r.isLate = true
	r.post("a", "1", "still awaiting it")
	r.post("a", "1", "openssl")
	check(r.SaveRouting(model.AdminID, r.last["a1"].Number, model.Routing{})) // as an older release did
	r.equal("queued", r.replay(r.include(w, "openssl")), 0)
}

func TestAnEditAfterAReplayIsNoFirstMatch(t *testing.T) {
	r := newRig(t)
	w := r.add("w", model.Webhook{Include: words("nothing")})
	r.post("a", "1", "outage")
	r.post("a", "1", "resolved")
	r.replay(r.include(w, "outage"))
	r.post("a", "1", "outage again")
	r.equal("queue", r.queued(w), []string{"outage"})
}

func TestAReplayYieldsToAnEditThatFanOutSendsMeanwhile(t *testing.T) {
	r := newRig(t)
	w := r.add("w", model.Webhook{Include: words("nothing")})
	r.post("a", "1", "outage")
	r.post("a", "1", "resolved")
	r.post("a", "2", "another outage")
	replay := r.choose(r.include(w, "outage"))
	r.post("a", "1", "outage again")
	r.equal("queued", r.queue(replay), 1)
	r.equal("queue", r.queued(w), []string{"another outage", "outage again"})
}

func TestAnUpdateAloneDoesNotStandForItsEntry(t *testing.T) {
	r := newRig(t)
	r.post("a", "1", "edited before")
	r.post("a", "1", "edited before, once")
	r.post("a", "2", "edited during")
	r.post("a", "3", "edit replayed")
	since := r.clock
	r.post("a", "3", "edit replayed alone")
	w := r.add("w", model.Webhook{Events: withUpdates})
	r.queue(must(history.ChooseReplay(t.Context(), r, w, since)))
	r.post("a", "1", "edited before, twice")
	replay := r.choose(w)
	r.post("a", "2", "edited during it")
	r.equal("queued", r.queue(replay), 3)
	r.equal("queue", r.queued(w), []string{
		"edited before", "edited during", "edit replayed", "update: edit replayed alone", "update: edited before, twice", "update: edited during it",
	})
	r.equal("a second replay", r.replay(w), 0)
}

func TestTwoReplaysByOtherFiltersQueueOneVersion(t *testing.T) {
	r := newRig(t)
	r.post("a", "1", "first")
	r.post("a", "1", "second")
	w := r.add("w", model.Webhook{})
	ofFirst := r.choose(w)
	ofSecond := r.choose(r.include(w, "second"))
	r.equal("queued", []int{r.queue(ofSecond), r.queue(ofFirst)}, []int{1, 0})
}

func TestADryRunCountsNoCopyOfAVersionThatWasSent(t *testing.T) {
	r := newRig(t)
	w := r.add("w", model.Webhook{Include: words("openssl"), Dedupe: 24 * time.Hour})
	r.post("a", "story", "awaiting analysis")
	r.post("a", "story", "openssl")
	r.post("b", "story", "under another title")
	r.equal("queued", r.replay(r.include(w)), 0)
}

func TestTwoReplaysAtOnceQueueEachEntryOnce(t *testing.T) {
	r := newRig(t)
	r.post("a", "1", "one")
	r.post("a", "2", "two")
	w := r.add("w", model.Webhook{Format: "miniflux"})
	first, second := r.choose(w), r.choose(w)
	r.equal("queued", []int{r.queue(first), r.queue(second)}, []int{2, 0})
	r.equal("pending", must(r.Webhook(w.ID)).Health.Pending, int64(2))
}

func TestAReplayKnowsOfLaterCopies(t *testing.T) {
	r := newRig(t)
	r.post("a", "had", "original that was had")
	r.post("a", "during", "original that comes during")
	r.post("a", "after", "original that comes after")
	w := r.add("w", model.Webhook{Dedupe: 365 * 24 * time.Hour, Events: withUpdates})
	r.post("b", "had", "copy before the replay")
	replay := r.choose(w)
	r.post("b", "during", "copy during the replay")
	r.queue(replay)
	r.post("b", "after", "copy after the replay")
	r.post("a", "had", "edit of an original that was held back")
	r.equal("queue", r.queued(w), []string{"original that comes after", "copy before the replay", "copy during the replay"})
}

func TestAReplayLetsALaterAnnouncementStand(t *testing.T) {
	r := newRig(t)
	r.post("a", "story", "last week's")
	r.clock = r.clock.Add(7 * 24 * time.Hour)
	w := r.add("w", model.Webhook{Dedupe: 24 * time.Hour})
	r.post("b", "story", "today's")
	r.replay(w)
	r.post("c", "story", "copy of today's")
	r.equal("queue", r.queued(w), []string{"last week's", "today's"})
}

func TestAReplayToAFallbackLeavesOutWhatAnotherHasHad(t *testing.T) {
	r := newRig(t)
	other := r.add("other", model.Webhook{Include: words("had")})
	r.post("a", "1", "had")
	r.post("a", "1", "its edit")
	r.post("a", "2", "wanted")
	r.post("a", "3", "left")
	r.include(other, "wanted")
	w := r.add("w", model.Webhook{Fallback: true, Events: withUpdates})
	r.replay(w)
	r.equal("queue", r.queued(w), []string{"left"})
}

func TestAReplayLeavesOutRemovedFeedsAndWhatPruningHasPassed(t *testing.T) {
	r := newRig(t)
	r.add("keeps them stored", model.Webhook{})
	r.post("a", "1", "old")
	cutoff := r.clock.Add(-time.Minute)
	r.post("b", "2", "of a removed feed")
	r.post("a", "3", "recent")
	w := r.add("w", model.Webhook{})
	beforePruning := r.choose(w)
	must(r.Prune(t.Context(), time.Since(cutoff)))
	check(r.RemoveFeed(r.feeds["b"].ID, nil))
	r.equal("chosen", r.choose(w).Count(), 1)
	r.equal("queued of an earlier choice", r.queue(beforePruning), 2)
}

func TestAReplayWaitsForFanOutToPassWhatIsOlderThanTheWebhook(t *testing.T) {
	r := newRig(t)
	r.isLate = true
	r.post("a", "1", "one")
	w := r.add("w", model.Webhook{})
	queued, done, err := r.choose(w).Queue(t.Context())
	r.equal("before fan-out", []any{queued, done, err}, []any{0, false, nil})
	check(r.notifier.FanOut(t.Context()))
	check(history.FinishReplays(t.Context(), r, time.Now()))
	r.equal("queue", r.queued(w), []string{"one"})
}

// A dyingStore saves only so many parts of a replay.
type dyingStore struct {
	history.Store
	left int
}

var errKilled = errors.New("killed")

func (s *dyingStore) SaveReplay(r model.Replay) (model.Replayed, error) {
	if s.left--; s.left < 0 {
		return model.Replayed{}, errKilled
	}
	return s.Store.SaveReplay(r)
}

func TestAReplayThatIsCutOffIsFinishedOnce(t *testing.T) {
	r := newRig(t)
	var posts []model.Event
	var want []string
	for i := range 250 {
		want = append(want, fmt.Sprint(i))
		posts = append(posts, model.Event{Type: model.ItemCreated, Entry: model.Entry{Title: want[i]}})
	}
	check(r.RecordPoll(model.Poll{FeedID: r.feeds["a"].ID, Events: posts}))
	check(r.notifier.FanOut(t.Context()))
	w := r.add("w", model.Webhook{Include: words("/./")})
	queued, _, err := must(history.ChooseReplay(t.Context(), &dyingStore{r, 1}, w, longAgo)).Queue(t.Context())
	r.equal("before the kill", []any{queued, errors.Is(err, errKilled)}, []any{100, true})

	check(history.FinishReplays(t.Context(), r, time.Now()))
	r.equal("queue", r.queued(w), want)

	// It has ended, so wider filters bring nothing more.
	r.post("a", "untitled", "")
	r.include(w)
	check(history.FinishReplays(t.Context(), r, time.Now()))
	r.equal("queue afterwards", r.queued(w), want)
}

func TestNewPostsPassAReplayAndUpdatesDoNot(t *testing.T) {
	r := newRig(t)
	r.post("a", "1", "old")
	r.post("a", "2", "less old")
	w := r.add("w", model.Webhook{Events: withUpdates})
	r.replay(w)
	r.post("a", "2", "edited")
	r.post("a", "3", "new")
	r.post("a", "4", "new, and refused once")
	refused := model.DeliveryID{Webhook: w.ID, Event: r.last["a4"].Number}
	check(<-r.SaveResult("", model.Result{ID: refused, Status: model.Pending, NextAttemptAt: time.Now().Add(-time.Second)}))

	var sent []string
	for range 5 {
		job, _, err := r.NextDue(w.ID, time.Now(), nil)
		check(err)
		sent = append(sent, job.Events[0].Entry.Title)
		check(<-r.SaveResult("", model.Result{ID: job.ID, Status: model.Success}))
	}
	r.equal("order", sent, []string{"new", "new, and refused once", "old", "less old", "edited"})
	r.equal("behind", must(r.Webhook(w.ID)).Health.Behind, int64(0))
}
