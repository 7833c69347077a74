package rules

import (
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestEventAge(t *testing.T) {
	cutoff := now.Add(-time.Minute)
	for name, c := range map[string]struct {
		createdAt time.Time
		want      Age
	}{
		"old":             {earlier, Old},
		"at the cutoff":   {cutoff, Recent},
		"slightly ahead":  {now.Add(clockSlack), Recent},
		"from the future": {later, Misdated},
	} {
		same(t, name, EventAge(c.createdAt, cutoff, now), c.want)
	}
}

func TestRetirementIsOver(t *testing.T) {
	weekAgo := now.AddDate(0, 0, -7)
	for retiredAt, want := range map[time.Time]bool{{}: false, weekAgo: false, weekAgo.Add(-time.Second): true} {
		same(t, retiredAt.String(), RetirementIsOver(model.Standing{RetiredAt: retiredAt}, now), want)
	}
}
