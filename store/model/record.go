package model

import "time"

// DefaultRetention is how long the log is kept, unless a notifier says otherwise.
const DefaultRetention = 30 * 24 * time.Hour

// A Record is a small value that every node must see and that is of use only
// for a while, such as a sign-in. The zero Record stands for none.
type Record struct {
	Value     []byte    `json:"value"`
	ExpiresAt time.Time `json:"expires"`
}

// LastingRecord returns a record that pruning never reaches.
func LastingRecord(value []byte) Record {
	return Record{Value: value, ExpiresAt: time.Now().AddDate(100, 0, 0)}
}
