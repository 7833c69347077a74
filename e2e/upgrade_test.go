package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	inspector "github.com/feedlatch/feedlatch/internal/cli/receiver"
	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// A fixture names the files of a database that a release wrote. See upgrade_fixture_test.go.
type fixture string

const (
	format1 fixture = "format-1"
	format2 fixture = "format-2"
	format3 fixture = "format-3"
)

func (f fixture) database() string { return "testdata/upgrade/" + string(f) + ".db.gz" }
func (f fixture) manifest() string { return "testdata/upgrade/" + string(f) + ".json" }

func inEachFormat(t *testing.T, test func(*testing.T, installation, manifest)) {
	t.Parallel()
	for _, f := range []fixture{format1, format2, format3} {
		t.Run(string(f), func(t *testing.T) {
			t.Parallel()
			in, m := openOld(t, f)
			test(t, in, m)
		})
	}
}

// A manifest is what was known when a database was written.
type manifest struct {
	WrittenAt time.Time
	Key       string            // alice's
	Secrets   map[string]string // by webhook
	Pending   []string          // the ids of deliveries
	Documents map[string]string // as last served, by feed
	Contents  json.RawMessage
}

// An installation has URLs without a port, which it reaches through its publisher
// and receiver as proxies. So no URL, and with it no validator, ever has to change.
type installation struct {
	*home
	publisher *publisher
	receiver  *receiver
}

const portless = "http://127.0.0.1/"

func newInstallation(t *testing.T) installation {
	h := newHome(t, t.TempDir())
	return installation{h, newPublisher(t, h.dir), newReceiver(t)}
}

// configure writes the file, with or without the feed and the webhook that retire.
func (in installation) configure(whole bool) {
	var lines []string
	for line := range strings.Lines(`
listen: 127.0.0.1:0
allow_networks: [127.0.0.1/32]
users: {allow_networks: [127.0.0.1/32]}
polling: {proxy: "` + in.publisher.URL + `", schedule: 24h}
delivery: {proxy: "` + in.receiver.URL + `", retries: [1s, 1s, 1s, 1s, 1s], retention: 36500d}
feeds:
  - {name: news, url: "` + portless + `news", tags: [daily], headers: {X-Reader: feedlatch}}
  - {name: gone, url: "` + portless + `gone", username: reader, password: sample, identity: guid}
  - {name: former, url: "` + portless + `former"} # retires
webhooks:
  - name: ci
    url: "` + portless + `ci"
    secret: whsec_dGhlIHNlY3JldCBvZiB0aGUgdXBncmFkZSB0ZXN0ISE=
    events: [item.created, item.updated, feed.failing]
    exclude: [sponsored]
    dedupe: 7d
  - {name: batch, url: "` + portless + `batch", format: miniflux, tags: [daily]}
  - {name: strict, url: "` + portless + `strict", feeds: [news], retries: [], include: [First]}
  - {name: left, url: "` + portless + `left", feeds: [news]} # retires
`) {
		if whole || !strings.Contains(line, "# retires") {
			lines = append(lines, line)
		}
	}
	in.write("config.yaml", strings.Join(lines, ""))
}

func openOld(t *testing.T, f fixture) (installation, manifest) {
	in := newInstallation(t)
	m := orFail(t, decodeJSON[manifest])(orFail(t, os.ReadFile)(f.manifest()))
	packed := orFail(t, gzip.NewReader)(bytes.NewReader(orFail(t, os.ReadFile)(f.database())))
	succeed(t, os.Mkdir(in.path("data"), 0o700))
	in.write("data/feedlatch.db", string(orFail(t, io.ReadAll)(packed)))
	return in, m
}

func TestAnOldDatabaseStillHoldsEverything(t *testing.T) { inEachFormat(t, holdsEverything) }

func holdsEverything(t *testing.T, in installation, m manifest) {
	decode := orFail(t, decodeJSON[any])
	holdsAll(t, "", decode(m.Contents), decode(contents(t, in.path("data"), m.WrittenAt)))
	succeed(t, store.Check(store.Path(in.path("data"))))
}

