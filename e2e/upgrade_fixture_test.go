package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

var writeFixture = flag.String("write-fixture", "", "the name of a database to write in testdata/upgrade")

// TestWriteFixture has the binary write a database for upgrade_test.go:
//
//	go test ./e2e -run WriteFixture -write-fixture format-4
//
// Never replace that of a released format: it tests an upgrade only because
// that release wrote it.
func TestWriteFixture(t *testing.T) {
	if *writeFixture == "" {
		t.Skip("only with -write-fixture")
	}
	f := fixture(*writeFixture)
	in := newInstallation(t)
	m := manifest{WrittenAt: time.Now().UTC(), Documents: map[string]string{}, Secrets: map[string]string{}}
	modified := m.WrittenAt.Add(-time.Hour)
	publish := func(feed string, titles ...string) {
		m.Documents[feed] = withPosts(m.Documents[feed], time.Now(), titles...)
		in.write(feed, m.Documents[feed])
		modified = modified.Add(time.Minute) // Last-Modified has only seconds
		succeed(t, os.Chtimes(in.path(feed), modified, modified))
	}
	failingRound := func() {
		if output, err := in.command("once").CombinedOutput(); exitStatus(err) != 1 {
			t.Fatalf("%v\n%s", err, output)
		}
	}

	// Baselines, and a second user with objects that the API owns.
	in.configure(true)
	for _, feed := range []string{"news", "gone", "former", "blog"} {
		publish(feed, "Old "+feed)
	}
	in.run("users", "add", "alice")
	m.Key = strings.TrimSpace(in.run("keys", "create", "--user", "alice", "--name", "laptop"))
	in.run("feeds", "add", portless+"blog", "--name", "blog", "--user", "alice", "--schedule", "CRON_TZ=Europe/Oslo 0 9 * * *")
	in.run("webhooks", "add", portless+"phone", "--name", "phone", "--user", "alice", "--label", "On call", "--paused")
	in.run("webhooks", "rotate-secret", "phone", "--user", "alice")
	in.run("once")

	// Deliveries that have ended, either way, and a test.
	in.receiver.reply("strict", http.StatusBadRequest, "not today")
	publish("news", "First")
	failingRound()
	in.run("webhooks", "test", "ci")

	// Pending ones: tried, in a batch, for a retired webhook and for a paused one.
	in.configure(false)
	in.receiver.reply("ci", http.StatusInternalServerError, "")
	in.receiver.reply("batch", http.StatusInternalServerError, "")
	in.publisher.serve("gone", http.StatusGone)
	m.Documents["news"] = strings.Replace(m.Documents["news"], "<title>First", "<title>First, corrected", 1)
	publish("news", "Second", "Third")
	publish("blog", "Paused")
	failingRound()

	// An unchanged poll, and an event that no notifier has seen.
	publish("blog", "Not fanned out")
	in.run("feeds", "poll", "news")
	in.run("feeds", "poll", "blog", "--user", "alice")
	in.run("compact")

	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	orFail(t, w.Write)(orFail(t, os.ReadFile)(store.Path(in.path("data"))))
	succeed(t, w.Close())
	succeed(t, os.WriteFile(f.database(), packed.Bytes(), 0o644))

	m.WrittenAt = time.Now().UTC()
	m.Contents = contents(t, in.path("data"), m.WrittenAt)
	s := orFail(t, store.Open)(store.Options{Dir: in.path("data")})
	defer s.Close()
	for _, w := range orFail(t, s.Webhooks)(0) {
		m.Secrets[w.Name] = w.Secret
	}
	for _, d := range everyDelivery(t, s) {
		if d.Status == model.Pending {
			m.Pending = append(m.Pending, d.ID.String())
		}
	}
	text, err := json.MarshalIndent(m, "", " ")
	succeed(t, err)
	succeed(t, os.WriteFile(f.manifest(), append(text, '\n'), 0o644))
}
