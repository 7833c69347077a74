package identity

import (
	"cmp"
	"slices"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
)

const (
	memoryFormat      = 4
	packedVersionSize = 6*packed.HashSize + 1 // at least
)

// A record's flags.
const (
	withheldFlag = 1 << iota
	waitingFlag
	wordedSlugFlag
	unsketchedFlag
	returnsFlag // its returns follow
	inBaselineFlag
)

// A version's flags.
const (
	format1Flag = 1 << iota
	copiedFlag
	pageFlag   // its page follows
	noPageFlag // it has none; without either flag, the page is the path
)

func flag(bit int64, set bool) int64 {
	if set {
		return bit
	}
	return 0
}

// Pack returns m as it is stored.
func (m *Memory) Pack() []byte {
	b := make([]byte, 0, 64+len(m.records)*(packedVersionSize+48))
	b = packed.AppendHash(append(b, memoryFormat), m.source)
	b = packed.AppendInts(b, m.baseline, m.forgotten, m.written, flag(1, m.emptied), int64(m.picks), int64(m.blankPage))
	b = packed.AppendInts(b, int64(len(m.records)))
	for i := range m.records {
		r := &m.records[i]
		b = packed.AppendInts(b, r.seen-m.baseline, r.left, int64(len(r.versions)))
		for _, v := range r.versions {
			b = v.appendTo(b)
		}
		hasReturns := r.returns != returns{}
		flags := flag(withheldFlag, r.withheld) | flag(waitingFlag, r.returns.waiting) | flag(returnsFlag, hasReturns)
		flags |= flag(wordedSlugFlag, r.sketch.wordedSlug) | flag(unsketchedFlag, r.unsketched) | flag(inBaselineFlag, r.inBaseline)
		b = packed.AppendInts(b, flags, r.modified-r.date(), int64(r.id-firstID(r.seen)))
		b = packed.AppendInts(b, int64(r.sketch.title), int64(r.sketch.text), int64(r.sketch.titleNumbers), int64(r.sketch.slugNumbers))
		if hasReturns {
			b = packed.AppendInts(b, r.returns.count, r.returns.last)
		}
	}
	return b
}

func (v *version) appendTo(b []byte) []byte {
	for _, h := range [...]packed.Hash{v.raw, v.guid, v.link, v.path, v.title, v.text} {
		b = packed.AppendHash(b, h)
	}
	ownPage := v.page != 0 && v.page != v.path
	flags := flag(format1Flag, v.format1) | flag(copiedFlag, v.copied) | flag(pageFlag, ownPage) | flag(noPageFlag, v.page == 0)
	b = packed.AppendInts(b, v.date, flags)
	if ownPage {
		b = packed.AppendHash(b, v.page)
	}
	return b
}

// Unpack reads what Pack wrote, in this format or an earlier one. No data is an
// empty memory, which is also what comes with an error.
func Unpack(data []byte) (*Memory, error) {
	if len(data) == 0 {
		return &Memory{}, nil
	}
	format := data[0]
	in := packed.NewReader(data, memoryFormat)
	m := &Memory{source: in.Hash(), baseline: in.Int()}
	if format == 1 {
		in.Int() // the earliest date in the baseline
	}
	m.forgotten = in.Int()
	if format >= 3 {
		m.written, m.emptied = in.Int(), in.Int() != 0
		m.picks, m.blankPage = packed.Hash(in.Int()), packed.Hash(in.Int())
	}
	count := in.Count(packedVersionSize)
	m.records = make([]record, count, count+4)
	all := make([]version, 0, min(in.Len()/packedVersionSize, 2*count))
	for i := range m.records {
		r := &m.records[i]
		r.seen, r.left = in.Int()+m.baseline, in.Int()
		start := len(all)
		for range in.Count(packedVersionSize) {
			all = append(all, readVersion(&in, format))
		}
		r.versions = slices.Clip(all[start:])
		if len(r.versions) == 0 || len(r.versions) > maxVersions {
			in.Fail()
		}
		r.id, r.modified, r.unsketched = firstID(r.seen)+uint64(i), r.date(), true
		r.readRest(&in, format)
		r.inBaseline = r.inBaseline || format < 4 // Those did not say, and a post in doubt is announced.
	}
	if in.Len() > 0 {
		in.Fail()
	}
	if in.Err() != nil {
		return &Memory{}, in.Err()
	}
	if format == 1 {
		m.guessOrder()
	}
	return m, nil
}

func readVersion(in *packed.Reader, format byte) version {
	v := version{raw: in.Hash(), format1: format == 1}
	v.keys = keys{guid: in.Hash(), link: in.Hash(), path: in.Hash(), title: in.Hash(), text: in.Hash(), date: in.Int()}
	if format < 3 {
		return v
	}
	flags := in.Int()
	v.format1, v.copied = flags&format1Flag != 0, flags&copiedFlag != 0
	if flags&pageFlag != 0 {
		v.page = in.Hash()
	} else if flags&noPageFlag == 0 {
		v.page = v.path
	}
	return v
}

// readRest reads what follows a record's versions.
func (r *record) readRest(in *packed.Reader, format byte) {
	switch format {
	case 2:
		in.Hash() // of the link's last part
		r.modified += in.Int()
		flags := in.Int() // and above withheldFlag, whether each version is of format 1
		r.withheld = flags&withheldFlag != 0
		for n := range r.versions {
			r.versions[n].format1 = flags&(2<<n) != 0
		}
	case 3, 4:
		flags := in.Int()
		r.withheld, r.returns.waiting = flags&withheldFlag != 0, flags&waitingFlag != 0
		r.unsketched, r.inBaseline = flags&unsketchedFlag != 0, flags&inBaselineFlag != 0
		r.modified += in.Int()
		r.id = firstID(r.seen) + uint64(in.Int())
		r.sketch = sketch{wordSet(in.Int()), wordSet(in.Int()), flags&wordedSlugFlag != 0, uint16(in.Int()), uint16(in.Int())}
		if flags&returnsFlag != 0 {
			r.returns.count, r.returns.last = in.Int(), in.Int()
		}
	}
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
				r.versions[n].copied = v.copied
				r.modified = max(r.modified, e.modified)
			}
		}
	}
}
