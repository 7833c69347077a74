package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/bolt"
	"github.com/feedlatch/feedlatch/store/internal/postgres"
	"github.com/feedlatch/feedlatch/store/model"
)

// ErrNoDatabase means that there is nothing to open for reading: no file, or no tables.
var ErrNoDatabase = errors.New("nothing is stored yet")

func (s *Store) openReadOnly(url string, hooks backend.Hooks) (err error) {
	if url == "" {
		s.db.Backend, err = bolt.OpenReadOnly(s.dir)
		if errors.Is(err, fs.ErrNotExist) && !exists(Path(s.dir)) {
			return fmt.Errorf("%w in %s", ErrNoDatabase, s.dir)
		}
		return err
	}
	if !exists(s.dir) {
		s.dir = "" // A backup must not create it.
	}
	s.db.Backend, err = postgres.OpenReadOnly(url, hooks)
	switch {
	case errors.Is(err, postgres.ErrNoSchema):
		return fmt.Errorf("%w: %w", ErrNoDatabase, err)
	case errors.Is(err, postgres.ErrOldSchema):
		return fmt.Errorf("%w; `feedlatch run` or `feedlatch once` upgrades them", err)
	}
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// OpenScratch opens a store that is thrown away when it is closed, and is kept in
// the temporary directory until then. It is a copy of original, or new if that is nil.
func OpenScratch(original *Store) (*Store, error) {
	var fill func(*os.File) error
	if original != nil {
		fill = func(f *os.File) error { return original.Backup(f) }
	}
	db, err := bolt.OpenScratch(fill)
	if err != nil {
		return nil, err
	}
	s := &Store{db: backend.Shared{Backend: db}}
	s.conceal()
	return s, nil
}

// PlanFile returns what [Store.ApplyFile] would, and only reads.
func (s *Store) PlanFile(listedFeeds []model.Feed, listedWebhooks []model.Webhook) ([]model.Change, error) {
	defer s.concealed.Expect(listedFeeds, listedWebhooks)()
	return s.db.PlanFile(listedFeeds, listedWebhooks)
}
