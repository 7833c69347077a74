package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/progress"
	"github.com/feedlatch/feedlatch/notifier/internal/route"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	// commitEntries keeps each commit short, so that polls and results pass between them.
	commitEntries = 100

	// A replay chooses again if entries have changed under it, since fan-out may have sent those.
	replayRounds = 3
	roundPause   = 100 * time.Millisecond

	// unfinishedKey names the record of the replays that have begun and not ended.
	unfinishedKey = "replays"
)

// A request is a replay as it was asked for.
type request struct {
	Webhook int64 `json:"webhook"`
	Since   int64 `json:"since"` // in Unix nanoseconds, like Asked
	Asked   int64 `json:"asked"`
}

// Queue makes the replay's deliveries, oldest first, and returns for how many entries.
// It first saves that it has begun. So if it is not done, or fails, or the process
// ends, [FinishReplays] queues the rest.
func (r *Replay) Queue(ctx context.Context) (queued int, done bool, _ error) {
	if len(r.entries) == 0 && !r.awaitsFanOut {
		return 0, true, nil
	}
	asked := request{r.webhook.ID, r.since.UnixNano(), time.Now().UnixNano()}
	if err := editUnfinished(r.store, func(all []request) []request { return append(all, asked) }); err != nil {
		return 0, false, err
	}
	return r.finish(ctx, asked)
}

func (r *Replay) finish(ctx context.Context, asked request) (queued int, done bool, err error) {
	for round := 1; ; round++ {
		saved, err := r.save(ctx)
		queued += saved.Queued
		done = saved.Changed == 0 && !r.awaitsFanOut
		switch {
		case err != nil:
			return queued, false, err
		case done:
			return queued, true, forget(r.store, asked)
		case round == replayRounds:
			return queued, false, nil
		}
		time.Sleep(roundPause)
		ctx = progress.With(ctx, nil)
		if r, err = ChooseReplay(ctx, r.store, r.webhook, r.since); err != nil {
			return queued, false, err
		}
	}
}

// save queues the entries in small commits, each entry with all its versions.
func (r *Replay) save(ctx context.Context) (total model.Replayed, _ error) {
	for done := 0; done < len(r.entries); {
		if err := ctx.Err(); err != nil {
			return total, err
		}
		entries := nextCommit(r.entries[done:])
		replay, err := r.load(entries)
		if err != nil {
			return total, err
		}
		saved, err := r.store.SaveReplay(replay)
		if err != nil {
			return total, err
		}
		total.Queued += saved.Queued
		total.Changed += saved.Changed
		done += len(entries)
		progress.Report(ctx, done, len(r.entries))
	}
	return total, nil
}

func nextCommit(entries []*entry) []*entry {
	count, size := 0, 0
	for ; count < min(len(entries), commitEntries) && size < pageBytes; count++ {
		size += entries[count].size
	}
	return entries[:count]
}

// load reads the events of some entries again. It leaves out those that have been pruned.
func (r *Replay) load(entries []*entry) (model.Replay, error) {
	var numbers []int64
	for _, e := range entries {
		numbers = append(numbers, numbersOf(e.versions)...)
	}
	stored, err := r.store.Versions(numbers)
	replay := model.Replay{Webhook: r.webhook.ID, Read: r.read}
	var picks []route.Pick
	for _, e := range entries {
		if slices.ContainsFunc(e.versions, func(v version) bool { return stored[v.number].Event.Number == 0 }) {
			continue
		}
		replayed := model.ReplayedEntry{Last: e.last, CopyOf: e.copyOf, HadUpdates: e.had == hadUpdates}
		for _, v := range e.versions {
			event := new(stored[v.number].Event)
			replayed.Events = append(replayed.Events, sentAs(event, v.as))
			if e.copyOf == 0 {
				picks = append(picks, route.Pick{Event: event, As: v.as, Undecided: v.undecided})
			}
		}
		replay.Entries = append(replay.Entries, replayed)
	}
	slices.SortFunc(picks, func(a, b route.Pick) int { return cmp.Compare(a.Event.Number, b.Event.Number) })
	replay.Routing = route.RoutesTo(r.webhook, picks)
	return replay, err
}

// FinishReplays queues the rest of the replays that were asked for by a time, and have
// not ended. One that is still under way elsewhere comes to no harm.
func FinishReplays(ctx context.Context, st Store, askedBy time.Time) error {
	record, err := st.Record(unfinishedKey)
	if err != nil {
		return err
	}
	unfinished, err := decodeRequests(record)
	for _, asked := range unfinished {
		if asked.Asked <= askedBy.UnixNano() {
			err = errors.Join(err, finishReplay(ctx, st, asked))
		}
	}
	return err
}

func finishReplay(ctx context.Context, st Store, asked request) error {
	w, err := st.Webhook(asked.Webhook)
	if errors.Is(err, model.ErrNotFound) {
		return forget(st, asked)
	}
	if err != nil {
		return err
	}
	r, err := ChooseReplay(ctx, st, w.Webhook, time.Unix(0, asked.Since))
	if err == nil {
		_, _, err = r.finish(ctx, asked)
	}
	return err
}

func forget(st Store, asked request) error {
	return editUnfinished(st, func(all []request) []request {
		return slices.DeleteFunc(all, func(other request) bool { return other == asked })
	})
}

func editUnfinished(st Store, edit func([]request) []request) error {
	return st.UpdateRecord(unfinishedKey, func(record *model.Record) error {
		all, err := decodeRequests(*record)
		if err != nil {
			return err
		}
		var value []byte
		if all = edit(all); len(all) > 0 {
			value, err = json.Marshal(all)
		}
		*record = model.LastingRecord(value)
		return err
	})
}

func decodeRequests(record model.Record) (all []request, err error) {
	if record.Value != nil {
		err = json.Unmarshal(record.Value, &all)
	}
	return all, err
}
