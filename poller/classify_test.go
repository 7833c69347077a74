package poller

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

const epoch = 1_800_000_000

// listing makes entries from lines of "guid|link|title|text|days after the epoch".
func listing(lines ...string) (entries []entry) {
	for _, line := range lines {
		f := strings.Split(line, "|")
		p := &post{guid: f[0], title: f[2], summary: f[3]}
		if f[1] != "" {
			p.link = "https://" + f[1]
		}
		var days int64
		if _, err := fmt.Sscan(f[4], &days); err == nil {
			p.date = time.Unix(epoch+days*day, 0)
		}
		entries = append(entries, entry{version{keys: p.keys()}, p})
	}
	return entries
}

func kinds(c classification) string {
	var list []string
	for _, v := range slices.Backward(c.verdicts) {
		list = append(list, string(v.kind))
	}
	return strings.Join(list, " ")
}

func TestRules(t *testing.T) {
	type lines = []string
	for _, c := range []struct {
		name          string
		before, after lines
		want          string // newest first
		byGUID        bool
	}{
		{name: "only the date moves", before: lines{"1|a/1|A|x|0"}, after: lines{"1|a/1|A|x|1"}, want: "unchanged"},
		{name: "only the markup changes", before: lines{"1|a/1|A|x y|0"}, after: lines{"1|a/1|A|<p>x</p><p>y</p>|0"}, want: "unchanged"},
		{name: "only the spelling of the link", before: lines{"|a/1|A|x|0"}, after: lines{"|WWW.a/1/?utm_x=1&gclid=2|A|x|0"}, want: "unchanged"},
		{name: "the text goes missing", before: lines{"1|a/1|A|x|0"}, after: lines{"1|a/1|A||0"}, want: "unchanged"},
		{name: "all but guid and date", before: lines{"1|a/1|A|x|0"}, after: lines{"1|a/2|B|y|0"}, want: "updated"},
		{name: "a guid alone", before: lines{"1|a/1|A|x|0"}, after: lines{"1|a/2|B|y|1"}, want: "new"},
		{name: "a guid changes case", before: lines{"abc||A|x|0"}, after: lines{"ABC||A|x|0"}, want: "duplicate"},
		{name: "guids appear", before: lines{"|a/1|A|x|0"}, after: lines{"1|a/1|B|y|1"}, want: "updated"},
		{name: "guids vanish", before: lines{"1|a/1|A|x|0"}, after: lines{"|a/1|B|y|1"}, want: "updated"},
		{name: "edited and moved at once", before: lines{"1|a/1|A|x|0"}, after: lines{"2|b/2|A|y|0"}, want: "updated"},
		{name: "empty keys", before: lines{"1||A||"}, after: lines{"2||B||"}, want: "new"},
		{name: "nothing but guids", before: lines{"1||||"}, after: lines{"3||||", "2||||", "1||||"}, want: "new new unchanged"},
		{name: "a file moves host", before: lines{"|a/1.mp3|||0"}, after: lines{"|b/1.mp3|||0"}, want: "duplicate"},
		{
			name:   "two are no migration",
			before: lines{"2|a/2|B|y|0", "1|a/1|A|x|0"}, after: lines{"4|a/4|B|y|1", "3|a/3|A|x|1"}, want: "new new",
		},
		{
			name:   "a microblog migrates",
			before: lines{"3|a/3||z|0", "2|a/2||y|0", "1|a/1||x|0"}, after: lines{"6|b/6||z|1", "5|b/5||y|1", "4|b/4||x|1"},
			want: "duplicate duplicate duplicate",
		},
		{
			name:   "guids number the places",
			before: lines{"1|a|B|y|1", "2|a|A|x|0"}, after: lines{"1|a|C|z|2", "2|a|B|y|1", "3|a|A|x|0"}, want: "new duplicate duplicate",
		},
		{
			name:   "an incident recurs after it has left",
			before: lines{"2|a|Up|y|1", "1|a|Down|x|0"}, after: lines{"3|a|Down|x|2", "2|a|Up|y|1"}, want: "new unchanged",
		},
		{
			name:   "one link, and all guids and dates are rebuilt",
			before: lines{"2|a|Up|y|0", "1|a|Down|x|0"}, after: lines{"4|a|Up|y|1", "3|a|Down|x|1"}, want: "duplicate duplicate",
		},
		{name: "one entry is replaced", before: lines{"1|a|A|x|0"}, after: lines{"2|a|A|y|1"}, want: "new"},
		{name: "one entry is rebuilt and edited", before: lines{"1|a|A|x|0"}, after: lines{"2|a|A|y|0"}, want: "updated"},
		{
			name:   "a migration leaves one entry as it was",
			before: lines{"4|a/4|D|w|0", "3|a/3|C|z|0", "2|a/2|B|y|0", "1|a/1|A|x|0"},
			after:  lines{"4|a/4|D|w|0", "7|a/7|C|z|1", "6|a/6|B|y|1", "5|a/5|A|x|1"}, want: "duplicate duplicate duplicate unchanged",
		},
		{name: "a copy comes before the original", before: lines{"1||A|x|"}, after: lines{"2||A|x|", "1||A|x|"}, want: "duplicate unchanged"},
		{name: "fourteen days", before: lines{"1|a/1|A|x|0"}, after: lines{"2|a/2|B|y|-14", "3|a/3|C|z|-15"}, want: "new old"},
		{
			name:   "a baseline dated in the future",
			before: lines{"1|a/1|A|x|90"}, after: lines{"4|a/4|D||3", "3|a/3|C||2", "2|a/2|B||1"}, want: "new new new",
		},
		{name: "by guid: another", byGUID: true, before: lines{"1|a/1|A|x|0"}, after: lines{"2|a/1|A|x|0", "3|a/3|B|y|-99"}, want: "new new"},
		{name: "by guid: the same", byGUID: true, before: lines{"1|a/1|A|x|0"}, after: lines{"1|a/2|B|y|2", "1|a/3|C|z|1"}, want: "updated duplicate"},
		{name: "by guid: none", byGUID: true, before: lines{"|a/1|A|x|0"}, after: lines{"|a/2|A|x|1", "|a/1|B|x|0"}, want: "new updated"},
	} {
		m, p := &memory{}, policy{byGUID: c.byGUID}
		classify(m, listing(c.before...), p, epoch)
		got := classify(m, listing(c.after...), p, epoch+3*day)
		equal(t, c.name, kinds(got), c.want)
		for _, v := range got.verdicts {
			equal(t, c.name+": has a reason", v.reason != "", v.kind != store.VerdictUnchanged)
		}
	}
}

