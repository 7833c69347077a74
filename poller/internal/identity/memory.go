package identity

import (
	"cmp"
	"slices"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	maxVersions  = 9 // of one entry: the first and the last eight
	maxDeparted  = 5000
	keepDeparted = 400 * day
)

// A Memory is all that is known of a feed's entries. The zero value knows none.
type Memory struct {
	source    packed.Hash // of the feed's URL
	baseline  int64       // when that was first polled, in Unix seconds; zero before that
	forgotten int64       // entries dated before this may have been forgotten
	written   int64       // when the last document that was not stale said that it was written
	emptied   bool        // the last document had no entries; the records are listed as the one before had them
	picks     packed.Hash // see Policy
	blankPage packed.Hash // see NoteBlankPage

	// In the order in which matching prefers them: those that are listed, as
	// the document has them, and then those that left last.
	records []record

	renewing bool // see RenewKeys; not stored
}

// RenewKeys says that the keys were made by another version of the readers. All
// entries of the next document are then read, and those whose bytes are known
// take the keys that they have now.
func (m *Memory) RenewKeys() { m.renewing = true }

// A record is one remembered entry.
type record struct {
	id         uint64 // rises with each entry that the feed gains; see firstID
	seen       int64  // when it was first listed
	left       int64  // when it left the feed; zero while it is listed
	modified   int64  // the latest date, published or updated, that it has had
	sketch     sketch // of the current version
	unsketched bool   // it is from an older memory, and has not been read since
	returns    returns
	withheld   bool      // it was judged old, and never announced
	inBaseline bool      // it may have been first listed in a baseline, and not announced
	versions   []version // at least one; the last is the current one
	place      int       // in a list; not stored
}

// A version is one state of an entry.
type version struct {
	keys
	raw     packed.Hash // of the bytes that last gave these keys, or zero
	copied  bool        // it has been listed beside another version
	format1 bool        // the keys are from a memory of format 1
}

func (r *record) listed() bool { return r.left == 0 }

func (r *record) current() *version { return &r.versions[len(r.versions)-1] }

// firstID returns the least id for an entry that is first seen at a time. Ids follow
// the clock, so that a memory that starts afresh repeats none.
func firstID(seen int64) uint64 { return uint64(seen) << 16 }

// has reports whether a version agrees with k in the given keys.
func (r *record) has(k *keys, set keySet) bool {
	return slices.ContainsFunc(r.versions, func(v version) bool { return v.only(set) == k.only(set) })
}

// wasReplaced reports whether the entry has had other such ids under another date.
func (r *record) wasReplaced(ids keySet) bool {
	last := r.current()
	return slices.ContainsFunc(r.versions, func(v version) bool {
		return v.date != last.date && v.only(ids) != last.only(ids)
	})
}

// date returns the latest that the entry has had.
func (r *record) date() (latest int64) {
	for _, v := range r.versions {
		latest = max(latest, v.date)
	}
	return latest
}

// age returns the entry's date, or else when it was first seen.
func (r *record) age() int64 { return cmp.Or(r.date(), r.seen) }

// Recognise returns the entries whose bytes had one of the raw hashes. A nil
// memory has none.
func (m *Memory) Recognise(raws []packed.Hash) map[packed.Hash]Entry {
	if m == nil || m.renewing || len(m.records) == 0 {
		return nil
	}
	wanted := make(map[packed.Hash]bool, len(raws))
	for _, raw := range raws {
		wanted[raw] = true
	}
	known := make(map[packed.Hash]Entry, len(raws))
	for _, r := range m.records {
		for i, v := range r.versions {
			// A return to an earlier version is judged by the entry's dates, so it is read again.
			if wanted[v.raw] && !v.format1 && !r.unsketched && (v.copied || i == len(r.versions)-1) {
				known[v.raw] = Entry{version: v, sketch: r.sketch}
			}
		}
	}
	return known
}

// learn notes a version of the entry, as the current one or beside it.
func (r *record) learn(e *Entry, isCurrent bool) *version {
	learnt := e.version
	r.modified = max(r.modified, e.modified)
	if isCurrent {
		r.sketch, r.unsketched = e.sketch, false
	}
	at := slices.IndexFunc(r.versions, func(v version) bool { return v.only(allKeys) == e.only(allKeys) })
	if at >= 0 {
		learnt.copied = r.versions[at].copied
	}
	switch {
	case at >= 0 && (!isCurrent || at == len(r.versions)-1):
		r.versions[at] = learnt
		return &r.versions[at]
	case at >= 0:
		r.versions = slices.Delete(r.versions, at, at+1)
	case len(r.versions) >= maxVersions:
		r.versions = slices.Delete(r.versions, 1, 2)
	}
	at = len(r.versions)
	if !isCurrent {
		at--
	}
	r.versions = slices.Insert(r.versions, at, learnt)
	return &r.versions[at]
}

// update remembers a document and its verdicts, and fills in their Entry.
func (m *Memory) update(x *matcher, verdicts []Verdict, now int64) {
	m.emptied = len(x.entries) == 0
	if m.emptied {
		return // It is often a passing fault, so the order of the entries is kept.
	}
	nextID := firstID(now)
	for i := range m.records {
		nextID = max(nextID, m.records[i].id+1)
		if m.records[i].listed() {
			m.records[i].left = now
		}
	}
	added := make([]record, 0, len(x.entries)-len(x.matched))
	for _, v := range verdicts {
		p := &x.pairings[v.Index]
		if p.open() {
			added = append(added, record{id: nextID, seen: now, inBaseline: v.Kind == model.VerdictBaseline})
			nextID++
			p.record = &added[len(added)-1]
			p.record.learn(&x.entries[v.Index], true)
		}
		if p.record != nil {
			p.record.left, p.record.place = 0, v.Index
		}
		if v.Kind == model.VerdictOld || v.Kind == model.VerdictNew {
			p.record.withheld = v.Kind == model.VerdictOld
		}
	}
	for i, v := range verdicts {
		p := &x.pairings[v.Index]
		known := p.original().record
		verdicts[i].Entry = known.id
		if e := &x.entries[v.Index]; p.copyOf != nil && e.only(allKeys) != known.current().only(allKeys) {
			known.learn(e, false).copied = true
			known.current().copied = true
		}
	}
	m.records = append(m.records, added...)
	m.sort()
	m.forget(now)
}

func (m *Memory) sort() {
	slices.SortFunc(m.records, func(a, b record) int {
		return cmp.Or(cmp.Compare(min(a.left, 1), min(b.left, 1)), cmp.Compare(b.left, a.left), cmp.Compare(a.place, b.place))
	})
	for i := range m.records {
		m.records[i].place = 0
	}
}

// forget drops the entries that left too long ago, or are too many.
func (m *Memory) forget(now int64) {
	keep, newest := 0, int64(0)
	for keep < len(m.records) && m.records[keep].listed() {
		newest = max(newest, m.records[keep].date())
		keep++
	}
	limit := min(keep+maxDeparted, len(m.records))
	// Those that left together stay together, since a list that was cut short may come back whole.
	for limit < len(m.records) && m.records[limit].left == m.records[limit-1].left {
		limit++
	}
	for keep < limit && now-m.records[keep].left <= keepDeparted {
		keep++
	}
	for _, r := range m.records[keep:] {
		if date := r.date(); date != 0 {
			// Neither a date in the future nor one that listed posts still carry
			// may make later posts count as old.
			m.forgotten = max(m.forgotten, min(date+1, r.seen, newest))
		}
	}
	m.records = m.records[:keep]
}
