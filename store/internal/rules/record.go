package rules

import (
	"time"

	"github.com/feedlatch/feedlatch/internal/private"
)

// LiveRecord returns r, or the zero record if r is empty or has expired.
func LiveRecord(r private.Record, now time.Time) private.Record {
	if len(r.Value) == 0 || !now.Before(r.ExpiresAt) {
		return private.Record{}
	}
	return r
}