func TestBackfillTakesTheNewest(t *testing.T) {
	c := classify(&memory{}, listing("3||C||-97", "3||C||-97", "2||B||-98", "1||A||-99"), policy{backfill: 2}, epoch)
	equal(t, "verdicts", kinds(c), "new duplicate new baseline")
}

func TestBaselineTakenByAWrongClock(t *testing.T) {
	m := &memory{}
	classify(m, listing("1||A||0"), policy{}, epoch+5000*day)
	equal(t, "verdicts", kinds(classify(m, listing("2||B||1", "1||A||0", "0||Z||-99"), policy{}, epoch+day)), "new unchanged old")
}

func numbered(from, to int, pattern string) []entry {
	var lines []string
	for n := to - 1; n >= from; n-- {
		lines = append(lines, strings.ReplaceAll(pattern, "#", fmt.Sprint(n)))
	}
	return listing(lines...)
}

func TestMemoryIsBounded(t *testing.T) {
	t.Run("guids change with every poll", func(t *testing.T) {
		m := &memory{}
		for poll := range 50 {
			classify(m, numbered(0, 5, fmt.Sprint(poll, "-#|a/#|T#||0")), policy{}, epoch)
		}
		equal(t, "records and versions", [2]int{len(m.records), len(m.records[0].versions)}, [2]int{5, maxVersions})
		equal(t, "the first is kept", kinds(classify(m, numbered(0, 1, "0-#|a/#|T#||0"), policy{}, epoch)), "unchanged")
	})
	t.Run("too many have left", func(t *testing.T) {
		m := &memory{}
		for poll := range 8 {
			classify(m, numbered(poll*1000, poll*1000+1000, fmt.Sprint("#|a/#|T#||", poll)), policy{}, int64(epoch+poll*day+60))
		}
		equal(t, "records", len(m.records), 1000+maxDeparted)
		back := listing("x|a/x|X||7", "2000|a/2000|T2000||2", "1000|a/1000|T1000||1")
		equal(t, "verdicts", kinds(classify(m, back, policy{}, epoch+8*day)), "new unchanged old")
	})
	t.Run("one left long ago, misdated", func(t *testing.T) {
		m, pinned := &memory{}, "0||Pinned||9000"
		classify(m, listing(pinned, "1||A||9000"), policy{}, epoch)
		classify(m, listing(pinned), policy{}, epoch+day)
		classify(m, listing(pinned), policy{}, epoch+402*day)
		equal(t, "records", len(m.records), 1)
		equal(t, "verdicts", kinds(classify(m, listing(pinned, "2||B||402"), policy{}, epoch+402*day)), "unchanged new")
	})
}

