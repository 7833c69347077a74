package admin

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestTimelines(t *testing.T) {
	// A verdict is "KIND GUID LINK TITLE", and an id if the release stored one. Each poll has one.
	for name, c := range map[string]struct{ verdicts, want []string }{
		"an id holds whatever changes": {[]string{"new g l A 1", "new h m B 2", "updated i n C 1"}, []string{"A C", "B"}},
		"an id outweighs the labels":   {[]string{"new g l A 1", "updated g l A 2"}, []string{"A", "A"}},
		"a new title":                  {[]string{"new g l A", "new h m B", "updated g l C"}, []string{"A C", "B"}},
		"each label in turn":           {[]string{"new g l A", "updated g m B", "updated h m C", "duplicate i n C"}, []string{"A B C C"}},
		"across the upgrade":           {[]string{"new g l A", "updated g m B 1", "updated h n C 1"}, []string{"A B C"}},
		"a link that posts share":      {[]string{"new g l A", "new h l B", "updated i l C"}, []string{"C", "B", "A"}},
		"a shared link and own title":  {[]string{"new g l A", "new h l B", "duplicate i l A"}, []string{"A A", "B"}},
		"a guid that is used again":    {[]string{"new g l A", "new g l B", "updated g l C"}, []string{"B C", "A"}},
		"a new occurrence":             {[]string{"new g l A", "new g l A"}, []string{"A", "A"}},
		"news after all":               {[]string{"old g l A", "new g l A"}, []string{"A A"}},
		"news with an old title":       {[]string{"old g l A", "new h m A"}, []string{"A", "A"}},
	} {
		var verdicts []model.Verdict
		for i, line := range c.verdicts {
			words := strings.Fields(line)
			v := model.Verdict{Kind: model.VerdictKind(words[0]), GUID: words[1], URL: words[2], Title: words[3], At: time.Unix(int64(i), 0)}
			v.EntryID = uint64(parseID(words[len(words)-1]))
			verdicts = slices.Insert(verdicts, 0, v)
		}
		got := each(timelinesOf(verdicts), func(h timeline) string {
			return strings.Join(each(h, func(v model.Verdict) string { return v.Title }), " ")
		})
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
