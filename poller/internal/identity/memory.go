package identity

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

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
	seen     int64       // when it was first listed
	left     int64       // when it left the feed; zero while it is listed
	modified int64       // the latest date, published or updated, that it has had
	slug     packed.Hash // of its latest link
	withheld bool        // it was judged old, and never announced
	versions []version   // at least one; the last is the current one
	place    int         // in a list; not stored
}

// A version is one state of an entry.
type version struct {
	keys
	raw     packed.Hash // of the bytes that last gave these keys, or zero
	format1 bool        // the keys are from a memory of format 1
}

func (r *record) listed() bool { return r.left == 0 }

func (r *record) current() version { return r.versions[len(r.versions)-1] }

// id is made of what never changes in a record: its first version, and when that was seen.
func (r *record) id() uint64 {
	first := r.versions[0]
	b := binary.AppendVarint(nil, r.seen)
	b = binary.AppendVarint(b, first.date)
	for _, h := range [...]packed.Hash{first.guid, first.link, first.title, first.text} {
		b = packed.AppendHash(b, h)
	}
	return max(xxhash.Sum64(b)>>1, 1) // It fits a signed column.
}

// has reports whether a version agrees with k in the given keys.
func (r *record) has(k keys, set keySet) bool {
	return slices.ContainsFunc(r.versions, func(v version) bool { return v.only(set) == k.only(set) })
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
		for _, v := range r.versions {
			if wanted[v.raw] && !v.format1 {
				known[v.raw] = Entry{version: v}
			}
		}
	}
	return known
}

// learn notes a version of the entry. One that it had before becomes the
// current one again only under a later date.
func (r *record) learn(e Entry) {
	r.slug = cmp.Or(e.slug, r.slug)
	later := e.modified > r.modified
	r.modified = max(r.modified, e.modified)
	for i, v := range slices.Backward(r.versions) {
		if v.keys != e.keys {
			continue
		}
		r.versions[i] = e.version
		if !later || i == len(r.versions)-1 {
			return
		}
		if i > 0 {
			r.versions = slices.Delete(r.versions, i, i+1)
		}
		break
	}
	if len(r.versions) >= maxVersions {
		r.versions = slices.Delete(r.versions, 1, 2)
	}
	r.versions = append(r.versions, e.version)
}

// update remembers a document and its verdicts, and fills in their Entry.
func (m *Memory) update(x *matcher, verdicts []Verdict, now int64) {
	if len(x.entries) == 0 {
		return // usually a passing fault of the publisher, so nothing counts as having left
	}
	for i := range m.records {
		if m.records[i].listed() {
			m.records[i].left = now
		}
	}
	added := make([]record, 0, len(x.entries)-len(x.matched))
	for i, e := range x.entries {
		p := &x.pairings[i]
		if p.open() {
			added = append(added, record{seen: now})
			p.record = &added[len(added)-1]
		}
		if p.record != nil {
			p.record.left = 0
			p.record.place = i
			p.record.learn(e)
		}
	}
	for i, v := range verdicts {
		p := &x.pairings[v.Index]
		if v.Reason != "" {
			verdicts[i].Entry = p.original().record.id()
		}
		switch {
		case p.copyOf != nil:
			p.original().record.learn(x.entries[v.Index])
		case v.Kind == model.VerdictOld, v.Kind == model.VerdictNew:
			p.record.withheld = v.Kind == model.VerdictOld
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
