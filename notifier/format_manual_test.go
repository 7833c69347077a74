package notifier

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/feedlatch/feedlatch/internal/lib/signature"
	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

// manualBlocks returns the code in one language that a page of the manual prints.
func manualBlocks(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", "docs", "reference", page))
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllSubmatch(content, -1) {
		blocks = append(blocks, string(match[1]))
	}
	if blocks == nil {
		t.Fatalf("no %s in %s (%v)", language, page, err)
	}
	return blocks
}

// needProgram skips a test on a machine without the program, except in CI.
func needProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("CI must install %s: %v", name, err)
	} else if err != nil {
		t.Skipf("install %s to run this test", name)
	}
	return path
}

func TestManualPrintsRealPayloads(t *testing.T) {
	var sent []string
	for _, sample := range formattest.Samples() {
		for _, name := range []string{"item", "slashfeed"} {
			r, err := Render(formattest.Webhook(name), model.Job{Events: []model.Event{sample.Event}})
			if err != nil {
				t.Fatal(err)
			}
			sent = append(sent, string(r.Body))
		}
	}
	for _, block := range manualBlocks(t, "payloads.md", "json") {
		var printed bytes.Buffer
		if err := json.Compact(&printed, []byte(block)); err != nil || !slices.Contains(sent, printed.String()) {
			t.Errorf("no sample is sent as %s (%v)", block, err)
		}
	}
}

func TestManualHasAValidRecipeForEachService(t *testing.T) {
	missing := slices.DeleteFunc(Formats(), func(name string) bool { return name == "item" || name == "slashfeed" })
	var blocks []string
	for _, page := range []string{"destinations.md", "mail.md", "payloads.md"} {
		blocks = append(blocks, manualBlocks(t, page, "yaml")...)
	}
	for _, block := range blocks {
		var file struct {
			SMTP     struct{ URL, From string }
			Webhooks []struct {
				Name, URL, Format, Template, Secret string
				Text, Updates, Content              string
				Events                              []model.EventType
				Mentions                            []struct{ Match, Field, Mention string }
				ContentType                         string `yaml:"content_type"`
				Options, Headers                    map[string]string
			}
		}
		block = regexp.MustCompile(`\$\{\w+\}`).ReplaceAllString(block, "x")
		if err := yaml.UnmarshalWithOptions([]byte(block), &file, yaml.Strict()); err != nil {
			t.Fatal(err)
		}
		for _, recipe := range file.Webhooks {
			w := model.Webhook{
				URL: recipe.URL, Format: cmp.Or(recipe.Format, DetectFormat(recipe.URL)), Secret: recipe.Secret,
				Template: recipe.Template, ContentType: recipe.ContentType, Options: recipe.Options, Headers: recipe.Headers,
			}
			w.Text, w.Events, w.EditUpdates = recipe.Text, recipe.Events, recipe.Updates == "edit"
			w.Content = recipe.Content
			for _, m := range recipe.Mentions {
				w.Mentions = append(w.Mentions, model.Mention{Rule: model.Rule{Match: m.Match, Field: m.Field}, Who: m.Mention})
			}
			if problems := Check(w); problems != nil {
				t.Errorf("%s: %v", recipe.URL, problems)
			}
			missing = slices.DeleteFunc(missing, func(name string) bool { return name == w.Format })
		}
	}
	if len(missing) > 0 {
		t.Errorf("no recipe for %v", missing)
	}
}

// deliveredTo sends a hostile entry through a real store and notifier, and
// returns what a receiver on loopback got.
func deliveredTo(t *testing.T, w model.Webhook) format.Request {
	t.Helper()
	arrived := make(chan format.Request, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		arrived <- format.Request{Header: req.Header, Body: body}
	}))
	defer server.Close()

	r := newRig(t, Options{})
	w.URL, w.AllowPrivate = server.URL, true
	r.addWebhook(w)
	drainEvents(r, formattest.EventSaying("é😀 "+formattest.HostileText, "https://example.org/77"))
	return <-arrived
}

// drainEvents records events as one poll, and expects each to be delivered at the first attempt.
func drainEvents(r *rig, events ...model.Event) {
	r.t.Helper()
	r.must(r.store.RecordPoll(model.Poll{FeedID: r.feed, Events: events}))
	summary, err := r.Drain(r.t.Context())
	if err != nil || summary != (Summary{Succeeded: len(events)}) {
		r.t.Fatalf("%+v of %d events, %v\n%s", summary, len(events), err, r.logged())
	}
}

