package lane

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// A webhook's timetable can keep entries back, and then send several as a digest.
// The stage of a delivery says what may still happen to it:
//
//   - Joinable: it was certainly never sent, so it may wait, or become part of a digest.
//   - Final: it keeps its id and its entries, and waits only for the webhook's hours and a strict limit.
//   - Retried: its owner retried it, and it waits for nothing.
//
// Each step is saved before anything is sent, so a repeat after a crash has the
// same id and the same entries.

const (
	// outageWait is how long entries wait for a receiver that is down before
	// they are checked again. Its recovery makes them due at once.
	outageWait = time.Hour

	// clockSlack is how far the clock must go back for the due times to be computed again.
	clockSlack = time.Minute
)

// gathering is what a lane knows about the entries that its timetable keeps back.
type gathering struct {
	timetable
	settings []string       // that the timetable was parsed from
	recent   recentMessages // newer than the stored ones while results are unsaved

	needsReview bool      // the stored due times may be from other settings, or a wrong clock
	lastSeen    time.Time // the time of day at the last check, to notice a clock that goes back

	// A crash can leave deliveries that were sent, but have no attempt in the
	// store. If the webhook had no timetable then, they have no stage either.
	// In a digest they would be repeated under a new id. So the oldest
	// deliveries from before the lane started are sent singly.
	startedAt     time.Time
	maybeSentLeft int // how many more of them there can be

	// queuedBefore has the QueuedAt that such deliveries had before the end of a wait renewed it.
	queuedBefore map[int64]time.Time
}

func (g *gathering) begin(w model.WebhookInfo, now time.Time) {
	g.recent = recentMessagesOf(w.Health.Tally)
	g.startedAt = now
	g.queuedBefore = map[int64]time.Time{}
	g.maybeSentLeft = unsavedPerSlot * max(w.Concurrency, 1)
}

func (g *gathering) configure(w model.WebhookInfo) {
	settings := slices.Concat([]string{w.Digest, w.Limit}, w.Hours)
	if slices.Equal(settings, g.settings) {
		return
	}
	g.settings = settings
	g.timetable, _ = timetableOf(w.Webhook)
	g.needsReview = g.needsReview || w.Health.Waiting > 0
}

// isJoinable reports whether a delivery may become part of a digest. One that was
// queued before the webhook got its timetable may too, though it has no stage.
func (g *gathering) isJoinable(job model.Job) bool {
	if job.Stage != "" {
		return job.Stage == model.StageJoinable
	}
	return g.isSet() && job.Attempts == 0 && isEntry(job.Events[0]) && !g.mayHaveBeenSent(job.Delivery)
}

func (g *gathering) mayHaveBeenSent(d model.Delivery) bool {
	return g.maybeSentLeft > 0 && d.Stage == "" && d.Attempts == 0 && !d.QueuedAt.After(g.startedAt)
}

// crashDoubt says when a crash may have lost attempts at a delivery.
func (g *gathering) crashDoubt(job model.Job) format.Doubt {
	since := cmp.Or(g.queuedBefore[job.ID.Event], job.QueuedAt)
	if job.Stage == model.StageRetried {
		since = job.Events[0].CreatedAt // The retry has renewed QueuedAt.
	}
	if !since.Before(g.startedAt) {
		return format.Doubt{}
	}
	return format.Doubt{Since: since, Until: g.startedAt}
}

func isEntry(e model.Event) bool {
	return !e.Test && format.IsEntryEvent(e.Type)
}

// countRequest counts a request against the limit, if that applies to it.
func (g *gathering) countRequest(r request, now time.Time) {
	event := r.job.ID.Event
	switch {
	case g.strict && isEntry(r.job.Events[0]):
		g.recent = g.recent.without(event).with(countedMessage{now, event, event}, g.limit)
	case !r.probe && countsAgainstLimit(r.job):
		g.recent = g.recent.withRequest(event, g.limit, now)
	}
}

// opens returns when an entry's delivery that can no longer be joined may be sent.
func (g *gathering) opens(job model.Job, now time.Time) time.Time {
	if g.strict {
		g.recent = g.recent.notAfter(now)
	}
	return g.finalWait(job.Delivery, g.recent, now).Until
}

// prepare reports whether a due delivery can be sent as it is. If not, it
// has changed the queue, and the caller reads the next due delivery again.
func (l *lane) prepare(r request, now time.Time) (ready bool, err error) {
	g, job := &l.gathering, r.job
	switch {
	case !job.Digest && len(job.Events) > l.target.Format.Batch:
		return false, l.env.Store.Unbatch(job.ID) // The format has changed.
	case g.isJoinable(job):
		return false, l.gather(job, now)
	case isEntry(job.Events[0]) && job.Stage != model.StageRetried && g.opens(job, now).After(now):
		if g.mayHaveBeenSent(job.Delivery) {
			g.maybeSentLeft--
			// It must be final before it waits: the store makes a waiting delivery without a stage joinable.
			return false, l.makeFinal(nil, job)
		}
		return false, l.saveGathering(model.Gathering{Until: roundUp(g.opens(job, now))}, job)
	case job.Waiting:
		return false, l.makeFinal(nil, job) // Its wait is over.
	case job.Digest:
		// It may no longer fit, if the format or the wording has changed.
		if parts := l.target.Format.Refit(l.target.Webhook, messageOf(l.env.Store, r)); parts != nil {
			return false, l.makeFinal(numbersOf(parts), job)
		}
	}
	return true, nil
}

