package bolt

import "github.com/feedlatch/feedlatch/store/model"

// These are the places where the lists of webhooks and of a user's deliveries will be kept. There are none yet.

func addLists(string) error { return nil }

func (t *txn) checkLists(bucketSizes) error { return nil }

func (t *txn) logDelivery(_, _ model.Delivery) error { return nil }