// A quadratic step would take billions of turns here, and so meet the test's timeout.
func TestFiftyThousandShareAKey(t *testing.T) {
	for _, shared := range []keySet{guidKey, linkKey | pathKey, titleKey, guidKey | linkKey | pathKey | titleKey | dateKey} {
		t.Run(fmt.Sprintf("%06b", shared), func(t *testing.T) {
			t.Parallel()
			m := &memory{}
			classify(m, sharing(shared, 0, maxEntries), policy{}, epoch)
			counts := map[store.VerdictKind]int{}
			for _, v := range classify(m, sharing(shared, maxEntries/2, maxEntries), policy{}, epoch).verdicts {
				counts[v.kind]++
			}
			strangers := store.VerdictNew
			if shared&dateKey != 0 {
				strangers = store.VerdictUpdated
			}
			equal(t, "verdicts", counts, map[store.VerdictKind]int{store.VerdictUnchanged: maxEntries / 2, strangers: maxEntries / 2})
		})
	}
}

// sharing returns n entries that differ in all but the given keys.
func sharing(shared keySet, from, n int) []entry {
	entries := make([]entry, n)
	for i := range entries {
		value := func(key keySet) hash {
			if shared&key != 0 {
				return 1
			}
			return hash(from + i + 1)
		}
		entries[i].keys = keys{value(guidKey), value(linkKey), value(titleKey), value(textKey), value(pathKey), epoch + int64(value(dateKey))}
	}
	return entries
}

// A publisher acts at random, changing one thing between two polls.
type publisher struct {
	*rand.Rand
	posts               []*simulated
	listed, dropped     []*simulated
	host, build, scheme int
	now                 int64
}

type simulated struct {
	id, titleEdits, textEdits int
	date                      int64
}

func (p *publisher) act() {
	p.now += 3600
	i := p.IntN(len(p.listed))
	switch p.IntN(12) {
	case 0:
		p.listed[i].titleEdits++
	case 1:
		p.listed[i].textEdits++
		p.listed[i].date = p.now
	case 2:
		p.Shuffle(len(p.listed), func(a, b int) { p.listed[a], p.listed[b] = p.listed[b], p.listed[a] })
	case 3:
		if len(p.listed) > 3 {
			p.dropped = append(p.dropped, p.listed[i])
			p.listed = slices.Delete(p.listed, i, i+1)
		}
	case 4:
		p.listed, p.dropped = append(p.listed, p.dropped...), nil
	case 5:
		p.build++
	case 6:
		p.host++
	case 7: // an import into other software
		p.host, p.build, p.scheme = p.host+1, p.build+1, p.scheme+1
		for _, s := range p.listed {
			s.date = p.now
		}
	default:
		p.post()
	}
}

func (p *publisher) post() {
	s := &simulated{id: len(p.posts), date: p.now}
	p.posts, p.listed = append(p.posts, s), slices.Insert(p.listed, 0, s)
	if len(p.listed) > 8 {
		p.listed = p.listed[:8]
	}
}

func (p *publisher) document() []byte {
	var items strings.Builder
	for _, s := range p.listed {
		fmt.Fprintf(&items, `<item><guid>%d-%d</guid><link>https://h%d.example.org/%d/%[2]d</link><title>%[2]d take %[5]d</title>`+
			`<description>Text %[2]d.%[6]d</description><pubDate>%s</pubDate></item>`,
			p.build, s.id, p.host, p.scheme, s.titleEdits, s.textEdits, time.Unix(s.date, 0).UTC().Format(time.RFC3339))
	}
	return []byte(channel(items.String()))
}

func TestEachPostIsAnnouncedOnce(t *testing.T) {
	for seed := range uint64(60) {
		p := &publisher{Rand: rand.New(rand.NewPCG(seed, 0)), now: epoch}
		for range 4 {
			p.post()
		}
		var stored, previous []byte
		announced := map[string]int{}
		poll := func(document []byte) {
			m, err := unpackMemory(stored)
			check(t, err)
			doc, err := parse(document, "", testBase, m)
			check(t, err)
			for _, v := range classify(m, doc.entries, policy{backfill: 4}, p.now).verdicts {
				if v.kind == store.VerdictNew {
					announced[strings.Fields(v.post.title)[0]]++
				}
			}
			stored = m.pack()
		}
		for range 60 {
			document := p.document()
			if poll(document); previous != nil && p.IntN(5) == 0 {
				poll(previous) // a stale cache
			}
			previous = document
			p.act()
		}
		poll(p.document())
		for _, s := range p.posts {
			equal(t, fmt.Sprintf("seed %d: announcements of post %d", seed, s.id), announced[fmt.Sprint(s.id)], 1)
		}
	}
}
