package rules

import (
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// LiveRecord returns r, or the zero record if r is empty or has expired.
func LiveRecord(r model.Record, now time.Time) model.Record {
	if len(r.Value) == 0 || !now.Before(r.ExpiresAt) {
		return model.Record{}
	}
	return r
}
