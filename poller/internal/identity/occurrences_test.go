package identity

import (
	"slices"
	"testing"
)

func TestWhatComesBackIsANewOccurrence(t *testing.T) {
	const other = "8|a/status|Maintenance|Tonight|-9"
	play(t, map[string][]step{
		"beside another open incident": {
			{listed: l{"1|a/status|Down|Errors|-1", other}},
			{listed: l{other}, want: "unchanged"},
			{day: 1, listed: l{"2|a/status|Down|Errors|1", other}, want: "new unchanged"},
			{day: 2, listed: l{"3|a/status|Down|Errors|2", other}, want: "new unchanged"},
		},
		"at a link of its own": {
			{listed: l{"1|a/parts/api-2|Down|Errors|-1", other}},
			{listed: l{other}, want: "unchanged"},
			{day: 1, listed: l{"2|a/parts/api-2|Down|Errors|1", other}, want: "new unchanged"},
		},
		"as the only entry, with no empty document between": {
			{listed: l{"1|a/status|Down|Errors|-1"}},
			{day: 1, listed: l{"2|a/status|Down|Errors|1"}, want: "new"},
		},
		"under a guid that names the line": {
			{listed: l{"u4|a/status|U4 delayed|Signal fault|-1", other}},
			{listed: l{other}, want: "unchanged"},
			{day: 1, listed: l{"u4|a/status|U4 delayed|Police action|1", other}, want: "new unchanged"},
			{day: 2, listed: l{"u4|a/status|U4 delayed|Over soon|2", other}, want: "updated unchanged"},
		},
		"but not a post that has its own link": {
			{listed: l{b, a}},
			{listed: l{c, b}, want: "new unchanged"},
			{listed: l{"1|a/1|A|more|0", c}, want: "updated unchanged"},
		},
		"without dates": {
			{listed: l{"1|a/status|Down|Errors|"}},
			{},
			{listed: l{"2|a/status|Down|Errors|"}, want: "new"},
		},
		"on the same day, which has no time": {
			{listed: l{"1|a/status|Down|Errors|0d"}},
			{},
			{listed: l{"2|a/status|Down|Errors|0d"}, want: "new"},
		},
		"without guids": {
			{listed: l{"|a/status|Down|Errors|-1"}},
			{},
			{day: 1, listed: l{"|a/status|Down|Errors|1"}, want: "new"},
			{},
			{day: 1, listed: l{"|a/status|Down|Errors|1"}, want: "unchanged"},
		},
		"three at once": {
			{listed: l{"3|a/status|Mail|Errors|-1", "2|a/status|Web|Errors|-2", "1|a/status|API|Errors|-3"}},
			{},
			{day: 3, listed: l{"6|a/status|Mail|Errors|3", "5|a/status|Web|Errors|2.9", "4|a/status|API|Errors|2.8"}, want: "new new new"},
		},
		"three at one moment, with links of their own": {
			{listed: l{"3|a/3|Frost in the west|Cold|-1", "2|a/2|Frost in the east|Cold|-1", "1|a/1|Frost in the north|Cold|-1"}},
			{},
			{day: 1, listed: l{"6|a/6|Frost in the west|Cold|1", "5|a/5|Frost in the east|Cold|1", "4|a/4|Frost in the north|Cold|1"}, want: "new new new"},
		},
		"warnings without ids are given again in one batch": {
			{listed: l{"||Wye|Levels rise to 3 m|0", "||Leach|Levels rise to 2 m|0", "||Churn|Levels rise to 1 m|0"}},
			{day: 1, listed: l{"||Wye|Levels rise to 4 m|1", "||Leach|Levels rise to 3 m|1", "||Churn|Levels rise to 2 m|1"}, want: "new new new"},
		},
		"reports in stock words are filed in one second": {
			{listed: l{"1|a/1|Pothole|Deep|-1", b}},
			{listed: l{"4|a/4|Pothole|Deep|0", "3|a/3|Pothole|Deep|0", "1|a/1|Pothole|Deep|-1", b}, want: "new new unchanged unchanged"},
		},
		"and a few are like those of the batch before": {
			{listed: l{"a|a/a|A|x|0", "b|a/b|B|x|0", "c|a/c|C|x|0", "d|a/d|D|x|0", "e|a/e|E|x|0", "f|a/f|F|x|0"}},
			{day: 1, listed: l{"g|a/g|A|x|1", "h|a/h|B|x|1", "i|a/i|C|x|1", "j|a/j|J|x|1", "k|a/k|K|x|1", "l|a/l|L|x|1"}, want: "new new new new new new"},
		},
		"a release takes the place, the notes and the date of its candidate": {
			{listed: l{"rc|a/v2-rc.1|v2.0.0-rc.1|Notes|-1", b}},
			{listed: l{"final|a/v2|v2.0.0|Notes|-1", b}, want: "new unchanged"},
		},
		"a show without dates": {
			{listed: l{"3|a/3|Show|w|", "1|a/1|A|x|"}},
			{listed: l{"4|a/4|Show|w|", "1|a/1|A|x|"}, want: "new unchanged"},
		},
		"a show at one link passes for a post that was made anew only once": {
			{listed: l{"3|a/news-now|News|w|-1", b, a}},
			{listed: l{"4|a/news-now|News|w|0", b, a}, want: "duplicate unchanged unchanged"},
			{day: 1, listed: l{"5|a/news-now|News|w|1", b, a}, want: "new unchanged unchanged"},
			{day: 2, listed: l{"6|a/news-now|News|w|2", b, a}, want: "new unchanged unchanged"},
		},
		"among rows that get new guids and dates at each fetch": {
			{listed: l{"i1|a/status|Down|Began 9:00|0", "c0|a/status|C|Up|0", "b0|a/status|B|Up|0", "a0|a/status|A|Up|0"}},
			{day: 1, listed: l{"c1|a/status|C|Up|1", "b1|a/status|B|Up|1", "a1|a/status|A|Up|1"}, want: "duplicate duplicate duplicate"},
			{
				day: 2, listed: l{"i2|a/status|Down|Began 9:30|2", "c2|a/status|C|Up|2", "b2|a/status|B|Up|2", "a2|a/status|A|Up|2"},
				want: "new duplicate duplicate duplicate",
			},
		},
		"a show with a number in its slug": {
			{listed: l{"3|a/daily-show-41|Show|" + article + "|-1", b, a}},
			{listed: l{"4|a/daily-show-42|Show|" + article + "|0", b, a}, want: "new unchanged unchanged"},
		},
		"a show in a folder of its day passes for a mended date only once": {
			{listed: l{"3|a/27/daily-show|Show|w|-1", b, a}},
			{listed: l{"4|a/28/daily-show|Show|w|0", b, a}, want: "duplicate unchanged unchanged"},
			{day: 1, listed: l{"5|a/29/daily-show|Show|w|1", b, a}, want: "new unchanged unchanged"},
			{day: 2, listed: l{"6|a/30/daily-show|Show|w|2", b, a}, want: "new unchanged unchanged"},
			{day: 3, listed: l{"7|a/31/daily-show|Show|w|3", b, a}, want: "new unchanged unchanged"},
		},
		"builds in the same words replace all before them": {
			{listed: l{"3|a/3|Passed|Green|-0.1", "2|a/2|Passed|Green|-0.2", "1|a/1|Passed|Green|-0.3"}},
			{day: 1, listed: l{"6|a/6|Passed|Green|0.2", "5|a/5|Passed|Green|0.1", "4|a/4|Passed|Green|0"}, want: "new new new"},
		},
		"the oldest event of a film gives way to its next": {
			{listed: l{c, b, "1|a/the-film|Soon: the film|Plot|-3"}},
			{listed: l{"9|a/the-film|Showing: the film|Plot|0", c, b}, want: "new unchanged unchanged"},
		},
		"three shows, and nothing else": {
			{listed: l{"3|a/3|C|z|-0.8", "2|a/2|B|y|-0.9", "1|a/1|A|x|-1"}},
			{day: 1, listed: l{"6|a/6|C|z|0.2", "5|a/5|B|y|0.1", "4|a/4|A|x|0"}, want: "new new new"},
		},
		"another state takes a part's link": {
			{listed: l{"3|a/api|API is slow|We are looking into it|-1", b, a}},
			{listed: l{"4|a/api|API is slow|A fix has been deployed|0", b, a}, want: "new unchanged unchanged"},
		},
		"the only entry has no guid, and always one link": {
			{listed: l{"|a/latest|Gale|From the west|-1"}},
			{listed: l{"|a/latest|Calm|Light airs|0"}, want: "new"},
			{day: 1, listed: l{"|a/latest|Calm|Light airs|1"}, want: "unchanged"},
		},
		"one date for all": {
			{listed: l{"1|a/1|A|x|-900"}},
			{listed: l{"2|a/2|B|y|-900", "1|a/1|A|x|-900"}, want: "new unchanged"},
			{listed: l{"2|a/2|B|y|-900", "1|a/1|A|x|-900", "3|a/3|C|z|-900"}, want: "new unchanged unchanged"},
			{listed: l{"5|a/5|E|v|-900", "4|a/4|D|w|-900"}, want: "new new"},
		},
		"but not for an archive that is added below": {
			{listed: l{"9||I||-900", "8||H||-900"}},
			{listed: l{"9||I||-900", "8||H||-900", "5||E||-900", "4||D||-900", "3||C||-900", "2||B||-900", "1||A||-900"}, want: "old old old old old unchanged unchanged"},
		},
	})
}

