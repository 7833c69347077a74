package poller

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/store"
)

// maxUnsavedWait bounds the wait before a poll that the store refused is repeated.
const maxUnsavedWait = 5 * time.Minute

var errBareNotModified = errors.New("the server answered 304 Not Modified, but has never sent the document" + askPublisher)

// poll is the work of a job. It leaves the feed's new status in j.info, but
// only once that is saved, so a poll that is lost is simply made again.
func (p *Poller) poll(j *job) Result {
	result := Result{FeedID: j.info.ID}
	if !j.due.IsZero() {
		result.Lag = max(p.now().Sub(j.due), 0)
	}
	s, _ := stateOf(j.info)
	rep := &report{feed: &j.info.Feed, state: s, before: j.info.Status}
	v := s.note.validators
	if rep.note.refresh = s.note.refresh || refreshDue(j.info.ID, s.status.LastPollAt, p.now()); rep.note.refresh {
		v = validators{}
	}

	r, err := p.fetch(j, s.status.MovedTo, v)
	defer r.body.release()
	if _, held := errors.AsType[*heldError](err); held {
		return Result{FeedID: result.FeedID, Outcome: Held, Err: err}
	}
	if err != nil && j.caller.ctx.Err() != nil {
		return result // abandoned, which is no fault of the feed
	}
	rep.now = p.now()

	var storeErr error
	if result.Outcome = Unchanged; err == nil {
		err, storeErr = p.digest(rep, &r)
	}
	switch {
	case storeErr != nil:
	case err != nil:
		rep.fail(err)
		result.Outcome, result.Err = Failed, err
		storeErr = p.save(rep)
	default:
		if rep.succeed(&r); rep.counts != nil {
			result.Outcome, result.Verdicts = Changed, rep.counts
		}
		storeErr = p.save(rep)
	}

	log := p.settings.Load().Logger
	if storeErr == nil {
		j.info.Status = rep.status
		rep.log(log)
	} else {
		j.unsaved = true
		result.Outcome, result.Verdicts = Failed, nil
		result.Err = fmt.Errorf("the poll could not be saved, and will be repeated: %w", storeErr)
		if !errors.Is(storeErr, store.ErrNotFound) && !p.storeFailing.Swap(true) {
			log.Error("polls cannot be saved; they are repeated until they can", "error", storeErr)
		}
	}
	if rep.poll.Disable != "" {
		// Without this, the feed would stay on the agenda until Run hears from the store.
		p.syncFeeds()
	}
	p.observe(result)
	return result
}

// digest classifies the reply's document, unless it is the same as before.
func (p *Poller) digest(rep *report, r *reply) (feedErr, storeErr error) {
	if r.status == http.StatusNotModified {
		if rep.note.body == 0 {
			return errBareNotModified, nil
		}
		return nil, nil
	}
	sum := shorten(xxhash.Sum64(r.body.bytes))
	if sum != rep.note.body {
		p.parsers <- struct{}{}
		defer func() { <-p.parsers }()
		stored, err := p.store.Memory(rep.feed.ID)
		if err != nil {
			return nil, err
		}
		m, err := unpackMemory(stored.Entries)
		if errors.Is(err, errNewer) {
			return err, nil
		}
		doc, parseErr := r.parse(m)
		if parseErr != nil {
			return parseErr, nil
		}
		rules := policy{source: rep.note.source, byGUID: rep.feed.ByGUID, backfill: rep.feed.Backfill}
		if err != nil {
			rules.backfill = 0
			p.settings.Load().Logger.Error("the memory of the feed's entries is damaged; taking a new silent baseline", rep.attrs()...)
		}
		rep.record(doc, classify(m, doc.entries, rules, rep.now.Unix()), stored.Updates)
		rep.poll.Entries = m.pack()
	}
	rep.note.body, rep.note.validators = sum, r.validators
	return nil, nil
}

func (r *reply) parse(m *memory) (*document, error) {
	if r.status == http.StatusNotModified {
		return nil, errBareNotModified
	}
	return parse(r.body.bytes, r.contentType, r.url, m)
}

// save spends a transaction only on a poll that changed more than the note.
func (p *Poller) save(rep *report) error {
	status := &rep.status
	status.LastPollAt, status.Fetch = rep.now, rep.note.pack()
	if rep.counts == nil && status.Error == "" && rep.before.Error == "" && status.MovedTo == rep.before.MovedTo {
		note := status.Fetch
		if string(note) == string(rep.before.Fetch) {
			note, status.Fetch = nil, rep.before.Fetch
		}
		p.store.NoteUnchanged(rep.feed.ID, rep.now, note)
		return nil
	}
	if rep.poll.Disable != "" {
		if f, err := p.store.Feed(rep.feed.ID); err == nil && f.URL != rep.feed.URL {
			rep.poll.Disable = "" // it is the URL from before an edit that is gone
		}
	}
	rep.poll.FeedID, rep.poll.Status = rep.feed.ID, *status
	if err := p.store.RecordPoll(rep.poll); err != nil {
		return err
	}
	if p.storeFailing.Swap(false) {
		p.settings.Load().Logger.Info("polls can be saved again")
	}
	return nil
}

func (r *report) attrs(more ...any) []any {
	attrs := []any{slog.String("feed", r.feed.Name)}
	if r.feed.UserID != store.AdminID {
		attrs = append(attrs, slog.Int64("user", r.feed.UserID))
	}
	return append(attrs, more...)
}
