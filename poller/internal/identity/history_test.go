package identity

import (
	"fmt"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
)

// A step is one poll: its day, what is listed, and the verdicts, newest first.
type step struct {
	day     float64
	listed  []string
	want    string
	url     packed.Hash
	written int64 // when the document says that it was
}

type l = []string

const a, b, c = "1|a/1|A|x|-3", "2|a/2|B|y|-2", "3|a/3|C|z|-1"

var article = strings.Repeat("tide ", longText)

func TestHistories(t *testing.T) {
	play(t, map[string][]step{
		"a new slug and date": {
			{listed: l{"3|a/low-tdie|C|z|-1", b, a}},
			{listed: l{"9|a/low-tide|C|z|0", b, a}, want: "duplicate unchanged unchanged"},
		},
		"a new slug, with no text and no date": {
			{listed: l{"3|a/low-tdie|C||", "2|a/2|B||", "1|a/1|A||"}},
			{listed: l{"9|a/low-tide|C||", "2|a/2|B||", "1|a/1|A||"}, want: "duplicate unchanged unchanged"},
		},
		"a new slug loses its date, and goes to the other end": {
			{listed: l{a, b, c}},
			{listed: l{"9|a/9|C|z|", a, b}, want: "unchanged unchanged duplicate"},
		},
		"a new date in the link, and an edit": {
			{listed: l{"3|a/26/low-tide/|C|" + article + "|-1", b, a}},
			{listed: l{"9|a/27/low-tide/|C|" + article + "again|0", b, a}, want: "updated unchanged unchanged"},
		},
		"a warning is replaced by the next": {
			{listed: l{"3|a/alert-3|Gale|z|-1", b, a}},
			{listed: l{"9|a/alert-9|Gale|w|0", b, a}, want: "new unchanged unchanged"},
		},
		"a new slug and title for an article": {
			{listed: l{"3|a/3|C|" + article + "|-1d", b, a}},
			{listed: l{"9|a/9|D|" + article + "|-1d", b, a}, want: "updated unchanged unchanged"},
		},
		"the next episode replaces the last, with the show's text": {
			{listed: l{"3|a/3|Monday|" + article + "|-1", b, a}},
			{listed: l{"9|a/9|Tuesday|" + article + "|0", b, a}, want: "new unchanged unchanged"},
		},
		"the only article gets a new slug": {
			{listed: l{"1|a/low-tdie|A|" + article + "|-1"}},
			{listed: l{"9|a/low-tide|A|" + article + "|0"}, want: "duplicate"},
		},
		"the only article gets a new guid and is edited": {
			{day: 1, listed: l{"1|a/1|A|" + article + "|0"}},
			{day: 1, listed: l{"9|a/1|A|" + article + " more|0.1"}, want: "updated"},
		},
		"a long bulletin is replaced": {
			{listed: l{"1|a/1|A|" + article + "|0"}},
			{day: 1, listed: l{"9|a/1|A|" + article + " more|0.1"}, want: "new"},
		},
		"a bulletin follows one that was dated next year": {
			{listed: l{"1|a/1|A|x|365"}},
			{day: 1, listed: l{"2|a/1|A|y|1"}, want: "new"},
		},
		"a weekly thread pushes out the last": {
			{listed: l{c, b, a}},
			{day: 4, listed: l{"9|a/9|A|x|4", c, b}, want: "new unchanged unchanged"},
		},
		"and does so below a pinned post": {
			{listed: l{"0|a/0|P|p|-900", c, b, a}},
			{day: 4, listed: l{"0|a/0|P|p|-900", "9|a/9|A|x|4", c, b}, want: "new unchanged unchanged unchanged"},
		},
		"and without dates, oldest first": {
			{listed: l{"1|a/1|A|x|", "2|a/2|B|y|", "3|a/3|C|z|"}},
			{day: 4, listed: l{"2|a/2|B|y|", "3|a/3|C|z|", "9|a/9|A|x|"}, want: "new unchanged unchanged"},
		},
		"only the latest build is listed": {
			{listed: l{"1|a/1|Passed|Green|0"}},
			{day: 1, listed: l{"2|a/2|Passed|Green|1"}, want: "new"},
		},
		"a package's next version takes its link": {
			{listed: l{"p-1.2|a/p|P 1.2|x|-1", b}},
			{listed: l{"p-1.3|a/p|P 1.3|w|0", b}, want: "new unchanged"},
		},
		"an article is listed again with a later date": {
			{listed: l{"|a/1|A|" + article + "|-1"}},
			{listed: l{"|a/1|A|" + article + "|0", "|a/1|A|" + article + "|-1"}, want: "duplicate unchanged"},
		},
		"two builds on a day that has no time": {
			{listed: l{"2|a/2|Passed|Green|0d", a}},
			{listed: l{"3|a/3|Passed|Green|0d", "2|a/2|Passed|Green|0d", a}, want: "new unchanged unchanged"},
		},

		"old is counted from now": {
			{listed: l{a}},
			{day: 900, listed: l{"4|a/4|D|w|900", a}, want: "new unchanged"},
			{day: 901, listed: l{"4|a/4|D|w|900", "7|a/7|G|t|871", "5|a/5|E|v|870", "6|a/6|F|u|300", "8|a/8|H|s|860", a}, want: "unchanged new old old old unchanged"},
		},
		"an advisory is inserted under the date of its discovery": {
			{listed: l{c, b, "1|a/1|A|x|-60"}},
			{listed: l{c, b, "4|a/4|D|w|-45", "1|a/1|A|x|-60", "5|a/5|E|v|-70"}, want: "unchanged unchanged new unchanged old"},
		},
		"a slow blog's latest": {
			{listed: l{a}},
			{day: 900, listed: l{"5|a/5|E|v|811", "6|a/6|F|u|809", a}, want: "new old unchanged"},
		},
		"last year's date is mended": {
			{listed: l{b, a}},
			{listed: l{"4|a/4|D|w|-365", b, a}, want: "unchanged unchanged old"},
			{day: 1, listed: l{"4|a/4|D|w|0", b, a}, want: "new unchanged unchanged"},
			{day: 2, listed: l{"4|a/4|D|w|2", b, a}, want: "unchanged unchanged unchanged"},
		},
		"an old post takes the build's date with all others": {
			{listed: l{b}},
			{listed: l{"4|a/4|D|w|-365", b}, want: "unchanged old"},
			{day: 1, listed: l{"4|a/4|D|w|1", "2|a/2|B|y|1"}, want: "unchanged unchanged"},
		},
		"a post from the archive is dated by its last edit": {
			{listed: l{c, b}},
			{listed: l{c, b, a, "4|a/4|D|w|-4"}, want: "unchanged unchanged old old"},
			{day: 1, listed: l{"4|a/4|D|w|1", c, b, a}, want: "unchanged unchanged unchanged unchanged"},
		},
		"a revised advisory": {
			{listed: l{c, b, a}},
			{listed: l{"4|a/4|D|w|-40|0", c, b}, want: "unchanged unchanged new"},
		},
		"an advisory is first listed at its revision": {
			{listed: l{c, b, a}},
			{listed: l{"4|a/4|D|w|-95|0", "5|a/5|E|v|-360|0", "6|a/6|F|u|-900|0", "7|a/7|G|t|-96|-94", c, b, "8|a/8|H|s|-901|0"}, want: "unchanged unchanged new old new new old"},
		},
		"or is old at first, and revised later": {
			{listed: l{c, b}},
			{listed: l{c, b, "4|a/4|D|w|-95"}, want: "unchanged unchanged old"},
			{day: 1, listed: l{c + "|1", b + "|1", "4|a/4|D|v|-95|1"}, want: "unchanged unchanged updated"}, // only a build
			{day: 2, listed: l{"4|a/4|D|u|-95|2", c, b}, want: "unchanged unchanged new"},
			{day: 3, listed: l{"4|a/4|D|t|-95|3", c, b}, want: "unchanged unchanged updated"},
		},
		"a build's time is no revision": {
			{listed: l{c}},
			{listed: l{c + "|0", "4|a/4|D|w|-40|0"}, want: "unchanged old"},
		},

		"a status goes back and forth": {
			{listed: l{"1|a|Up|x|0"}},
			{day: 1, listed: l{"1|a|Down|y|1"}, want: "updated"},
			{day: 2, listed: l{"1|a|Up|x|2"}, want: "updated"},
			{day: 2, listed: l{"1|a|Down|y|1"}, want: "unchanged"}, // a stale cache
			{day: 3, listed: l{"1|a|Up|x|3"}, want: "unchanged"},
			{day: 4, listed: l{"1|a|Down|y|4"}, want: "updated"},
		},
		"and only its updated date moves": {
			{listed: l{"1|a|Up|x|0|0"}},
			{day: 1, listed: l{"1|a|Down|y|0|1"}, want: "updated"},
			{day: 2, listed: l{"1|a|Up|x|0|2"}, want: "updated"},
			{day: 3, listed: l{"1|a|Down|y|0|3"}, want: "updated"},
			{day: 4, listed: l{"1|a|Down|y|0|4"}, want: "unchanged"},
		},
		"and has a new guid each time": {
			{listed: l{"1|a|Up|x|0"}},
			{day: 1, listed: l{"2|a|Down|y|1"}, want: "new"},
			{day: 2, listed: l{"3|a|Up|x|2"}, want: "new"},
			{day: 3, listed: l{"4|a|Down|y|3"}, want: "new"},
		},

		"the URL changes to a longer feed": {
			{listed: l{"3|a/3|C|z|-4", "1|a/1|A|x|-9"}},
			{url: 2, listed: l{"5|a/5|E|v|0", "4|a/4|D|w|-2", "3|a/3|C|z|-4", "2|a/2|B|y|-5"}, want: "new baseline unchanged baseline"},
		},
		"to a longer feed without dates": {
			{listed: l{"3|a/3|C|z|"}},
			{url: 2, listed: l{"3|a/3|C|z|", "2|a/2|B|y|", "1|a/1|A|x|"}, want: "unchanged baseline baseline"},
		},
		"to another site and back": {
			{listed: l{"1|a/1|A|x|-1"}},
			{url: 2, day: 1, listed: l{"7|b/7|G|g|1"}, want: "baseline"},
			{day: 2, listed: l{"2|a/2|B|y|0", "1|a/1|A|x|-1"}, want: "new unchanged"},
		},
		"to the same feed, after a week of failures": {
			{listed: l{b, a}},
			{url: 2, day: 7, listed: l{"4|a/4|D|w|2", b, a}, want: "new unchanged unchanged"},
		},
	})
}

// play polls each history through a stored memory.
func play(t *testing.T, histories map[string][]step) {
	for name, steps := range histories {
		t.Run(name, func(t *testing.T) {
			var stored []byte
			for n, s := range steps {
				m, err := Unpack(stored)
				check(t, err)
				got := Classify(m, listing(s.listed...), Policy{Source: s.url, Written: s.written}, epoch+int64(s.day*day))
				if n > 0 {
					equal(t, fmt.Sprint("poll ", n+1), kinds(got), s.want)
				}
				stored = m.Pack()
			}
		})
	}
}
