package bolt

import (
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/internal/rules"
	"github.com/feedlatch/feedlatch/store/model"
)

// Verdicts implements store.Store.Verdicts.
func (db *DB) Verdicts(feedID int64) ([]model.Verdict, error) {
	return view(db, func(t *txn) (all []model.Verdict, _ error) {
		for _, v := range t.scan(verdicts, key(feedID), nil) {
			all = append(all, intact(record.DecodeVerdicts(v))...)
		}
		return rules.NewestFirst(all), nil
	})
}

// addVerdicts adds one poll's verdicts to a ring, and deletes the polls that it no longer needs.
func (t *txn) addVerdicts(feedID, ring int64, batch []model.Verdict) {
	if len(batch) == 0 {
		return
	}
	older := t.keys(verdicts, key(feedID, ring))
	total := int64(len(batch))
	if len(older) > 0 {
		total += part(older[len(older)-1], 2)
	}
	for _, k := range older {
		if part(k, 2) > total-rules.KeptVerdicts {
			break
		}
		t.delete(verdicts, k)
	}
	t.put(verdicts, key(feedID, ring, total), record.EncodeVerdicts(batch))
}
