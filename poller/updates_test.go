package poller

import (
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestAddedText(t *testing.T) {
	long := strings.Repeat("<p>We are looking into it. Mail is slow.</p>", 200)
	unbroken := strings.Repeat("and on ", 500)
	for name, c := range map[string]struct{ before, after, want string }{
		"appended":           {long, long + "<p><b>Resolved</b> - all is well.</p>", "Resolved - all is well."},
		"put in front":       {long, "<p>Resolved</p>" + long, "Resolved"},
		"after a line break": {"Investigating", "Investigating<br>Resolved", "Resolved"},
		"one word":           {"Hello. It costs 12 crowns. Bye.", "Hello. It costs 13 crowns. Bye.", "It costs 13 crowns."},
		"two places":         {"A. B. C.", "A2. B. C2.", "A2. C2."},
		"said again":         {"Down. Up.", "Down. Up. Down.", "Down."},
		"no full stops":      {unbroken, unbroken + "Resolved", "… and on and on and on Resolved"},
		"no spaces":          {"調査中です。", "調査中です。復旧しました。", "復旧しました。"},
		"only removed":       {"A. B.", "A.", ""},
		"only markup":        {"<p>A &amp; B.</p>", "<div>A  &#38; <i>B</i>.</div>", ""},
		"too much":           {"A.", strings.Repeat("é", 3000), strings.Repeat("é", 1999) + "…"},
	} {
		if got := addedText(model.Entry{ContentHTML: c.before}, model.Entry{ContentHTML: c.after}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if got := addedText(model.Entry{Summary: "A.", Truncated: true}, model.Entry{Summary: "A. B.", ContentHTML: long}); got != "B." {
		t.Errorf("without the earlier content: got %q", got)
	}
}

func TestPreviousEvent(t *testing.T) {
	type V = model.Verdict
	const isNew, updated, baseline = model.VerdictNew, model.VerdictUpdated, model.VerdictBaseline
	for name, c := range map[string]struct {
		update  V
		earlier []V
		want    int64
	}{
		"the last event":      {V{GUID: "a"}, []V{{Kind: updated, GUID: "a", Event: 9}, {Kind: isNew, GUID: "b", Event: 8}, {Kind: isNew, GUID: "a", Event: 7}}, 9},
		"a new link":          {V{GUID: "a", URL: "2"}, []V{{Kind: isNew, GUID: "a", URL: "1", Event: 7}}, 7},
		"a new guid":          {V{GUID: "b", URL: "1", Title: "T"}, []V{{Kind: isNew, GUID: "a", URL: "1", Title: "T", Event: 7}}, 7},
		"one link for all":    {V{URL: "1", Title: "A"}, []V{{Kind: isNew, URL: "1", Title: "B", Event: 8}, {Kind: isNew, URL: "1", Title: "A", Event: 7}}, 7},
		"and a new title":     {V{URL: "1", Title: "C"}, []V{{Kind: isNew, URL: "1", Title: "B", Event: 8}, {Kind: isNew, URL: "1", Title: "A", Event: 7}}, 0},
		"one of the baseline": {V{URL: "1", Title: "A"}, []V{{Kind: isNew, URL: "1", Title: "B", Event: 8}, {Kind: baseline, URL: "1", Title: "A"}}, 0},
		"nothing but a title": {V{Title: "A"}, []V{{Kind: isNew, Title: "B", Event: 8}}, 0},
	} {
		if got := previousEvent(c.update, c.earlier); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestANewLinkCanBeAFirstMatch(t *testing.T) {
	before := model.Entry{Title: "2.0", URL: "https://example.org/testing/2", LinkKey: 1}
	equal(t, "with a tracking parameter", readsOtherwise(before, model.Entry{Title: "2.0", URL: before.URL + "?utm_a=1", LinkKey: 1}), false)
	equal(t, "at another link", readsOtherwise(before, model.Entry{Title: "2.0", URL: "https://example.org/stable/2", LinkKey: 2}), true)
}
