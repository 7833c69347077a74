package lane

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	// outageWait is how long entries wait for a receiver that is down before
	// they are looked at again. Its recovery makes them due at once.
	outageWait = time.Hour

	// clockSlack is how far the clock must go back for waits to be worked out again.
	clockSlack = time.Minute
)

// gathering is what a lane knows about the entries that its timetable keeps back.
type gathering struct {
	timetable
	settings []string // that the timetable was made of
	counted  tally    // ahead of the stored one by the unsaved results

	needsReview bool      // due times may stem from other settings, or another clock
	lastSeen    time.Time // by the time of day

	// A crash leaves some deliveries sent, but untried in the store. If the
	// webhook had no timetable then, nothing marks them. So the first doubtful
	// ones from before began are joined to no others, and keep their ids.
	began    time.Time
	doubtful int
}

func (g *gathering) begin(w model.WebhookInfo, now time.Time) {
	g.counted = tallyOf(w.Health)
	g.began = now
	g.doubtful = unsavedPerSlot * max(w.Concurrency, 1)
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

// isLoose reports whether a delivery is still to be fixed, and so may be joined to others.
func (g *gathering) isLoose(job model.Job) bool {
	if job.Stage != "" {
		return job.Stage == model.StageJoinable
	}
	return g.isSet() && job.Attempts == 0 && isEntry(job.Events[0]) && !g.isDoubtful(job.Delivery)
}

func (g *gathering) isDoubtful(d model.Delivery) bool {
	return g.doubtful > 0 && d.Stage == "" && d.Attempts == 0 && !d.QueuedAt.After(g.began)
}

func isEntry(e model.Event) bool {
	return !e.Test && format.IsEntryEvent(e.Type)
}

// count makes the message of a delivery count from now, if its next request is one that counts.
func (g *gathering) count(job model.Job, now time.Time) {
	if counts(job) {
		g.counted = g.counted.requested(job.ID.Event, g.limit, now)
	}
}

// prepare reports whether a due delivery can be sent as it is. If not, it has
// changed the queue, and the caller claims again.
func (l *lane) prepare(job model.Job, now time.Time) (ready bool, err error) {
	g := &l.gathering
	switch {
	case !job.Digest && len(job.Events) > l.target.Format.Batch:
		return false, l.env.Store.Unbatch(job.ID) // The format has changed.
	case g.isLoose(job):
		return false, l.gather(job, now)
	case isEntry(job.Events[0]) && job.Stage != model.StageRetried && !g.hours.Contain(now):
		if g.isDoubtful(job.Delivery) {
			g.doubtful--
			return false, l.saveGathering(model.Gathering{}, job) // Or waiting would make it loose.
		}
		return false, l.saveGathering(model.Gathering{Until: g.hours.From(now)}, job)
	case job.Waiting:
		return false, l.saveGathering(model.Gathering{}, job)
	case job.Digest:
		// The format or the wording may have changed.
		if digests := l.split(job); len(digests) > 1 {
			return false, l.saveGathering(model.Gathering{Digests: digests}, job)
		}
	}
	return true, nil
}

// review works out again how long each delivery waits, after an edit of the
// webhook, a start, or a clock that went back.
func (l *lane) review(now time.Time) error {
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
	var oldestLoose *model.Job
	all := func(model.Job) bool { return true }
	err := l.eachPage(0, all, func(page []model.Job, _ bool) error {
		var fixed []model.Job
		for _, job := range page {
			if job.Waiting || !job.NextAttemptAt.After(now) {
				l.gathering.count(job, now) // It is about to go, so no later entry may take its place.
			}
			switch {
			case !job.Waiting:
			case !l.gathering.isLoose(job):
				fixed = append(fixed, job)
			case oldestLoose == nil:
				oldestLoose = &job
			}
		}
		if opens := l.gathering.hours.From(now); opens.After(now) {
			return l.wait(fixed, opens)
		}
		return l.saveGathering(model.Gathering{}, fixed...)
	})
	if err != nil || oldestLoose == nil {
		return err
	}
	return l.gather(*oldestLoose, now)
}

// gather decides for a loose delivery and all after it: they wait, or they go
// together, or it goes alone.
func (l *lane) gather(oldest model.Job, now time.Time) error {
	g := &l.gathering
	g.counted = g.counted.notAfter(now)
	until := g.opens(oldest.QueuedAt, g.counted, now)
	if !until.After(now) && g.isSet() && isDown(l.receiver) {
		// They would pile up as single messages, and all arrive at its recovery.
		// But some delivery must be left to probe with.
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
		return l.eachPage(oldest.ID.Event, g.isLoose, func(page []model.Job, _ bool) error { return l.wait(page, until) })
	case g.joinsOthers(oldest.Delivery):
		return l.join(oldest.ID.Event, now)
	}
	return l.letThrough(g.counted, message{at: now, first: oldest.ID.Event}, nil, oldest)
}

// wait writes only the deliveries that do not wait until then already.
func (l *lane) wait(jobs []model.Job, until time.Time) error {
	// The queue keeps microseconds, and must not make them due before until.
	until = until.Add(time.Microsecond - 1).Truncate(time.Microsecond)
	jobs = slices.DeleteFunc(jobs, func(job model.Job) bool { return job.Waiting && job.NextAttemptAt.Equal(until) })
	return l.saveGathering(model.Gathering{Until: until}, jobs...)
}

// join makes digests of the loose deliveries from an event on, in one commit for
// each page. However many digests they need, they count once against the limit.
func (l *lane) join(from int64, now time.Time) error {
	g := &l.gathering
	var jobs []model.Job
	isFirst := true
	earlier, m := g.counted, message{at: now, first: from}
	return l.eachPage(from, g.isLoose, func(page []model.Job, more bool) error {
		jobs = append(jobs, page...)
		digests := l.split(jobs...)
		if !more {
			if isFirst && len(jobs) == 1 && g.digest == nil {
				digests = nil
			}
			return l.letThrough(earlier, m, digests, jobs...)
		}
		var full []model.Job
		full, jobs = beforeLastDigest(jobs, digests)
		isFirst = isFirst && len(full) == 0
		return l.letThrough(earlier, m, l.split(full...), full...)
	})
}

// letThrough fixes jobs, or makes digests of them, as the last so far of a message that follows earlier.
func (l *lane) letThrough(earlier tally, m message, digests [][]int64, jobs ...model.Job) error {
	if len(jobs) == 0 {
		return nil
	}
	lastJob := jobs[len(jobs)-1]
	m.last = lastJob.Events[len(lastJob.Events)-1].Number
	before := l.gathering.counted
	l.gathering.counted = earlier.with(m, l.gathering.limit)
	err := l.saveGathering(model.Gathering{Digests: digests}, jobs...)
	if err != nil {
		l.gathering.counted = before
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
func (l *lane) split(jobs ...model.Job) (digests [][]int64) {
	var events []model.Event
	for _, job := range jobs {
		events = append(events, job.Events...)
	}
	slices.SortFunc(events, func(a, b model.Event) int { return cmp.Compare(a.Number, b.Number) })
	for _, part := range l.target.Format.Split(l.target.Webhook, events) {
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

// saveGathering saves a change to jobs, if there are any, with the limit's tally.
func (l *lane) saveGathering(change model.Gathering, jobs ...model.Job) error {
	if len(jobs) == 0 {
		return nil
	}
	change.Webhook = l.id
	change.Epoch = l.results.epoch
	for _, job := range jobs {
		change.From = append(change.From, job.Delivery)
	}
	stored := l.gathering.counted.stored()
	change.Counted, change.CountedEvents = stored.Times, stored.Events
	return l.env.Store.Gather(change)
}