func TestOfficialLibraryVerifiesDeliveries(t *testing.T) {
	for _, name := range []string{"item", "template"} {
		w := formattest.Webhook(name)
		w.Secret, w.OldSecret, w.OldSecretUntil = NewSecret(name), NewSecret(name), time.Now().Add(time.Hour)
		got := deliveredTo(t, w)
		for secret, want := range map[string]bool{w.Secret: true, w.OldSecret: true, NewSecret(name): false} {
			library, err := standardwebhooks.NewWebhook(secret)
			if err != nil {
				t.Fatal(err)
			}
			if err := library.Verify(got.Body, got.Header); (err == nil) != want {
				t.Errorf("%s: got %v, want success: %v", name, err, want)
			}
		}
	}
}

// A verifierCase is given as JSON to the programs in testdata/verifiers, which
// print the names of the cases that the manual's code accepts.
type verifierCase struct {
	Name, Secret, Header string
	Body                 []byte
	Batch                bool
}

func verifierCases(t *testing.T) (cases []verifierCase, accepted string) {
	for name, header := range map[string]string{
		"item": "Feedlatch-Signature", "template": "Feedlatch-Signature",
		"slashfeed": "X-Slashfeed-Signature", "miniflux": "X-Miniflux-Signature",
	} {
		w := formattest.Webhook(name)
		w.Secret, w.OldSecret, w.OldSecretUntil = NewSecret(name), "пароль of old", time.Now().Add(time.Hour)
		got := deliveredTo(t, w)
		batch, value := header != "Feedlatch-Signature", got.Header.Get(header)
		add := func(what string, valid bool, secret, value string, body []byte) {
			cases = append(cases, verifierCase{name + ": " + what, secret, value, body, batch})
			if valid {
				accepted += name + ": " + what + "\n"
			}
		}
		add("old secret", true, w.OldSecret, value, got.Body)
		add("new secret", !batch, w.Secret, value, got.Body)
		add("wrong secret", false, NewSecret(name), value, got.Body)
		add("changed body", false, w.OldSecret, value, append(slices.Clone(got.Body), ' '))
		add("cut signature", false, w.OldSecret, value[:len(value)-1], got.Body)
		add("odd signature", false, w.OldSecret, value[:len(value)-1]+"é", got.Body)
		add("no signature", false, w.OldSecret, "", got.Body)
		add("no time", false, w.OldSecret, "t=NaN,v1=", got.Body)
		for what, offset := range map[string]time.Duration{"stale": -6 * time.Minute, "early": time.Hour} {
			h := http.Header{}
			signature.Sign(h, "evt_1_1", got.Body, time.Now().Add(offset), w.Secret)
			add(what, false, w.Secret, h.Get(header), got.Body)
		}
	}
	return cases, accepted
}

func TestManualVerifiersJudgeDeliveries(t *testing.T) {
	cases, want := verifierCases(t)
	input, err := json.Marshal(cases)
	if err != nil {
		t.Fatal(err)
	}
	for language, c := range map[string]struct{ file, command string }{
		"go":     {"webhook/webhook.go", "go run ."},
		"js":     {"webhook.mjs", "node main.mjs"},
		"python": {"webhook.py", "python3 main.py"},
	} {
		t.Run(language, func(t *testing.T) {
			if language == "js" {
				long.Only(t)
			}
			words, dir := strings.Fields(c.command), t.TempDir()
			cmd := exec.CommandContext(t.Context(), needProgram(t, words[0]), words[1:]...)
			file := filepath.Join(dir, c.file)
			if err := cmp.Or(
				os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "verifiers"))),
				os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module receiver\n\ngo 1.20\n"), 0o600),
				os.MkdirAll(filepath.Dir(file), 0o700),
				os.WriteFile(file, []byte(manualBlocks(t, "payloads.md", language)[0]), 0o600),
			); err != nil {
				t.Fatal(err)
			}
			var complaints strings.Builder
			cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(input), &complaints
			if got, err := cmd.Output(); err != nil || string(got) != want {
				t.Errorf("accepted:\n%s\nwant:\n%s\n%v %s", got, want, err, &complaints)
			}
		})
	}
}
