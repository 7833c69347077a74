package identity

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
)

const (
	memoryFormat      = 2
	packedVersionSize = 6*packed.HashSize + 1 // at least

	// A record's flags. Those from format1Flag up are one for each version.
	withheldFlag = 1
	format1Flag  = 2
)

// Pack returns m as it is stored.
func (m *Memory) Pack() []byte {
	b := make([]byte, 0, 64+len(m.records)*(packedVersionSize+28))
	b = packed.AppendHash(append(b, memoryFormat), m.source)
	for _, n := range [...]int64{m.baseline, m.forgotten, int64(len(m.records))} {
		b = binary.AppendVarint(b, n)
	}
	for _, r := range m.records {
		for _, n := range [...]int64{r.seen - m.baseline, r.left, int64(len(r.versions))} {
			b = binary.AppendVarint(b, n)
		}
		var flags int64
		if r.withheld {
			flags = withheldFlag
		}
		for i, v := range r.versions {
			for _, h := range [...]packed.Hash{v.raw, v.guid, v.link, v.path, v.title, v.text} {
				b = packed.AppendHash(b, h)
			}
			b = binary.AppendVarint(b, v.date)
			if v.format1 {
				flags |= format1Flag << i
			}
		}
		b = packed.AppendHash(b, r.slug)
		b = binary.AppendVarint(b, r.modified-r.date())
		b = binary.AppendVarint(b, flags)
	}
	return b
}

// Unpack reads what Pack wrote, in this format or an earlier one. No data is an
// empty memory, which is also what comes with an error.
func Unpack(data []byte) (*Memory, error) {
	if len(data) == 0 {
		return &Memory{}, nil
	}
	format1 := data[0] == 1
	in := packed.NewReader(data, memoryFormat)
	m := &Memory{source: in.Hash(), baseline: in.Int()}
	if format1 {
		in.Int() // the earliest date in the baseline
	}
	m.forgotten = in.Int()
	count := in.Count(packedVersionSize)
	m.records = make([]record, count, count+4)
	all := make([]version, 0, in.Len()/packedVersionSize)
	for i := range m.records {
		r := record{seen: in.Int() + m.baseline, left: in.Int()}
		start := len(all)
		for range in.Count(packedVersionSize) {
			v := version{raw: in.Hash()}
			v.keys = keys{guid: in.Hash(), link: in.Hash(), path: in.Hash(), title: in.Hash(), text: in.Hash(), date: in.Int()}
			all = append(all, v)
		}
		r.versions = slices.Clip(all[start:])
		if len(r.versions) == 0 || len(r.versions) > maxVersions {
			in.Fail()
		}
		r.modified = r.date()
		flags := int64(^withheldFlag)
		if !format1 {
			r.slug = in.Hash()
			r.modified += in.Int()
			flags = in.Int()
		}
		r.withheld = flags&withheldFlag != 0
		for n := range r.versions {
			r.versions[n].format1 = flags&(format1Flag<<n) != 0
		}
		m.records[i] = r
	}
	if in.Len() > 0 {
		in.Fail()
	}
	if in.Err() != nil {
		return &Memory{}, in.Err()
	}
	if format1 {
		m.guessOrder()
	}
	return m, nil
}

// guessOrder puts the newest listed entries first, as most documents do.
// Format 1 did not keep their order.
func (m *Memory) guessOrder() {
	listed := m.records
	if end := slices.IndexFunc(listed, func(r record) bool { return !r.listed() }); end >= 0 {
		listed = listed[:end]
	}
	slices.SortStableFunc(listed, func(a, b record) int { return cmp.Compare(b.age(), a.age()) })
}

// HasFormat1 reports whether some keys are still from a memory of format 1, so
// that entries need their [Format1]. A nil memory has none.
func (m *Memory) HasFormat1() bool {
	return m != nil && slices.ContainsFunc(m.records, func(r record) bool {
		return slices.ContainsFunc(r.versions, func(v version) bool { return v.format1 })
	})
}

// upgrade gives today's keys to the versions that an earlier reader made, if their bytes
// are in the document, so that a change in how they are read is no change to them.
func (m *Memory) upgrade(entries []Entry) {
	byRaw := map[packed.Hash]*Entry{}
	for i := range entries {
		if raw := entries[i].format1.Raw; raw != 0 {
			byRaw[raw] = &entries[i]
		}
		if raw := entries[i].raw; raw != 0 && m.renewing {
			byRaw[raw] = &entries[i]
		}
	}
	if len(byRaw) == 0 {
		return
	}
	for i := range m.records {
		r := &m.records[i]
		for n, v := range r.versions {
			if e := byRaw[v.raw]; e != nil && (v.format1 || m.renewing) {
				r.versions[n] = e.version
				r.modified = max(r.modified, e.modified)
			}
		}
	}
}
