package config

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestFormsThatSomeYAMLLibrariesRefuse(t *testing.T) {
	c := load(t, "# first\n%YAML 1.2\n---\n"+`feeds:
  - {url: https://example.org/feed?a=b&c=d, <<: *later.on, password: "a\/b", username:	me}
x-below: &later.on {schedule: 5m}
`)
	if f := c.Objects.Feeds[0]; f.URL != "https://example.org/feed?a=b&c=d" || f.Schedule != "5m" || f.Password != "a/b" || f.Username != "me" {
		t.Errorf("%+v", f)
	}
}

func TestAMistakeHasItsLineAndQuotesNoSecret(t *testing.T) {
	for content, want := range map[string]string{
		"password: *hunter2":                         "3: feeds[0].password: a value that starts with * needs quotes",
		"password: !hunter2":                         "3: feeds[0].password: a value that starts with ! needs quotes",
		"password: \"hunter2\n    name: a":           "3: not valid YAML",
		"hunter2\n    name: a":                       "3: not valid YAML",
		"tags: [hunter2\n":                           "3: not valid YAML",
		"name: a\n   password: hunter2":              "4: not valid YAML",
		"tags:\n      - a:b\n       - c":             "4: feeds[0].tags[0]: YAML takes the next line",
		"select:\n      item:hunter2\n      date: a": "4: not valid YAML",
		"select:\u00a0\n      item: a":               "3: not valid YAML",
		"<<: {password:\u00a0hunter2: a}":            "3: feeds[0].password: unknown key",
		"password: hunter2\x1b":                      "3: this line is not UTF-8",
		"headers: {X-Key:hunter2}":                   "3: feeds[0].headers.x-key: put a space after",
		"headers: {A: hunter2, A: b}":                "3: feeds[0].headers.a: this key is given twice",
		"tags: [&a b,\n      &a c]":                  "4: the anchor &a is used twice",
		"<<: *hunter2":                               "2: feeds[0]: a value that starts with * needs quotes",
		"select:\n      item: div #hunter2\n":        "4: feeds[0].select.item: YAML takes #",
	} {
		got := strings.Join(problems(t, "feeds:\n  - url: https://example.org/\n    "+content), "\n")
		if !strings.Contains("\n"+got, "\n"+want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}

const excluding = `feeds: [{name: blog, url: "https://example.org/", tags: [news]}]
webhooks:
  - url: https://example.org/hook
    exclude:
      - `

func TestARuleIsSpeltAsInTheCLI(t *testing.T) {
	t.Setenv("BLOG", "blog")
	for written, want := range map[string]model.Rule{
		`version: minor`:                                      {Version: "minor"},
		`{version: major, feed: blog}`:                        {Version: "major", FeedID: 1},
		`all: [title: ad, "feed=blog:007", {version: patch}]`: {All: []model.Rule{{Match: "ad", Field: "title"}, {Match: "007", FeedID: 1}, {Version: "patch"}}},
		`sponsored`:                    {Match: "sponsored"},
		`"title:sponsored"`:            {Match: "sponsored", Field: "title"},
		`Title:Sponsored`:              {Match: "Sponsored", Field: "title"},
		`title: sponsored`:             {Match: "sponsored", Field: "title"},
		`title: "text: a memoir"`:      {Match: "text: a memoir", Field: "title"},
		`feed=Blog:tag=news:url:/ad/`:  {Match: "/ad/", Field: "url", FeedID: 1, Tag: "news"},
		`feed=${BLOG}:title: 007`:      {Match: "007", Field: "title", FeedID: 1},
		`"ad: buy"`:                    {Match: "ad: buy"},
		`{match: "author: unknown"}`:   {Match: "author: unknown"},
		`'{"match": "text: a story"}'`: {Match: "text: a story"},
	} {
		c := load(t, excluding+written)
		if diff := cmp.Diff([]model.Rule{want}, c.Objects.Webhooks[0].Exclude); diff != "" || len(c.Warnings) > 0 {
			t.Errorf("%s: %q %s", written, c.Warnings, diff)
		}
		if err := holdToSchema(schema(t), excluding+written); err != nil {
			t.Errorf("%s: %v", written, err)
		}
	}
}

func TestARuleThatWouldExcludeNothingIsReported(t *testing.T) {
	for written, want := range map[string]string{
		`feed=blag:ad`:      `5: webhooks[0].exclude[0].feed: no feed in this file is named "blag"`,
		`feed=:ad`:          "5: webhooks[0].exclude[0]: the name after feed= is missing",
		`"title:"`:          "5: webhooks[0].exclude[0]",
		`{title:sponsored}`: "put a space after",
		`ad: buy`:           "unknown key",
		`all: ad`:           "5: webhooks[0].exclude[0].all: this must be a list",
		"all:\n        - ad\n        - version: 2": "7: webhooks[0].exclude[0].all[1].version: unknown version",
		`&loop {all: [ad, *loop]}`:                 "5: webhooks[0].exclude[0].all[1]",
	} {
		if got := strings.Join(problems(t, excluding+written), "\n"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
	if got := load(t, excluding+`{match: "title:sponsored"}`).Warnings; len(got) != 1 || !strings.Contains(got[0], "those very words") {
		t.Errorf("warnings: %q", got)
	}
}

func TestAnIDInASelectorNeedsQuotes(t *testing.T) {
	const feed = "feeds:\n  - url: https://example.org/news\n    select:\n      item: "
	for selector, want := range map[string]string{
		"#news":                 "4: feeds[0].select.item: YAML takes #",
		"div #news li":          "4: feeds[0].select.item: YAML takes #",
		"li\n      text: #body": "5: feeds[0].select.text: YAML takes #",
	} {
		if got := problems(t, feed+selector); len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("%s: got %q, want %s", selector, got, want)
		}
	}
	for _, selector := range []string{`"div #news"`, `'#news' #posts`, "div#news", "li # the posts"} {
		load(t, feed+selector)
	}
}

func TestAFilePastALimitIsRefused(t *testing.T) {
	repeat := strings.Repeat
	var indented strings.Builder
	for depth := range 40 {
		indented.WriteString(repeat(" ", depth) + "x-a:\n")
	}
	merges := "x-0: &0 {label: a}\n"
	for i := range 4 {
		merges += fmt.Sprintf("x-%d: &%[1]d {<<: [%s]}\n", i+1, repeat(fmt.Sprintf("*%d, ", i), 100))
	}
	for name, c := range map[string]struct{ content, want string }{
		"lists":         {"\nfeeds: " + repeat("[", 30_000) + repeat("]", 30_000), "2: " + tooDeep},
		"mappings":      {"x-a: " + repeat("{a: ", 33) + repeat("}", 33), "1: " + tooDeep},
		"dashes":        {"feeds:\n" + repeat("- ", 30_000), "2: " + tooDeep},
		"indentation":   {indented.String(), "33: " + tooDeep},
		"a flat list":   {"x-a: [" + repeat("a,", maxValues) + "]", tooMany},
		"a block list":  {"x-a:\n" + repeat("-\n", maxValues), tooMany},
		"merges":        {merges + "webhooks: [*4]", tooAliased},
		"a long string": {"x-a: &a " + repeat("a", 100_000) + "\nfeeds: [{tags: [" + repeat("*a, ", 1000) + "]}]", tooAliased},
		"problems":      {"feeds: [" + repeat("a, ", 2*maxProblems) + "]", tooFaulty},
	} {
		if got := problems(t, c.content); !strings.HasSuffix(got[0], c.want) || len(got) > maxProblems+1 {
			t.Errorf("%s: %d problems, the first %q; want %q", name, len(got), got[0], c.want)
		}
	}
	load(t, "x-a: "+repeat("[", maxDepth)+repeat("]", maxDepth))
}

func TestMemoryIsInProportionToTheFile(t *testing.T) {
	const values = 20_000
	list := "[" + strings.Repeat("a, ", values) + "]"
	for name, content := range map[string]string{
		"below a long key": "x-" + strings.Repeat("a", 1000) + ": " + list,
		"in JSON":          `{"x-a": ` + list + "}",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		load(t, content)
		runtime.ReadMemStats(&after)
		if perValue := (after.TotalAlloc - before.TotalAlloc) / values; perValue > 1000 {
			t.Errorf("%s, each value took %d bytes", name, perValue)
		}
	}
}