// divide replaces a digest that its receiver has refused with smaller ones.
// Nothing was posted, so the request counts neither as an attempt nor against the limit.
func (l *lane) divide(d model.Delivery, parts [][]model.Event) {
	l.gathering.recent = l.gathering.recent.without(d.ID.Event)
	err := l.makeFinal(numbersOf(parts), model.Job{Delivery: d})
	l.markDone(d.ID.Event)
	if err != nil && !errors.Is(err, model.ErrStale) {
		l.noteFault(fmt.Errorf("dividing a digest: %w", err))
	}
}

// reviewDueTimes computes the due times of the waiting deliveries again, if the
// lane has just started, the timetable was edited or the clock went back.
func (l *lane) reviewDueTimes(now time.Time) error {
	g := &l.gathering
	if g.isSet() && now.Round(0).Before(g.lastSeen.Add(-clockSlack)) {
		g.needsReview = true
	}
	g.lastSeen = now.Round(0)
	for g.needsReview {
		err := l.reviewWaiting(now)
		if err != nil && !errors.Is(err, model.ErrStale) {
			return err
		}
		g.needsReview = err != nil
	}
	return nil
}

func (l *lane) reviewWaiting(now time.Time) error {
	g := &l.gathering
	var oldestJoinable *model.Job
	all := func(model.Job) bool { return true }
	err := l.eachPage(0, all, func(page []model.Job, _ bool) error {
		var final, joinable []model.Job
		for _, job := range page {
			if !g.strict && (job.Waiting || !job.NextAttemptAt.After(now)) {
				g.countRequest(request{job: job}, now) // It goes next, so no later entry may take its place within the limit.
			}
			switch {
			case !job.Waiting:
			case !g.isJoinable(job):
				final = append(final, job)
			case g.strict:
				joinable = append(joinable, job) // They go a digest at a time, so all must be due.
			case oldestJoinable == nil:
				oldestJoinable = &job
			}
		}
		if err := l.postpone(joinable, now); err != nil {
			return err
		}
		if opens := g.hours.From(now); opens.After(now) {
			return l.postpone(final, opens)
		}
		return l.makeFinal(nil, final...)
	})
	if err != nil || oldestJoinable == nil {
		return err
	}
	return l.gather(*oldestJoinable, now)
}

// gather applies the timetable to the oldest joinable delivery. Either it waits
// with all later ones, or they are joined into digests, or it goes alone.
func (l *lane) gather(oldest model.Job, now time.Time) error {
	g := &l.gathering
	g.recent = g.recent.notAfter(now)
	until := g.earliest(oldest.QueuedAt, g.recent, now)
	if !until.After(now) && g.isSet() && isDown(l.receiver) {
		// Made final during an outage, the entries would all arrive as single messages
		// at its end. So they wait, unless the lane has no other delivery to probe with.
		probe, err := l.env.Store.NextProbe(l.id, nil)
		if err != nil {
			return err
		}
		if len(probe.Events) > 0 {
			until = now.Add(outageWait)
		}
	}
	switch {
	case until.After(now):
		return l.eachPage(oldest.ID.Event, g.isJoinable, func(page []model.Job, _ bool) error { return l.postpone(page, until) })
	case g.joinsOthers(oldest.Delivery) && g.strict:
		return l.joinFirst(oldest.ID.Event)
	case g.joinsOthers(oldest.Delivery):
		return l.join(oldest.ID.Event, now)
	}
	return l.countAndMakeFinal(g.recent, countedMessage{at: now, first: oldest.ID.Event}, nil, oldest)
}

// postpone makes jobs wait until a time. It does not write those that already do.
func (l *lane) postpone(jobs []model.Job, until time.Time) error {
	until = roundUp(until)
	jobs = slices.DeleteFunc(jobs, func(job model.Job) bool { return job.Waiting && job.NextAttemptAt.Equal(until) })
	return l.saveGathering(model.Gathering{Until: until}, jobs...)
}

// roundUp returns a due time as the store keeps it. Rounding down would make a job due too early.
func roundUp(t time.Time) time.Time { return t.Add(time.Microsecond - 1).Truncate(time.Microsecond) }

