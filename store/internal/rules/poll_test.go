package rules

import (
	"errors"
	"testing"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestCheckPoll(t *testing.T) {
	current := MemoryVersion([]byte("ab"))
	for name, c := range map[string]struct {
		poll  model.Poll
		stale bool
	}{
		"names neither":   {model.Poll{FromRevision: 7}, false},
		"current":         {model.Poll{FromRevision: 7, URL: "new", Version: current}, false},
		"old URL":         {model.Poll{FromRevision: 7, URL: "old", Version: current}, true},
		"old memory":      {model.Poll{FromRevision: 7, URL: "new", Version: MemoryVersion([]byte("a"))}, true},
		"found no memory": {model.Poll{FromRevision: 7, Version: MemoryVersion(nil)}, true},
		"current status":  {model.Poll{FromRevision: 7}, false},
		"old status":      {model.Poll{FromRevision: 6}, true},
		"found no status": {model.Poll{FromRevision: 0}, true},
	} {
		err := CheckPoll(c.poll, model.Feed{URL: "new"}, 7, current)
		same(t, name, errors.Is(err, model.ErrStale), c.stale)
	}
}

func TestPollVerdictsKeepsTheLastOfEachKind(t *testing.T) {
	verdicts := append([]model.Verdict{{Event: 2}, {Title: "too old"}}, make([]model.Verdict, KeptVerdicts)...)
	silent, announced := PollVerdicts(model.Poll{Events: make([]model.Event, 2), Verdicts: verdicts}, 50)
	same(t, "silent", silent, verdicts[2:])
	same(t, "announced", announced, []model.Verdict{{Event: 51}})

	silent, _ = PollVerdicts(model.Poll{Events: []model.Event{{Unlisted: true}}, Verdicts: []model.Verdict{{Event: 1}}}, 50)
	same(t, "of an unlisted edit", silent, []model.Verdict{{Event: 50}})
}