func TestUnsteadyKeysAreNoEvidence(t *testing.T) {
	const vote = "The vote was close and work starts in May"
	play(t, map[string][]step{
		"guids are hashes of a story that is edited twice": {
			{listed: l{"h1|a/bridge|Counsil approves the bridge|" + vote + "|-1", b, a}},
			{listed: l{"h2|a/bridge|Council approves the bridge|" + vote + " 2027|-0.5", b, a}, want: "updated unchanged unchanged"},
			{listed: l{"h3|a/bridge|Council approves the new bridge|" + vote + " or June|0", b, a}, want: "updated unchanged unchanged"},
		},
		"and its summary is rewritten, after an empty document": {
			{listed: l{"h1|a/bridge-vote|Bridge|" + vote + "|-1", b, a}},
			{},
			{listed: l{"h2|a/bridge-vote|Bridge|Members backed a crossing|0", b, a}, want: "updated unchanged unchanged"},
		},
		"a release without a guid is withdrawn, and gets a later date": {
			{listed: l{"|a/all|0.5.0||-1", "|a/all|0.4.0||-2"}},
			{listed: l{"|a/all|0.4.0||-2"}, want: "unchanged"},
			{listed: l{"|a/all|0.5.0||0", "|a/all|0.4.0||-2"}, want: "unchanged unchanged"},
		},
		"an old post takes the present month into its slug": {
			{listed: l{c, "1|a/2010-12-friends-here|A|x|-700", b}},
			{listed: l{"9|a/2012-10-friends-here|A|x|0", c, b}, want: "duplicate unchanged unchanged"},
		},
		"dates are the fetch's, and a post returns with another ending to its link": {
			{listed: l{"https://a/9-low-tide|a/9-low-tide|D||0", "3|a/3|C||0", "2|a/2|B||0", "1|a/1|A||0"}},
			{day: 1, listed: l{"3|a/3|C||1", "2|a/2|B||1", "1|a/1|A||1"}, want: "unchanged unchanged unchanged"},
			{day: 2, listed: l{"https://a/9-low-tide.html|a/9-low-tide.html|D||2", "3|a/3|C||2", "2|a/2|B||2", "1|a/1|A||2"}, want: "duplicate unchanged unchanged unchanged"},
		},
		"an episode keeps only its guid and its hour": {
			{listed: l{"3|a/3|C|z|-0.000082", b}}, // seven seconds before the epoch is on the hour
			{listed: l{"3|a/9|D|w|-0.000082", b}, want: "updated unchanged"},
		},
		"links are signed, and texts only tell an age": {
			{listed: l{"|a/2?sig=1|B|Just now|0", "|a/1?sig=1|A|Just now|0"}},
			{day: 1, listed: l{"|a/2?sig=2|B|Yesterday|1", "|a/1?sig=2|A|Yesterday|1"}, want: "updated updated"},
		},
		"an advisory for two packages is edited": {
			{listed: l{"|a/1|Flaw in A|" + vote + "|0", "|a/1|Flaw in B|" + vote + "|0", "|a/2|Flaw in A|x|-1"}},
			{listed: l{"|a/1|Flaw in A|" + vote + " too|0", "|a/1|Flaw in B|" + vote + "|0", "|a/2|Flaw in A|x|-1"}, want: "updated unchanged unchanged"},
		},
		"the edited story is the oldest": {
			{listed: l{c, b, "h1|a/bridge|Bridge|" + vote + "|-3"}},
			{listed: l{"h2|a/bridge|Bridge|" + vote + " or June|0", c, b}, want: "updated unchanged unchanged"},
		},
		"the only entry is signed and dated at each fetch": {
			{listed: l{"s1|a/read/312?sig=1|Seals|Read 114 times|0"}},
			{day: 1, listed: l{"s2|a/read/312?sig=2|Seals|Read 115 times|1"}, want: "updated"},
		},
		"links are opaque tokens, dates the fetch's, and texts count": {
			{listed: l{"|a/t/13|C|Seen 3 times|0", "|a/t/12|B|Seen 2 times|0", "|a/t/11|A|Seen 1 times|0"}},
			{
				day: 1, listed: l{"|a/t/24|D|Seen 0 times|1", "|a/t/23|C|Seen 6 times|1", "|a/t/22|B|Seen 5 times|1", "|a/t/21|A|Seen 4 times|1"},
				want: "new updated updated updated",
			},
		},
		"an empty document comes between two builds": {
			{listed: l{"c0|a/3|C|z|0", "b0|a/2|B|y|0", "a0|a/1|A|x|0"}},
			{},
			{day: 1, listed: l{"c1|a/3|C|z|1", "b1|a/2|B|y|1", "a1|a/1|A|x|1"}, want: "duplicate duplicate duplicate"},
		},
		"all are listed twice, without dates": {
			{listed: l{"|a/48?at=1|B||", "|a/47?at=1|A||"}},
			{listed: l{"|a/48?at=2|B||", "|a/47?at=2|A||", "|a/48?at=3|B||", "|a/47?at=3|A||"}, want: "duplicate duplicate duplicate duplicate"},
			{listed: l{"|a/49?at=4|C||", "|a/48?at=4|B||", "|a/47?at=4|A||"}, want: "new duplicate duplicate"},
		},
		"links recover from a document that gave all the same": {
			{listed: l{"|a/2|B|y|-2", "|a/1|A|x|-3"}},
			{listed: l{"|a/2|B|y|-2", "|a/2|A|x|-3"}, want: "unchanged duplicate"},
			{listed: l{"|a/2|B|y|-2", "|a/1|A|x|-3"}, want: "unchanged unchanged"},
			{listed: l{"|a/2|Other|words|0", "|a/1|A|x|-3"}, want: "updated unchanged"},
		},
		"two revisions of a post, and then either": {
			{listed: l{"|a/1|A|" + vote + "|-1", b}},
			{listed: l{"|a/1|A|" + vote + " too|-1", "|a/1|A|" + vote + "|-1", b}, want: "duplicate unchanged unchanged"},
			{listed: l{"|a/1|A|" + vote + " too|-1", b}, want: "unchanged unchanged"},
			{listed: l{"|a/1|A|" + vote + "|-1", b}, want: "unchanged unchanged"},
		},
		"a post is listed again under its guid": {
			{listed: l{"2|a|B|y|-2", "1|a|A|x|-3"}},
			{listed: l{"2|a|B|y|0", "2|a|B|y|-2", "1|a|A|x|-3"}, want: "duplicate unchanged unchanged"},
		},
		"an aggregator files a story under two headings": {
			{listed: l{"|a/1|A|World|"}},
			{listed: l{"|a/2|Locks are open again|World|", "|a/1|A|World|", "|a/2|Locks are open again|Security|"}, want: "new unchanged duplicate"},
		},
		"two regions fail at one moment": {
			{listed: l{"|a/status|Up|All is well|-1"}},
			{listed: l{"|a/status|Down|Errors in region 1|0", "|a/status|Down|Errors in region 2|0", "|a/status|Up|All is well|-1"}, want: "new new unchanged"},
		},
	})
}

