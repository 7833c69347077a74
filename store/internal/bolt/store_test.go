package bolt_test

import (
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/internal/bolt"
)

func init() {
	bolt.NewStore = func(db *bolt.DB) bolt.StoreOperations { return store.New(db) }
}
