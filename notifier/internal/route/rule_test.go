package route

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

func all(members ...model.Rule) model.Rule { return model.Rule{All: members} }

func TestAllAndVersion(t *testing.T) {
	type R = []model.Rule
	tide, rust := model.Rule{Match: "tide"}, model.Rule{Match: "rust", Field: "category"}
	major, minor, patch := model.Rule{Version: "major"}, model.Rule{Version: "minor"}, model.Rule{Version: "patch"}
	for name, c := range map[string]struct {
		title            string
		include, exclude R
		want             string
	}{
		"a major is a minor too":      {"2.0.0", R{all(major, minor, patch)}, nil, ""},
		"a minor is no major":         {"2.1.0", R{major}, nil, "matches it: version major (the title names a minor release)"},
		"a pre-release":               {"2.0.0-rc1", R{patch}, nil, "version patch (the title names a pre-release)"},
		"no version":                  {"Tide", R{all(tide, patch)}, nil, `["tide" and version patch] (the title names no version)`},
		"a member is lacking":         {"Tide", R{all(tide, rust)}, nil, `["tide" and "rust" in the category] (it lacks "rust" in the category)`},
		"another rule will do":        {"Tide", R{all(tide, rust), tide}, nil, ""},
		"exclude by version":          {"2.1.3", nil, R{patch}, "exclude rule version patch matches its title"},
		"exclude by all":              {"Tide 2.1", nil, R{all(tide, minor)}, `exclude rule ["tide" and version minor] matches it`},
		"exclude needs every member":  {"Tide", nil, R{all(tide, rust)}, ""},
		"for other feeds":             {"Tide", R{{Version: "major", Tag: "code"}, {All: R{rust}, FeedID: 4}}, nil, ""},
		"for this tag":                {"Tide", R{{All: R{rust}, Tag: "SEA"}}, nil, `] for tag "SEA"`},
		"a member for other feeds":    {"Tide", R{all(tide, model.Rule{Match: "tide", FeedID: 4})}, nil, `("tide" for one feed does not match in this feed)`},
		"a member for another tag":    {"2.0.0", R{all(model.Rule{Version: "major", Tag: "code"})}, nil, `for tag "code" does not match in this feed`},
		"which excludes nothing":      {"Tide", nil, R{all(tide, model.Rule{Match: "tide", Tag: "code"})}, ""},
		"a member for this feed":      {"Tide", R{all(model.Rule{Match: "tide", Tag: "sea"}, model.Rule{Match: "tide", FeedID: 5})}, nil, ""},
		"a broken member voids it":    {"Tide", R{all(rust, model.Rule{Match: "/(/"})}, R{all(tide, model.Rule{})}, ""},
		"and is not the next's fault": {"Tide", nil, R{all(rust, model.Rule{}), all(tide, tide)}, `["tide" and "tide"] matches it`},
	} {
		t.Run(name, func(t *testing.T) {
			w, e := formattest.Webhook("item"), formattest.Event()
			w.Include, w.Exclude, e.Feed.Tags, e.Entry.Title = c.include, c.exclude, []string{"sea"}, c.title
			expectWithheld(t, w, e, c.want)

			if len(c.include) == 1 && c.exclude == nil {
				w.Mentions = []model.Mention{{Rule: c.include[0], Who: "here"}}
				if pings := Mentions(w, []model.Event{e}) != nil; pings != (c.want == "") {
					t.Errorf("as a mention, it pings: %t", pings)
				}
			}
		})
	}
}

func TestCheckSaysWhatToWrite(t *testing.T) {
	words := model.Rule{Match: "tide"}
	for want, r := range map[string]model.Rule{
		"include[0]: a rule takes one of":            {Match: "tide", Version: "minor"},
		"include[0].version: unknown version":        {Version: "stable"},
		"include[0].field: a version is always":      {Version: "minor", Field: "text"},
		"include[0].field: all takes no field":       {All: []model.Rule{words}, Field: "title"},
		"include[0].all: all is empty":               {All: []model.Rule{}},
		"include[0].all: these rules are for differ": {All: []model.Rule{words, {Match: "fog", FeedID: 2}}, FeedID: 1},
		"include[0].all[1]: the rule is empty":       all(words, model.Rule{}),
		"include[0].all[1].all: one all cannot":      all(words, all(words)),
		"include: there are 1001 rules":              all(slices.Repeat([]model.Rule{words}, 1001)...),
	} {
		got := Check(model.Webhook{Include: []model.Rule{r}})
		if len(got) != 1 || !strings.HasPrefix(got[0].Field+": "+got[0].Message, want) {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestMembersAreMetered(t *testing.T) {
	e := formattest.Event()
	e.Entry.Summary = strings.Repeat("tide ", 20_000) + "end"
	members := slices.Repeat([]model.Rule{{Match: "/tide|z{1000}y{900}/", Field: "text"}}, 40)
	f := newFilter(model.Webhook{Include: []model.Rule{all(members...)}})

	interrupted := &meter{inSlice: sliceSteps, interrupted: func() error { return context.Canceled }}
	if _, err := f.apply(&candidate{event: &e, meter: interrupted}); !errors.Is(err, context.Canceled) || len(f.include.members) != 1 {
		t.Errorf("%d members were compiled past the slice: %v", len(f.include.members), err)
	}
	spent := &meter{interrupted: func() error { return nil }}
	defer spent.rest()
	if ruled, err := f.apply(&candidate{event: &e, meter: spent}); err != nil || !ruled.passes || len(f.include.rules[0].members) != len(members) {
		t.Errorf("when compiling goes on: %+v, %v", ruled, err)
	}
	if spent.onEntry < int64(len(members)*1900) {
		t.Errorf("matching cost only %d steps", spent.onEntry)
	}
}
