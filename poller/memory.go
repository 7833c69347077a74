package poller

import (
	"cmp"
	"encoding/binary"
	"slices"
)

const (
	memoryFormat = 1

	day          = 24 * 60 * 60 // seconds
	maxVersions  = 9            // of one entry: the first and the last eight
	maxDeparted  = 5000
	keepDeparted = 400 * day
)

// A memory is all that is known of a feed's entries. Its times are Unix seconds.
type memory struct {
	source    hash  // of the feed's URL
	baseline  int64 // when it was taken; zero before that
	oldest    int64 // the earliest date in the baseline, or zero
	forgotten int64 // entries dated before this may have been forgotten
	records   []record
}

// A record is one remembered entry.
type record struct {
	seen     int64     // when it was first listed
	left     int64     // when it left the feed; zero while it is listed
	versions []version // oldest first, at least one
}

// A version is one state of an entry.
type version struct {
	keys
	raw hash // of the bytes that last gave these keys, or zero
}

// recognise returns the versions that have one of the raw hashes.
func (m *memory) recognise(raws []hash) map[hash]*version {
	if m == nil || len(m.records) == 0 {
		return nil
	}
	known := make(map[hash]*version, len(raws))
	for _, raw := range raws {
		known[raw] = nil
	}
	for _, r := range m.records {
		for i := range r.versions {
			if _, wanted := known[r.versions[i].raw]; wanted {
				known[r.versions[i].raw] = &r.versions[i]
			}
		}
	}
	return known
}

func (r *record) any(match func(version) bool) bool { return slices.ContainsFunc(r.versions, match) }

func (r *record) learn(v version) {
	if i := slices.IndexFunc(r.versions, func(known version) bool { return known.keys == v.keys }); i >= 0 {
		r.versions[i].raw = v.raw
		return
	}
	if len(r.versions) >= maxVersions {
		r.versions = slices.Delete(r.versions, 1, 2)
	}
	r.versions = append(r.versions, v)
}

// forget drops the entries that left too long ago, or are too many. It keeps
// the rest in the order in which matching prefers them: those that are listed,
// then those that left last.
func (m *memory) forget(now int64) {
	slices.SortStableFunc(m.records, func(a, b record) int {
		return cmp.Or(cmp.Compare(min(a.left, 1), min(b.left, 1)), cmp.Compare(b.left, a.left))
	})
	keep, newest := 0, int64(0)
	for ; keep < len(m.records) && m.records[keep].left == 0; keep++ {
		newest = max(newest, m.records[keep].date())
	}
	for limit := min(keep+maxDeparted, len(m.records)); keep < limit && now-m.records[keep].left <= keepDeparted; {
		keep++
	}
	for _, r := range m.records[keep:] {
		if date := r.date(); date != 0 {
			// Neither a date in the future nor one that posts still carry may hide what is to come.
			m.forgotten = max(m.forgotten, min(date+1, r.seen, newest))
		}
	}
	m.records = m.records[:keep]
}

// date returns the latest that the entry has had.
func (r *record) date() (latest int64) {
	for _, v := range r.versions {
		latest = max(latest, v.date)
	}
	return latest
}

const packedVersionSize = 6*hashSize + 1 // at least

func (m *memory) pack() []byte {
	b := make([]byte, 0, 64+len(m.records)*(packedVersionSize+16))
	b = appendHash(append(b, memoryFormat), m.source)
	for _, n := range [...]int64{m.baseline, m.oldest, m.forgotten, int64(len(m.records))} {
		b = binary.AppendVarint(b, n)
	}
	for _, r := range m.records {
		for _, n := range [...]int64{r.seen - m.baseline, r.left, int64(len(r.versions))} {
			b = binary.AppendVarint(b, n)
		}
		for _, v := range r.versions {
			for _, h := range [...]hash{v.raw, v.guid, v.link, v.path, v.title, v.text} {
				b = appendHash(b, h)
			}
			b = binary.AppendVarint(b, v.date)
		}
	}
	return b
}

// unpackMemory reads what pack wrote. No data is an empty memory.
func unpackMemory(data []byte) (*memory, error) {
	if len(data) == 0 {
		return &memory{}, nil
	}
	u := unpack(data, memoryFormat)
	m := &memory{source: u.hash(), baseline: u.int(), oldest: u.int(), forgotten: u.int()}
	count := u.count(packedVersionSize)
	m.records = make([]record, count, count+4)
	all := make([]version, 0, len(u.rest)/packedVersionSize)
	for i := range m.records {
		r, start := record{seen: u.int() + m.baseline, left: u.int()}, len(all)
		for range u.count(packedVersionSize) {
			raw := u.hash()
			all = append(all, version{keys{guid: u.hash(), link: u.hash(), path: u.hash(), title: u.hash(), text: u.hash(), date: u.int()}, raw})
		}
		if r.versions = slices.Clip(all[start:]); len(r.versions) == 0 {
			u.fail()
		}
		m.records[i] = r
	}
	if len(u.rest) > 0 {
		u.fail()
	}
	if u.err != nil {
		return &memory{}, u.err
	}
	return m, nil
}