// holdsAll compares JSON values, but lets objects have gained fields.
func holdsAll(t *testing.T, path string, was, is any) {
	wasObject, isObject := as[map[string]any](was), as[map[string]any](is)
	wasList, isList := as[[]any](was), as[[]any](is)
	switch {
	case wasObject != nil && isObject != nil:
		for key, v := range wasObject {
			holdsAll(t, path+"/"+key, v, isObject[key])
		}
	case len(wasList) > 0 && len(wasList) == len(isList):
		for i, v := range wasList {
			holdsAll(t, fmt.Sprint(path, "/", i), v, isList[i])
		}
	case !cmp.Equal(was, is):
		t.Errorf("%s was %v, and is %v", path, was, is)
	}
}

func TestAnOldDatabaseFinishesItsDeliveriesAndRepeatsNothing(t *testing.T) {
	inEachFormat(t, finishOldDeliveries)
}

func TestAnOldDatabasesEntriesAreReplayedOnce(t *testing.T) { inEachFormat(t, replayOldEntries) }

func replayOldEntries(t *testing.T, in installation, _ manifest) {
	in.configure(true)
	in.run("webhooks", "add", portless+"late", "--name", "late", "--feed", "news")
	mentions(t, in.run("webhooks", "replay", "ci", "--since", "2000-01-01"), "Nothing to replay")
	mentions(t, in.run("webhooks", "replay", "late", "--since", "2000-01-01", "--dry-run"), "First", "Second", "Third", "would be queued")
	mentions(t, in.run("webhooks", "replay", "late", "--since", "2000-01-01"), "Queued")
	mentions(t, in.run("webhooks", "replay", "late", "--since", "2000-01-01"), "Nothing to replay")
	mentions(t, in.run("items", "list", "--search", "title:second"), "late (pending)")
	succeed(t, store.Check(store.Path(in.path("data"))))
}

func finishOldDeliveries(t *testing.T, in installation, m manifest) {
	// A changed document puts each feed's memory to the test: a lost one would
	// announce all the posts, or take a baseline and announce none.
	for feed, document := range m.Documents {
		// This edit is an update for ci, and the first match for strict.
		document = strings.Replace(document, "<title>Second", "<title>Second, after First", 1)
		in.write(feed, withPosts(document, time.Now(), "Fresh "+feed))
	}
	// The file is applied before any pruning, so what retired long ago comes back.
	in.configure(true)
	daemon := in.daemon()
	in.env = append(in.env, "FEEDLATCH_API_KEY="+m.Key)
	in.run("webhooks", "resume", "phone", "--server", daemon.await(`listen=(http://\S+)`)[1])
	in.run("feeds", "poll", "news")
	in.run("feeds", "poll", "former")
	in.run("feeds", "poll", "blog", "--user", "alice")

	want := map[string][]string{
		"ci": {
			"feed.failing", "item.created Fresh former", "item.created Fresh news",
			"item.created Second", "item.created Third", "item.updated First, corrected",
			"item.updated Second, after First",
		},
		"strict": {"item.created Second, after First"},
		"batch":  {"new_entries Fresh news", "new_entries Second+Third"},
		"left":   {"item.created Fresh news", "item.created Second", "item.created Third"},
		"phone":  {"item.created Fresh blog", "item.created Not fanned out", "item.created Paused"},
	}
	for hook, lines := range want {
		in.receiver.await(hook, func(r []request) bool { return len(r) >= len(lines) })
	}
	daemon.stop()
	if round := in.run("once", "--json"); !strings.Contains(round, `"pending": 0`) {
		t.Errorf("deliveries are left: %s", round)
	}

	sent, unsent := map[string][]string{}, m.Pending
	for hook, secret := range m.Secrets {
		for _, r := range in.receiver.await(hook, func([]request) bool { return true }) {
			receipt := inspector.Read(secret, r.header, r.body, time.Now())
			if receipt.Signature != inspector.Verified {
				t.Errorf("a signature for %s is %s", hook, receipt.Signature)
			}
			line := receipt.Type
			if line != "feed.failing" { // whose wording may change
				line += " " + strings.Join(slices.Sorted(slices.Values(receipt.Titles)), "+")
			}
			sent[hook] = append(sent[hook], line)
			unsent = slices.DeleteFunc(unsent, func(id string) bool { return id == string(receipt.ID) })
		}
		slices.Sort(sent[hook])
	}
	if diff := cmp.Diff(want, sent); diff != "" {
		t.Errorf("deliveries (-want +got):\n%s", diff)
	}
	if len(unsent) > 0 {
		t.Errorf("these did not arrive under their ids: %v", unsent)
	}
	in.run("doctor")
}

