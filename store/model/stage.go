package model

// A Stage says how far a pending delivery of entries is on its way past its
// webhook's Digest, Limit and Hours. It is empty if the webhook had none of
// them when the delivery was queued, and after the first attempt.
type Stage string

// The stages of a delivery.
const (
	StageJoinable Stage = "loose"  // it has certainly not been sent, and may become part of a digest
	StageFinal    Stage = "fixed"  // its id and its entries stay; only Hours can keep it back
	StageRetried  Stage = "forced" // its owner retried it, so nothing keeps it back
)