func TestAReturnToEarlierWords(t *testing.T) {
	const up, down, minute = "1|a/1|Up|x|0", "1|a/1|Down|y|0", 1.0 / (24 * 60)
	play(t, map[string][]step{
		"is an edit each time, under one date": {
			{listed: l{down}},
			{day: 1, listed: l{up}, want: "updated"},
			{day: 2, listed: l{down}, want: "updated"},
			{day: 3, listed: l{up}, want: "updated"},
			{day: 4, listed: l{down}, want: "updated"},
			{day: 5, listed: l{up}, want: "updated"},
			{day: 6, listed: l{down}, want: "updated"},
		},
		"waits once it flaps, and ends on the truth": {
			{listed: l{down}},
			{day: 1 * minute, listed: l{up}, want: "updated"},
			{day: 2 * minute, listed: l{down}, want: "updated"},
			{day: 3 * minute, listed: l{up}, want: "updated"},
			{day: 4 * minute, listed: l{down}, want: "updated"},
			{day: 5 * minute, listed: l{up}, want: "unchanged"},
			{day: 50 * minute, listed: l{down}, want: "unchanged"},
			{day: 95 * minute, listed: l{up}, want: "unchanged"},
			{day: 140 * minute, listed: l{up}, want: "unchanged"},
			{day: 160 * minute, listed: l{up}, want: "updated"},
			{day: 170 * minute, listed: l{up}, want: "unchanged"},
		},
		"waits in a document that was written earlier": {
			{listed: l{down}, written: 1},
			{listed: l{up}, written: 2, want: "updated"},
			{listed: l{down}, written: 1, want: "unchanged"},
			{listed: l{up}, written: 2, want: "unchanged"},
			{listed: l{down}, written: 1, want: "unchanged"},
			{day: 1, listed: l{down}, written: 1, want: "updated"},
		},
		"and in one that lacks the newest entry": {
			{listed: l{down}},
			{day: 1, listed: l{"9|a/9|N|n|1", up}, want: "new updated"},
			{day: 1, listed: l{down}, want: "unchanged"},
			{day: 1, listed: l{"9|a/9|N|n|1", up}, want: "unchanged unchanged"},
		},
		"until a new entry shows that the document is fresh": {
			{listed: l{down}},
			{day: 1, listed: l{"9|a/9|N|n|1", up}, want: "new updated"},
			{day: 1, listed: l{down}, want: "unchanged"},
			{day: 1, listed: l{"8|a/8|M|m|1", down}, want: "new updated"},
		},
		"is none when the text was only missing": {
			{listed: l{up}},
			{listed: l{"1|a/1|Up||0"}, want: "unchanged"},
			{listed: l{up}, want: "unchanged"},
		},
	})
}

