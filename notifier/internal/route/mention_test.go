package route

import (
	"slices"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestMentions(t *testing.T) {
	w := model.Webhook{Mentions: []model.Mention{
		{Rule: model.Rule{Match: `/CVE-\d+/`, Field: "title"}, Who: "security"},
		{Rule: model.Rule{Match: "outage", FeedID: 2}, Who: "oncall"},
		{Rule: model.Rule{Match: "breach"}, Who: "security"},
	}}
	entry := func(feed int64, title, summary string) model.Event {
		return model.Event{Type: model.ItemCreated, FeedID: feed, Entry: model.Entry{Title: title, Summary: summary}}
	}
	for name, c := range map[string]struct {
		events []model.Event
		want   []string
	}{
		"two rules, one name": {[]model.Event{entry(1, "cve-1", "A breach")}, []string{"security"}},
		"another field":       {[]model.Event{entry(1, "News", "CVE-1")}, nil},
		"another feed":        {[]model.Event{entry(1, "Outage", "")}, nil},
		"a digest":            {[]model.Event{entry(2, "Outage", ""), entry(1, "News", ""), entry(1, "CVE-1", "")}, []string{"security", "oncall"}},
		"an alert":            {[]model.Event{{Type: model.FeedFailing, Entry: model.Entry{Title: "CVE-1"}}}, nil},
	} {
		if got := Mentions(w, c.events); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}

	w.Mentions[1] = model.Mention{Rule: model.Rule{Match: `/x{900}y/`}, Who: "costly"}
	if got := Mentions(w, []model.Event{entry(1, "CVE-1", strings.Repeat("z", 900_000)+strings.Repeat("x", 900)+"y")}); !slices.Equal(got, []string{"security"}) {
		t.Errorf("past the limit of work: got %v", got)
	}

	w.Mentions[1].Match = "/(/"
	if got := Check(w); len(got) != 1 || got[0].Field != "mentions[1]" {
		t.Errorf("a broken rule: got %v", got)
	}
}
