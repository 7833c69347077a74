package poller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/lib/httpfail"
	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/store/model"
)

// Followers' polls wait for the store together, so that they share its commits, within these limits.
const (
	maxRecording      = 256
	maxRecordingBytes = 8 << 20

	// recordingCopies is how often an entry is in memory while it is committed.
	recordingCopies = 4
)

// poll makes one poll of a feed, or of several that share its request. It gathers
// what changes for each in its report, and records that, even if the feed failed.
// Where it sets a report's unsaved, nothing was recorded, and that poll can be
// made again.
func (p *Poller) poll(ctx context.Context, reports []*report) {
	if reports = p.withRoom(ctx, reports); len(reports) == 0 {
		return
	}
	first := reports[0]
	if held := first.storedHold(); held != nil { // such a feed shares no request
		first.fail(held)
		first.unsaved = p.record(first)
		return
	}

	// Wait for the site, and fetch.
	toSend, seen := sharedValidators(reports)
	var who requesters
	if first.isOwned && first.before.MovedTo == "" {
		who.ownSite = first.foundCompact.place().site
	}
	for _, r := range reports {
		who.users = append(who.users, r.feed.UserID)
	}
	s := p.pools.shareFor(who.users)
	defer s.release()
	response, err := p.download(ctx, requestFor(first.feed, first.status.MovedTo), toSend, &who, s)
	defer response.Body.Release()
	if err != nil && ctx.Err() != nil || httpfail.IsShortage(err) { // no fault of the feed
		for _, r := range reports {
			r.unsaved = err
		}
		return
	}
	answer := reply{Response: response, err: err, held: who.held, at: wallClock(), confirms: seen}
	answer.hash = packed.Shorten(xxhash.Sum64(response.Body.Bytes))

	// Read, and record.
	for _, r := range reports {
		r.unsaved = p.read(ctx, r, &answer, s)
	}
	answer = reply{} // so that the document is freed before any wait for articles or the store
	response.Body.Release()
	if first.feed.FullText {
		p.fetchArticles(ctx, reports, s)
	}
	p.recordAll(ctx, reports, s)
}

// recordAll waits for the memory that the commits take, and records the reports.
func (p *Poller) recordAll(ctx context.Context, reports []*report, s *share) {
	largest := largestPoll(reports)
	atOnce := min(int64(len(reports)), maxRecording, 1+maxRecordingBytes/(largest+1))
	s.kept = 0
	err := s.need(ctx, recordingCopies*largest*atOnce)
	saveEach(reports, int(atOnce), func(r *report) error {
		if err != nil {
			return err
		}
		return p.recordWithinQuota(ctx, r)
	})
}

// largestPoll returns about how many bytes the events of one of the reports have at most.
func largestPoll(reports []*report) (largest int64) {
	const perEvent = 500 // besides its text
	for _, r := range reports {
		var size int64
		for i := range r.poll.Events {
			e := &r.poll.Events[i].Entry
			size += int64(perEvent + len(e.Title) + len(e.Summary) + len(e.ContentHTML))
		}
		largest = max(largest, size)
	}
	return largest
}

// saveEach calls save for the reports that have no error yet, so many at once.
func saveEach(reports []*report, atOnce int, save func(*report) error) {
	if len(reports) == 1 && reports[0].unsaved == nil { // Most are, and need no goroutine.
		reports[0].unsaved = save(reports[0])
		return
	}
	var saving errgroup.Group
	saving.SetLimit(atOnce)
	for _, r := range reports {
		if r.unsaved == nil {
			saving.Go(func() error {
				r.unsaved = save(r)
				return nil
			})
		}
	}
	_ = saving.Wait() // each report has its own error
}

