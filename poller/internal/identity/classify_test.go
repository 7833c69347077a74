package identity

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/poller/internal/packed"
	"github.com/feedlatch/feedlatch/store/model"
)

const maxEntries = 50_000

const epoch = 1_800_000_007

// listing makes entries from lines of "guid|link|title|text|published|updated".
// The dates are days after the epoch, with no time of day if "d" follows, and the last may be left out.
func listing(lines ...string) (entries []Entry) {
	for _, line := range lines {
		f := strings.Split(line, "|")
		p := Fields{GUID: f[0], Title: f[2], Text: f[3]}
		if f[1] != "" {
			p.Link = "https://" + f[1]
		}
		p.Date = dayAfterEpoch(f[4])
		if len(f) > 5 {
			p.Updated = dayAfterEpoch(f[5])
		}
		e, _ := NewEntry(p, 0)
		entries = append(entries, e)
	}
	return entries
}

func dayAfterEpoch(written string) time.Time {
	number, timeless := strings.CutSuffix(written, "d")
	days, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return time.Time{}
	}
	date := time.Unix(epoch+int64(days*day), 0)
	if timeless {
		return date.Truncate(24 * time.Hour)
	}
	return date
}

func kinds(c Classification) string {
	var list []string
	for _, v := range slices.Backward(c.Verdicts) {
		list = append(list, string(v.Kind))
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
		{name: "only the spacing changes", before: lines{"1|a/1|A|x y|0"}, after: lines{"1|a/1|A|xy|0"}, want: "unchanged"},
		{name: "only the spelling of the link", before: lines{"|a/1|A|x|0"}, after: lines{"|WWW.a/1/?utm_x=1&gclid=2|A|x|0"}, want: "unchanged"},
		{name: "the text goes missing", before: lines{"1|a/1|A|x|0"}, after: lines{"1|a/1|A||0"}, want: "unchanged"},
		{name: "all but guid and date", before: lines{"1|a/1|A|x|0"}, after: lines{"1|a/2|B|y|0"}, want: "updated"},
		{name: "a guid alone", before: lines{"1|a/1|A|x|0"}, after: lines{"1|a/2|B|y|1"}, want: "new"},
		{name: "a guid, with no link or date against it", before: lines{"1||A||"}, after: lines{"1||B||"}, want: "updated"},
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
		m, p := &Memory{}, Policy{ByGUID: c.byGUID}
		Classify(m, listing(c.before...), p, epoch)
		got := Classify(m, listing(c.after...), p, epoch+3*day)
		equal(t, c.name, kinds(got), c.want)
		for _, v := range got.Verdicts {
			equal(t, c.name+": has a reason", v.Reason != "", v.Kind != model.VerdictUnchanged)
		}
	}
}

func TestBackfillTakesTheNewest(t *testing.T) {
	c := Classify(&Memory{}, listing("3||C||-97", "3||C||-97", "2||B||-98", "1||A||-99"), Policy{Backfill: 2}, epoch)
	equal(t, "verdicts", kinds(c), "new duplicate new baseline")
}

func TestBaselineTakenByAWrongClock(t *testing.T) {
	m := &Memory{}
	Classify(m, listing("1||A||0"), Policy{}, epoch+5000*day)
	equal(t, "verdicts", kinds(Classify(m, listing("2||B||1", "1||A||0", "0||Z||-99"), Policy{}, epoch+day)), "new unchanged old")
}

func numbered(from, to int, pattern string) []Entry {
	var lines []string
	for n := to - 1; n >= from; n-- {
		lines = append(lines, strings.ReplaceAll(pattern, "#", fmt.Sprint(n)))
	}
	return listing(lines...)
}

func TestMemoryIsBounded(t *testing.T) {
	t.Run("guids change with every poll", func(t *testing.T) {
		m := &Memory{}
		for poll := range 50 {
			Classify(m, numbered(0, 5, fmt.Sprint(poll, "-#|a/#|T#||0")), Policy{}, epoch)
		}
		equal(t, "records and versions", [2]int{len(m.records), len(m.records[0].versions)}, [2]int{5, maxVersions})
		equal(t, "the first is kept", kinds(Classify(m, numbered(0, 1, "0-#|a/#|T#||0"), Policy{}, epoch)), "unchanged")
	})
	t.Run("too many have left", func(t *testing.T) {
		m := &Memory{}
		for poll := range 8 {
			Classify(m, numbered(poll*1000, poll*1000+1000, fmt.Sprint("#|a/#|T#||", poll)), Policy{}, int64(epoch+poll*day+60))
		}
		equal(t, "records", len(m.records), 1000+maxDeparted)
		back := listing("x|a/x|X||7", "2000|a/2000|T2000||2", "1000|a/1000|T1000||1")
		equal(t, "verdicts", kinds(Classify(m, back, Policy{}, epoch+8*day)), "new unchanged old")
	})
	t.Run("one left long ago, misdated", func(t *testing.T) {
		m, pinned := &Memory{}, "0||Pinned||9000"
		Classify(m, listing(pinned, "1||A||9000"), Policy{}, epoch)
		Classify(m, listing(pinned), Policy{}, epoch+day)
		Classify(m, listing(pinned), Policy{}, epoch+402*day)
		equal(t, "records", len(m.records), 1)
		equal(t, "verdicts", kinds(Classify(m, listing(pinned, "2||B||402"), Policy{}, epoch+402*day)), "unchanged new")
	})
}

// A quadratic step would take billions of turns here, and so meet the test's timeout.
func TestFiftyThousandShareAKey(t *testing.T) {
	n := long.Or(maxEntries/10, maxEntries)
	for _, shared := range []keySet{guidKey, linkKey | pathKey, titleKey, guidKey | linkKey | pathKey | titleKey | dateKey} {
		t.Run(fmt.Sprintf("%06b", shared), func(t *testing.T) {
			t.Parallel()
			m := &Memory{}
			Classify(m, sharing(shared, 0, n), Policy{}, epoch)
			counts := map[model.VerdictKind]int{}
			for _, v := range Classify(m, sharing(shared, n/2, n), Policy{}, epoch).Verdicts {
				counts[v.Kind]++
			}
			equal(t, "verdicts", counts, map[model.VerdictKind]int{model.VerdictUnchanged: n / 2, model.VerdictNew: n / 2})
		})
	}
}

// sharing returns n entries that differ in all but the given keys.
func sharing(shared keySet, from, n int) []Entry {
	entries := make([]Entry, n)
	for i := range entries {
		value := func(key keySet) packed.Hash {
			if shared&key != 0 {
				return 1
			}
			return packed.Hash(from + i + 1)
		}
		entries[i].keys = keys{value(guidKey), value(linkKey), value(titleKey), value(textKey), value(pathKey), 0, epoch + int64(value(dateKey))}
	}
	return entries
}

func BenchmarkClassifySharedKeys(b *testing.B) {
	for _, n := range []int{500, 5000, maxEntries} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			before, after := sharing(linkKey|guidKey, 0, n), sharing(linkKey|guidKey, n/2, n)
			for b.Loop() {
				m := &Memory{}
				Classify(m, before, Policy{}, epoch)
				Classify(m, after, Policy{}, epoch)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/entry")
		})
	}
}