func TestAnUpgradeRepeatsNothingThatChangesAtEachFetch(t *testing.T) {
	m := &Memory{}
	Classify(m, listing("c0|a/3|C|Buy oars|0", "b0|a/2|B|Buy rope|0", "a0|a/1|A|Buy sails|0"), Policy{}, epoch)
	for i := range m.records {
		m.records[i].sketch, m.records[i].unsketched = sketch{}, true
	}
	got := Classify(m, listing("d1|a/4|D|Buy tar|1", "c1|a/3|C|Hire a boat|1", "b1|a/2|B|Hire a crew|1"), Policy{}, epoch+day)
	equal(t, "verdicts", kinds(got), "new updated updated")
}

func TestAForgottenEntryIsNoNewsWhenItIsRevised(t *testing.T) {
	play(t, map[string][]step{"after 400 days": {
		{listed: l{b, a}},
		{day: 1, listed: l{c, b}, want: "new unchanged"},
		{day: 402, listed: l{"4|a/4|D|w|402", c}, want: "new unchanged"},
		{day: 403, listed: l{a + "|403", "4|a/4|D|w|402"}, want: "unchanged old"},
	}})
}

func TestAnEntryKeepsItsID(t *testing.T) {
	m := &Memory{}
	first := Classify(m, listing(b, a), Policy{}, epoch).Verdicts
	m, err := Unpack(m.Pack())
	check(t, err)
	second := Classify(m, listing(c, "9|a/2|B|other|-2", a), Policy{}, epoch).Verdicts
	equal(t, "known ids", []uint64{second[0].Entry, second[1].Entry}, []uint64{first[0].Entry, first[1].Entry})
	afresh := Classify(&Memory{}, listing(a), Policy{}, epoch+1).Verdicts
	ids := []uint64{0, second[0].Entry, second[1].Entry, second[2].Entry, afresh[0].Entry}
	equal(t, "ids, which must rise", ids, slices.Compact(slices.Sorted(slices.Values(ids))))
}