func TestDoctorSaysThatAFileIsDueForAnUpgrade(t *testing.T) {
	t.Parallel()
	in, _ := openOld(t, format1)
	before := orFail(t, os.ReadFile)(in.path("data/feedlatch.db"))
	mentions(t, in.run("doctor"), "is consistent", "the next start upgrades it")
	if !bytes.Equal(before, orFail(t, os.ReadFile)(in.path("data/feedlatch.db"))) {
		t.Error("the file was changed")
	}
}

// withPosts adds posts to a document, or starts one.
func withPosts(document string, at time.Time, titles ...string) string {
	if document == "" {
		document = "<rss version=\"2.0\"><channel><title>Harbour office</title>\n</channel></rss>"
	}
	for _, title := range titles {
		document = strings.Replace(document, "\n", fmt.Sprintf("\n<item><guid>%s</guid><link>https://example.org/%[1]s</link>"+
			"<title>%s</title><pubDate>%s</pubDate><category>tides</category><description>&lt;p>About %[2]s.&lt;/p></description>"+
			"<enclosure url=\"https://example.org/%[1]s.mp3\" type=\"audio/mpeg\" length=\"1024\"/></item>",
			strings.ReplaceAll(title, " ", "-"), title, at.Format(time.RFC1123Z)), 1)
	}
	return document
}

// contents returns all that the store's API shows of a data directory, as JSON.
func contents(t *testing.T, dir string, at time.Time) []byte {
	s := orFail(t, store.Open)(store.Options{Dir: dir})
	defer s.Close()
	all := map[string]any{"webhooks": orFail(t, s.Webhooks)(0), "backlog": backlogOfAll(t, s)}
	users, err := s.UsersByName("", 0)
	succeed(t, err)
	for _, u := range users {
		events, err := s.Events(u.ID, 0, 100)
		succeed(t, err)
		hours, err := s.Activity(u.ID, at)
		succeed(t, err)
		hours = slices.DeleteFunc(hours, func(h model.Hour) bool { return h.Succeeded+h.Retried+h.Failed == 0 })
		all["user "+u.Name] = []any{u, orFail(t, s.Keys)(u.ID), events, hours}
	}
	var feeds []model.FeedInfo
	succeed(t, s.EachFeed(func(f model.FeedInfo) { feeds = append(feeds, f) }))
	for _, f := range feeds {
		f.Status.Fetch = nil // the poller's own, which it may repack
		all["feed "+f.Name] = []any{f, orFail(t, s.Verdicts)(f.ID)}
	}
	for _, listed := range everyDelivery(t, s) {
		job, attempts, err := s.Delivery(listed.ID)
		succeed(t, err)
		all[job.ID.String()] = []any{job, attempts}
	}
	return orFail(t, json.Marshal)(all)
}

func everyDelivery(t *testing.T, s *store.Store) (all []model.Job) {
	for _, w := range orFail(t, s.Webhooks)(0) {
		page, _, err := s.Deliveries(model.DeliveryQuery{WebhookID: w.ID, Limit: 100})
		succeed(t, err)
		all = append(all, page...)
	}
	return all
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// orFail turns f into a function that fails the test on an error.
func orFail[A, R any](t *testing.T, f func(A) (R, error)) func(A) R {
	return func(arg A) R {
		t.Helper()
		result, err := f(arg)
		succeed(t, err)
		return result
	}
}

func decodeJSON[T any](data []byte) (v T, err error) {
	err = json.Unmarshal(data, &v)
	return v, err
}

func as[T any](v any) T {
	typed, _ := v.(T)
	return typed
}

// backlogOfAll returns every user's events that await fan-out, in order.
func backlogOfAll(t *testing.T, s *store.Store) (events []model.Event) {
	users, err := s.BacklogUsers()
	if err != nil {
		t.Fatal(err)
	}
	for _, userID := range users {
		backlog, err := s.Backlog(userID, 100)
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, backlog.Events...)
	}
	slices.SortFunc(events, func(a, b model.Event) int { return int(a.Number - b.Number) })
	return events
}