// read works out what a reply means for one feed. Its error is the store's, or ctx's.
func (p *Poller) read(ctx context.Context, r *report, answer *reply, s *share) error {
	r.now = answer.at
	switch {
	case answer.held[r.feed.UserID] != nil:
		r.fail(answer.held[r.feed.UserID])
		return nil
	case answer.err != nil:
		r.fail(answer.err)
		return nil
	case answer.NotModified && answer.confirms == 0:
		r.fail(fetch.ErrNoDocument)
		return nil
	case answer.NotModified, answer.hash == r.note.body:
		r.succeed(&answer.Response, r.note.body)
		return nil
	}

	// Parse. The memory comes first, since the entries that it knows are skipped.
	in := sourceReply(r.feed, &answer.Response)
	s.kept = 0
	releaseParser, err := s.parserFor(ctx, sourceOf(in), in)
	if err != nil {
		return err
	}
	defer releaseParser()
	stored, err := p.store.Memory(r.feed.ID)
	if err != nil {
		return errNotSaved(err)
	}
	memory, err := r.unpack(stored)
	if errors.Is(err, packed.ErrNewer) {
		r.fail(err)
		return nil
	}
	r.memoryDamaged = err != nil
	document, err := answer.documentFor(in, memory)
	if err != nil {
		r.fail(err)
		if blank, ok := errors.AsType[*source.BlankError](err); ok && memory.NoteBlankPage(r.policy().Picks, blank.Title) {
			r.poll.Entries, r.poll.Version = memory.Pack(), stored.Version
		}
		return nil
	}

	// Classify.
	policy, err := p.inherit(r, memory, document)
	if err != nil {
		return errNotSaved(err)
	}
	policy.Title, policy.Written = document.Title, writtenAt(document, &answer.Response)
	classification := identity.Classify(memory, document.Entries, policy, r.now.Unix())
	listed := len(document.Entries)
	if classification.Disjoint && document.Next != "" {
		releaseParser()
		// Classifying has changed the memory, which was read without fault a moment ago.
		memory, _ = r.unpack(stored)
		if _, err := p.inherit(r, memory, document); err != nil {
			return errNotSaved(err)
		}
		s.kept = s.memory.Held()
		document, r.pagesErr = p.withNextPages(ctx, r, &answer.next, document, memory, s)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if waitsForNextPage(r.pagesErr, r.before.Failures) {
			r.fail(r.pagesErr)
			return nil
		}
		classification = identity.Classify(memory, document.Entries, policy, r.now.Unix())
		classification.Gap = leavesGap(r.pagesErr, classification)
	}
	if hasJustReturned(r.found) && !r.before.BaselineAt.IsZero() {
		memory, classification, err = p.classifyReturned(r, stored, document, policy, classification.Gap)
		if err != nil {
			return errNotSaved(err)
		}
	}
	r.edits, err = p.findEdits(r, document, classification.Verdicts, stored.WebhookRevision)
	if err != nil {
		return errNotSaved(err)
	}
	r.addVerdicts(document, classification)
	r.status.Entries = listed
	r.poll.Entries, r.poll.Version = memory.Pack(), stored.Version
	if len(document.Entries) > 0 { // An empty document has renewed no keys.
		r.note.reader = source.Version
	}
	r.keepHints(&answer.Response, document.Hints)
	r.succeed(&answer.Response, answer.hash)
	if classification.Unsettled {
		r.note.readInFull()
	}
	if throttled, ok := errors.AsType[*throttledError](r.pagesErr); ok && throttled.hold.own {
		r.note.hold = throttled.hold
	}
	return nil
}

// unpack returns the feed's memory, which is empty if that is damaged.
func (r *report) unpack(stored model.Memory) (*identity.Memory, error) {
	memory, err := identity.Unpack(stored.Entries)
	if memory != nil && r.note.reader != source.Version {
		memory.RenewKeys()
	}
	return memory, err
}

// A reply is how one request ended, for all the feeds that shared it.
type reply struct {
	fetch.Response
	err      error           // why there is no response
	held     map[int64]error // by user, for those whom a site holds; it overrides err and the response
	at       time.Time
	hash     packed.Hash // of the body
	confirms packed.Hash // the body that a 304 stands for, or zero

	document *source.Document // as it was read for the first feed that needed it
	parseErr error
	next     nextPages
}

// documentFor parses the body the first time that it is called.
func (a *reply) documentFor(in source.Reply, m *identity.Memory) (*source.Document, error) {
	if a.document != nil {
		return a.document.For(m)
	}
	if a.parseErr == nil {
		a.document, a.parseErr = source.Read(sourceOf(in), in, m)
	}
	return a.document, a.parseErr
}

// record saves a report. It spends no transaction on a poll that found nothing,
// and changed at most the note.
func (p *Poller) record(r *report) error {
	r.status.Fetch = r.note.pack()
	sameNote := string(r.status.Fetch) == string(r.before.Fetch)
	if r.Outcome == Held && sameNote && r.status.FailingSince.Equal(r.before.FailingSince) && r.status.Error == r.before.Error {
		return nil
	}
	sameStatus := r.before.FailingSince.IsZero() && r.status.MovedTo == r.before.MovedTo
	if r.Outcome == Unchanged && sameStatus && len(r.poll.Events) == 0 {
		newNote := r.status.Fetch
		if sameNote {
			newNote, r.status.Fetch, r.onlyTime = nil, r.before.Fetch, true
		}
		p.store.NoteUnchanged(r.feed.ID, r.now, newNote)
		return nil
	}

	// The store refuses a poll of a URL that has been changed. A 410 could also be
	// the answer to credentials that have been corrected since.
	if r.poll.Disable != "" {
		current, err := p.store.Feed(r.feed.ID)
		if err == nil && accessHash(&current.Feed) != r.note.access {
			return errNotSaved(model.ErrStale)
		}
	}
	r.status.Revision++
	r.poll.FeedID, r.poll.URL, r.poll.Status = r.feed.ID, r.feed.URL, r.status
	r.poll.FromRevision = r.before.Revision
	r.poll.Notify = p.concernsOthers(r)
	if r.job.scheduled() && lease.From(r.job.call.ctx).Expired() {
		// The node that has taken over the feed may have seen a later document.
		return errNotSaved(model.ErrStale)
	}
	if err := p.store.RecordPoll(r.poll); err != nil {
		return errNotSaved(err)
	}
	if p.storeFailing.Swap(false) {
		p.log().Info("polls can be saved again")
	}
	return nil
}

func errNotSaved(cause error) error {
	return fmt.Errorf("the poll could not be saved, and will be repeated: %w", cause)
}
