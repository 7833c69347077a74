package rules

import (
	"testing"
	"time"
)

func TestNextDue(t *testing.T) {
	for name, c := range map[string]struct {
		heads Heads
		event int64
		next  time.Time
	}{
		"empty queue":             {},
		"only a new one":          {heads: Heads{AtOnce: Queued{Event: 5}}, event: 5},
		"retry due this instant":  {heads: Heads{Earliest: Queued{3, now}}, event: 3},
		"retry not due":           {heads: Heads{Earliest: Queued{3, later}, LastTried: Queued{3, earlier}}, next: later},
		"new one passes it":       {heads: Heads{AtOnce: Queued{Event: 5}, Earliest: Queued{3, later}}, event: 5},
		"due retry is older":      {heads: Heads{AtOnce: Queued{Event: 5}, Earliest: Queued{3, earlier}}, event: 3},
		"replayed one is older":   {heads: Heads{AtOnce: Queued{Event: 2}, Earliest: Queued{3, earlier}}, event: 2},
		"clock went back":         {heads: Heads{Earliest: Queued{3, later}, LastTried: Queued{4, later}}, event: 4},
		"clock went back a touch": {heads: Heads{Earliest: Queued{3, later}, LastTried: Queued{4, now.Add(clockSlack)}}, next: later},
	} {
		event, next := NextDue(c.heads, now)
		same(t, name, event, c.event)
		same(t, name+", next", next, c.next)
	}
}
