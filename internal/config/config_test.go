package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/feedlatch/feedlatch/internal/testkit/tlstest"
)

func write(t testing.TB, content string) Source {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Source{File: path}
}

func load(t testing.TB, content string) *Config {
	t.Helper()
	c, err := write(t, content).Load()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// problems returns the report without the file's path.
func problems(t *testing.T, content string) []string {
	t.Helper()
	s := write(t, content)
	_, err := s.Load()
	if _, ok := errors.AsType[*Error](err); !ok {
		t.Fatalf("got %v, want an *Error for:\n%s", err, content)
	}
	return strings.Split(strings.ReplaceAll(err.Error(), s.File+":", ""), "\n")
}

const sample = `# Café
data_dir: /data
polling: {per_host: 3}
feeds:
  # one comment
  # and another
  - name: café
    url: https://example.org/feed
    allow_private: true
webhooks:
  - url: https://example.org/hook
    secret: 0123
    label: "two
      lines"
    retries: [15s, 1m]
`

func TestAFileLoadsTheSameHoweverItIsSaved(t *testing.T) {
	want := load(t, sample)
	if w := want.Objects.Webhooks[0]; w.Secret != "0123" || w.Label != "two lines" || w.Retries[1] != time.Minute {
		t.Fatalf("webhook: %+v", w)
	}
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for name, content := range map[string]string{
		"byte order mark": "\ufeff" + sample,
		"CRLF":            crlf,
		"UTF-16":          utf16,
		"letter case":     strings.NewReplacer("url:", "URL:", "feeds:", "Feeds:", "true", "Yes", "1m", "1M").Replace(sample),
		"stray spaces":    strings.ReplaceAll(sample, "\n", "  \n"),
		"document marks":  "%YAML 1.2\n---\n" + sample + "...\n\n",
		"trailing ---":    sample + "---\n",
	} {
		got := load(t, content)
		if diff := cmp.Diff(want.Objects, got.Objects); diff != "" || len(want.Changed(got)) > 0 {
			t.Errorf("%s: %v %s", name, want.Changed(got), diff)
		}
	}
}

func TestEveryErrorIsReportedAtOnceWithItsLine(t *testing.T) {
	content := `# comment
listen: 8686
polling:
  shedule: 5m
  per_host: 1.9
delivery: {timeout: 10, retries: 1m}
allow_networks: [10.0.0.0/33]
feeds:
  - url: http://192.168.1.1/feed?token=hunter2
  - name: nameless
  - https://example.org/bare
webhooks:
  - url: ${UNSET_URL}
    feeds: [namless]
    secret: ""
`
	want := []string{
		"2: listen: write a host and port",
		`4: polling.shedule: unknown key; did you mean "schedule"?`,
		"5: polling.per_host: write a whole number",
		"6: delivery.timeout: not a duration",
		"6: delivery.retries: this must be a list",
		"7: allow_networks[0]: not an address range",
		"9: feeds[0].url: 192.168.1.1 is a private address; to permit it, set allow_private",
		"10: feeds[1].url: a URL is needed",
		"11: feeds[2]: this must hold keys with values",
		"13: webhooks[0].url: the variable UNSET_URL is not set",
		`14: webhooks[0].feeds[0]: no feed in this file is named "namless"; did you mean "nameless"?`,
		"15: webhooks[0].secret: the secret is empty",
	}
	for _, lineEnd := range []string{"\n", "\r\n"} {
		got := problems(t, strings.ReplaceAll(content, "\n", lineEnd))
		if !slices.EqualFunc(got, want, strings.HasPrefix) || strings.Contains(fmt.Sprint(got), "hunter2") {
			t.Errorf("got:\n%s", strings.Join(got, "\n"))
		}
	}
}

func TestObscureMistakesGetTheirRemedy(t *testing.T) {
	const secret = "webhooks:\n  - url: https://example.org/\n    secret: hunter2\n"
	for content, want := range map[string]string{
		"polling:\n  schedule: */5 * * * *\n":          "quotes",
		"polling:\n  schedule: @hourly\n":              "put the schedule in quotes",
		"polling:\n  schedule: CRON_TZ=UTC\n":          "5: polling.schedule: ",
		"polling:\n\tschedule: 5m\n":                   "indent with spaces",
		"polling: {proxy: ${PROXY}}\n":                 "quotes",
		"polling: {per_host: 0}\n":                     "write 1 or more",
		"polling: {timeout: 0s}\n":                     "above zero",
		"listen: a:1\nlisten: b:2\n":                   "keep one",
		"listen: a:1\npublic_url: example.org\n":       "public_url: write a whole address",
		"listen: a:1\npublic_url: https://a.test/?b\n": "public_url: write the address without",
		"public_url: https://a.test\n":                 "public_url: hubs cannot call back without `listen`",
		"listen: a:1\nLISTEN: b:2\n":                   "given twice",
		"---\nlisten: a:1\n":                           "5: a second document",
		"data_dir: caf\xe9\n":                          "4: this line is not UTF-8",
		"data_dir: ${HOME:?/tmp}\n":                    "${NAME:-default}",
		"    secret_file: x\n":                         "not both",
		"    label: [unclosed\n":                       "not valid YAML",
		"    password: !hunter2\n":                     "unknown key",
		"    label: !important note\n":                 "needs quotes",
		"    tags: [“go”]\n":                           "curly quotes",
		"tls: {cert_file: cert.pem}\n":                 "give both",
		"x-a: &a {<<: *a}\npolling: *a\n":              "polling: ",
		"log: {level: loud}\n":                         "debug, info, warn or error",
		"users:\n  allow_networks:\n    -\n    - ::1":  "this item is empty",
	} {
		if got := strings.Join(problems(t, secret+content), "\n"); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}

func TestVariablesAreValuesNotYAML(t *testing.T) {
	t.Setenv("TOKEN", "a: [b] #c ${D}")
	t.Setenv("N", "4")
	c := load(t, `
x-common: &common {schedule: 5m, backfill: 1}
feeds:
  - <<: *common
    url: https://example.org/
    backfill: ${N}
    headers: {X-Token: "${TOKEN} $${N} $N"}
`)
	if f := c.Objects.Feeds[0]; f.Backfill != 4 || f.Schedule != "5m" || f.Headers["X-Token"] != "a: [b] #c ${D} ${N} $N" {
		t.Errorf("%+v", f)
	}
}

func TestALineEndIsNoPartOfAVariable(t *testing.T) {
	for _, end := range []string{"\r", "\n", "\r\n"} {
		t.Setenv("TOKEN", "s3cret"+end)
		t.Setenv("EMPTY", end)
		c := load(t, `
feeds: [{url: "https://example.org/${TOKEN}/feed", username: "${EMPTY:-me}", password: "${TOKEN}"}]
webhooks: [{url: "https://example.org/", format: template, content_type: text/plain, template: "${TOKEN}"}]
`)
		if f := c.Objects.Feeds[0]; f.URL != "https://example.org/s3cret/feed" || f.Username != "me" || f.Password != "s3cret" {
			t.Errorf("with %q: %+v", end, f)
		}
		if got := c.Objects.Webhooks[0].Template; got != "s3cret"+end {
			t.Errorf("with %q, the template is %q", end, got)
		}
	}
}

func TestAnEmptySelectionNeverWidens(t *testing.T) {
	c := load(t, `
delivery:
  retries:
webhooks:
  - url: https://example.org/commented-out
    feeds:
      # - blog
  - url: https://example.org/all
    retries: []
  - url: https://example.org/tagged
    tags: [nobody]
`)
	if w := c.Objects.Webhooks; w[0].AllFeeds || !w[1].AllFeeds || w[1].Retries == nil || c.Notifier.Retries != nil {
		t.Errorf("%+v", w)
	}
	if len(c.Warnings) != 2 || !strings.Contains(c.Warnings[1], `:11: webhooks[2].tags[0]: no feed in this file has the tag "nobody"`) {
		t.Errorf("warnings: %q", c.Warnings)
	}
}

func TestCommandsDoWithoutSecrets(t *testing.T) {
	s := write(t, "data_dir: data\nallow_networks: [10.1.2.3]\nwebhooks:\n  - {url: 'https://example.org/', secret_file: secret}\n")
	dir := filepath.Dir(s.File)
	c, skipped, err := s.LoadSettings()
	if err != nil || skipped == nil || c.Objects != nil || fmt.Sprint(c.Poller.AllowNetworks) != "[10.1.2.3/32]" {
		t.Fatalf("%+v, skipped %v, error %v", c, skipped, err)
	}
	if got, err := s.Dir(); got != filepath.Join(dir, "data") {
		t.Errorf("Dir: %q, %v", got, err)
	}
	if err := os.WriteFile(filepath.Join(dir, "secret"), []byte("\ufeffhunter2\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if c, err = s.Load(); err != nil || c.Objects.Webhooks[0].Secret != "hunter2" {
		t.Errorf("%+v, %v", c, err)
	}
	if _, err := write(t, "data_dir: ${UNSET_DIR}\n").Dir(); err == nil {
		t.Error("an unknown data directory was guessed")
	}
}

func TestWhereFileAndDataAreFound(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("FEEDLATCH_CONFIG", "")
	t.Setenv("STATE_DIRECTORY", "/state:/second")
	base, _ := os.UserConfigDir()
	own := filepath.Join(base, "feedlatch", "config.yaml")
	if err := errors.Join(os.MkdirAll(filepath.Dir(own), 0o700), os.WriteFile(own, []byte("# empty\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	expect := func(s Source, path, dir string) {
		t.Helper()
		if c, err := s.Load(); err != nil || c.Path != path || c.DataDir != dir {
			t.Errorf("%+v: %+v, %v", s, c, err)
		}
	}
	expect(Source{}, own, "/state")
	named := write(t, "data_dir: ~/data").File
	t.Setenv("FEEDLATCH_CONFIG", named)
	expect(Source{}, named, filepath.Join(home, "data"))
	expect(Source{DataDir: "/flag"}, named, "/flag")
	expect(Source{File: own}, own, "/state")
	if _, err := (Source{File: own + ".missing"}).Load(); err == nil || !strings.Contains(err.Error(), "no such file") {
		t.Errorf("a missing file gave %v", err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(sample)
	f.Add("x-a: &a [*a]\nfeeds: *a\n? [k]\n: !!str |\n  v\n")
	path := filepath.Join(f.TempDir(), "config.yaml")
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(strings.ToLower(content), "_file") {
			t.Skip("it would open a path that the fuzzer made up")
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if c, err := (Source{File: path}).Load(); (c == nil) == (err == nil) {
			t.Errorf("%v, %v", c, err)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		var content strings.Builder
		content.WriteString("feeds:\n")
		for i := range n {
			fmt.Fprintf(&content, "  - url: https://site%d.example.org/feed\n    tags: [a, b] # why\n    schedule: 10m\n    password:\n", i)
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				load(b, content.String())
			}
		})
	}
}

func TestMailSettings(t *testing.T) {
	const relay = "smtp: {url: 'smtp://u:hunter2@mail.example.org', from: feeds@example.org}\n"
	c, err := write(t, relay+"users: {mail_domains: [Example.ORG]}\nwebhooks: [{url: 'mailto:a@other.example'}]").Load()
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"example.org"}; !slices.Equal(c.Rules.UserMailDomains, want) || !slices.Equal(c.Notifier.UserMailDomains, want) {
		t.Errorf("got %+v and %+v", c.Rules, c.Notifier)
	}
	for wrong, want := range map[string]string{
		"smtp: {url: 'imap://u:hunter2@host', from: a@example.org}": "smtp.url: write the relay's URL, such as",
		"smtp: {url: 'smtp://u:hunter2@host'}":                      "smtp.from: write the address",
		"smtp: smtp://u:hunter2@host":                               "smtp: ",
		"smtp: {smtp://u:hunter2@host}":                             "smtp",
		relay + "users: {mail_domains: ['*.example.org']}":          "users.mail_domains[0]: write a domain",
		"webhooks: [{url: 'mailto:a@example.org'}]":                 "webhooks[0].url: there is no relay",
	} {
		if _, err := write(t, wrong).Load(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", wrong, err)
		}
	}
}

func TestAnExpiredClientCertificateIsAWarning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		me := tlstest.New(t, "me", nil)
		file := fmt.Sprintf("feeds:\n  - url: https://example.org/feed\n    tls: {cert_file: %q, key_file: %q}\n", me.File, me.KeyFile)
		if got := load(t, file).Warnings; len(got) > 0 {
			t.Errorf("while it is valid: %q", got)
		}
		time.Sleep(time.Until(me.Leaf.NotAfter) + time.Second)
		got := load(t, file).Warnings
		if len(got) != 1 || !strings.Contains(got[0], ":3: feeds[0].tls.cert_file: the certificate expired at 2000-01-01T01:00:00Z") {
			t.Errorf("once it has expired: %q", got)
		}
	})
}