// joinFirst makes one digest of the joinable deliveries from an event on. Those
// that do not fit stay joinable, so that later entries can fill their digests.
func (l *lane) joinFirst(from int64) error {
	page, _, err := l.env.Store.Pending(l.id, from)
	jobs := slices.DeleteFunc(page, func(job model.Job) bool { return l.busy[job.ID.Event] || !l.gathering.isJoinable(job) })
	if err != nil || len(jobs) == 0 {
		return err
	}
	var events []model.Event
	for _, job := range jobs {
		events = append(events, job.Events[0])
	}
	jobs = jobs[:l.target.Format.Fitting(l.target.Webhook, events)]
	if len(jobs) == 1 && l.gathering.digest == nil {
		return l.makeFinal(nil, jobs...)
	}
	return l.makeFinal(l.split(jobs...), jobs...)
}

// join makes digests of the joinable deliveries from an event on, in one commit for
// each page. However many digests they need, they count once against the limit.
func (l *lane) join(from int64, now time.Time) error {
	g := &l.gathering
	var jobs []model.Job
	isFirst := true
	earlier, m := g.recent, countedMessage{at: now, first: from}
	return l.eachPage(from, g.isJoinable, func(page []model.Job, more bool) error {
		jobs = append(jobs, page...)
		digests := l.split(jobs...)
		if !more {
			if isFirst && len(jobs) == 1 && g.digest == nil {
				digests = nil // A single entry that only waited goes as itself.
			}
			return l.countAndMakeFinal(earlier, m, digests, jobs...)
		}
		var full []model.Job
		full, jobs = beforeLastDigest(jobs, digests)
		isFirst = isFirst && len(full) == 0
		return l.countAndMakeFinal(earlier, m, l.split(full...), full...)
	})
}

// countAndMakeFinal is makeFinal, and also counts the jobs against the limit as
// the message m. earlier is what counted before m, so a further call for the
// same message extends it and does not count twice.
func (l *lane) countAndMakeFinal(earlier recentMessages, m countedMessage, digests [][]int64, jobs ...model.Job) error {
	if len(jobs) == 0 {
		return nil
	}
	lastJob := jobs[len(jobs)-1]
	m.last = lastJob.Events[len(lastJob.Events)-1].Number
	before := l.gathering.recent
	l.gathering.recent = earlier.with(m, l.gathering.limit)
	err := l.makeFinal(digests, jobs...)
	if err != nil {
		l.gathering.recent = before
	}
	return err
}

// beforeLastDigest divides jobs where the last of their digests begins, so that
// the next page can fill that one. It leaves no more for later than one digest
// would hold, even where a format sorts its entries into several.
func beforeLastDigest(jobs []model.Job, digests [][]int64) (before, rest []model.Job) {
	if len(digests) == 0 {
		return nil, jobs
	}
	last := digests[len(digests)-1]
	i := len(jobs)
	for i > 0 && slices.Contains(last, jobs[i-1].ID.Event) {
		i--
	}
	return jobs[:i], slices.Clone(jobs[i:])
}

// split returns the events of the digests that jobs make in the webhook's format.
func (l *lane) split(jobs ...model.Job) [][]int64 {
	var events []model.Event
	for _, job := range jobs {
		events = append(events, job.Events...)
	}
	slices.SortFunc(events, func(a, b model.Event) int { return cmp.Compare(a.Number, b.Number) })
	return numbersOf(l.target.Format.Split(l.target.Webhook, events))
}

func numbersOf(parts [][]model.Event) (digests [][]int64) {
	for _, part := range parts {
		numbers := make([]int64, len(part))
		for i, e := range part {
			numbers[i] = e.Number
		}
		digests = append(digests, numbers)
	}
	return digests
}

// eachPage visits the wanted deliveries of the queue from an event on, except those that are being sent.
func (l *lane) eachPage(from int64, wanted func(model.Job) bool, visit func(page []model.Job, more bool) error) error {
	for {
		page, more, err := l.env.Store.Pending(l.id, from)
		if err != nil {
			return err
		}
		if more {
			from = page[len(page)-1].ID.Event + 1
		}
		page = slices.DeleteFunc(page, func(job model.Job) bool { return l.busy[job.ID.Event] || !wanted(job) })
		if err := visit(page, more); err != nil || !more {
			return err
		}
	}
}

// makeFinal makes jobs final and due. If there are digests, those replace them.
func (l *lane) makeFinal(digests [][]int64, jobs ...model.Job) error {
	g := &l.gathering
	for _, job := range jobs {
		if doubt := g.crashDoubt(job); doubt.Exists() && !g.isJoinable(job) {
			g.queuedBefore[job.ID.Event] = doubt.Since
		}
	}
	return l.saveGathering(model.Gathering{Digests: digests}, jobs...)
}

// saveGathering saves a change to jobs, if there are any, with the messages that count against the limit.
func (l *lane) saveGathering(change model.Gathering, jobs ...model.Job) error {
	if len(jobs) == 0 {
		return nil
	}
	change.Webhook = l.id
	change.Epoch = l.results.epoch
	for _, job := range jobs {
		change.From = append(change.From, job.Delivery)
	}
	change.Tally = l.gathering.recent.stored()
	return l.env.Store.Gather(change)
}
