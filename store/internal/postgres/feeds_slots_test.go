package postgres

import (
	"fmt"
	"io/fs"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/store/internal/backend"
	"github.com/feedlatch/feedlatch/store/internal/record"
	"github.com/feedlatch/feedlatch/store/model"
)

func valueOrFail[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// releasedWithFeeds returns a database with the tables of migration 0002, and these feeds.
func releasedWithFeeds(t *testing.T, feeds []model.Feed) (url string) {
	url = pgtest.URL(t)
	execute(t, url, `CREATE SCHEMA feedlatch`)
	config := valueOrFail(pgx.ParseConfig(url))
	config.RuntimeParams["search_path"] = schema
	handle := stdlib.OpenDB(*config)
	defer handle.Close()
	files := valueOrFail(fs.Sub(migrationFiles, "migrations"))
	valueOrFail(valueOrFail(goose.NewProvider(goose.DialectPostgres, handle, files)).UpTo(t.Context(), 2))
	status := valueOrFail(record.Encode(model.FeedStatus{}))
	for _, f := range feeds {
		valueOrFail(handle.ExecContext(t.Context(), `INSERT INTO feeds VALUES ($1, $2, $3, $4, false, 0, '', 1, $5, $6)`,
			f.ID, f.UserID, folded(f.Name), hashOf(f.URL), valueOrFail(record.Encode(f)), status))
	}
	return url
}

func TestAnUpgradePlacesEveryFeed(t *testing.T) {
	feeds := make([]model.Feed, feedsPerRead+10)
	for i := range feeds {
		feeds[i] = model.Feed{ID: int64(i + 1), UserID: model.AdminID, Name: fmt.Sprint("feed-", i), URL: fmt.Sprintf("https://blog%d.site%d.co.uk/", i, i/2)}
	}
	feeds[0].FromFile = true
	feeds[len(feeds)-1].URL = "https://a.test:$(PORT.0123abcd)/"
	db := opened(t, Open, releasedWithFeeds(t, feeds))

	slots := map[int64]int{}
	for slot := range lease.Sites.Slots() {
		var inSlot int
		err := db.EachFeedIn(slot, func(f model.FeedInfo) {
			slots[f.ID] = slot
			inSlot++
		})
		if err != nil || inSlot > len(feeds)/32 {
			t.Fatalf("slot %d has %d feeds: %v", slot, inSlot, err)
		}
	}
	if len(slots) != len(feeds) || slots[1] != slots[2] {
		t.Errorf("%d of %d feeds are in a slot, and those of one site in %d and %d", len(slots), len(feeds), slots[1], slots[2])
	}

	var read []int64
	err := db.EditCatalog(func(c backend.Catalog) error {
		found, err := c.FeedsForFile([]model.Feed{feeds[0], {Name: "FEED-1", URL: feeds[2].URL}, feeds[3]})
		for _, f := range found {
			read = append(read, f.ID)
		}
		return err
	})
	if want := []int64{1, 2, 3, 4}; err != nil || !slices.Equal(read, want) {
		t.Errorf("applying a file reads the feeds %v, want %v: %v", read, want, err)
	}
}

func TestChangesAreFollowedInParts(t *testing.T) {
	url := pgtest.URL(t)
	heard := map[int64]bool{}
	db := valueOrFail(Open(url, backend.Hooks{OnChange: func(topic model.Topic, id int64) {
		if topic == model.TopicFeeds {
			heard[id] = true
		}
	}}))
	defer db.Close()
	const changes = changesPerLook + 5000
	execute(t, url, fmt.Sprintf(`INSERT INTO feedlatch.changes SELECT %d, id, 100 + id / 999, 0, 0 FROM generate_series(1, %d) AS id`, model.TopicFeeds, changes))
	for look := range 2 {
		if err := db.reportChanges(t.Context()); err != nil || (len(heard) == changes) != (look == 1) {
			t.Fatalf("heard of %d changes after look %d: %v", len(heard), look+1, err)
		}
	}
}

func TestManyUnchangedPollsAreSavedAheadOfTheirTime(t *testing.T) {
	url := releasedWithFeeds(t, []model.Feed{{ID: 1, UserID: model.AdminID, Name: "blog", URL: "https://a.test/"}})
	db := opened(t, Open, url)
	for id := range int64(unchangedPerCommit) {
		db.noteUnchanged(id+1, time.Now(), nil)
	}
	deadline := db.openedAt.Add(backend.SaveUnchangedEvery - time.Second)
	for execute(t, url, `SELECT FROM feedlatch.unchanged`) == 0 {
		if time.Now().After(deadline) {
			t.Fatal("they were not saved")
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func TestAnUnchangedPollThatIsOvertakenIsNotSaved(t *testing.T) {
	url := releasedWithFeeds(t, []model.Feed{{ID: 1, UserID: model.AdminID, Name: "blog", URL: "https://a.test/"}})
	db := opened(t, Open, url)
	db.NoteUnchanged(1, time.Now(), []byte("old"))
	db.saveUnchangedBy(func(write func(*txn) error) error {
		if err := db.RecordPoll(model.Poll{FeedID: 1, Status: model.FeedStatus{LastPollAt: time.Now(), Fetch: []byte("new")}}); err != nil {
			t.Error(err)
		}
		return db.commit(write)
	})
	db.NoteUnchanged(1, time.Now(), nil)
	db.SaveUnchanged()
	if note := valueOrFail(db.Feed(1)).Status.Fetch; string(note) != "new" {
		t.Errorf("the note is %q", note)
	}
}
