package bodytemplate_test

import (
	"encoding/json"
	"flag"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/feedlatch/feedlatch/notifier/internal/format/bodytemplate"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

type entry struct {
	Title, At, Empty, Big string
	Tags                  []string
	Number                int
}

var sample = entry{
	Title: `Say "hi" & <go>`, At: "2026-03-02T08:00:00.000Z", Big: strings.Repeat("x", 1<<20), Tags: []string{"a", `b"`}, Number: 7,
}

func TestRender(t *testing.T) {
	for _, c := range []struct{ contentType, source, want string }{
		{jsonType, `"New: {{.Title}}"`, `"New: Say \"hi\" & <go>"`},
		{jsonType, `[{{.Title}},{{json .Title}},"{{json .Title}}"]`, `["Say \"hi\" & <go>","Say \"hi\" & <go>","Say \"hi\" & <go>"]`},
		{jsonType, `[{{.Tags}},"{{.Tags}}",{{.Number}},"{{.Number}}",{{.Empty}}]`, `[["a","b\""],"[\"a\",\"b\\\"\"]",7,"7",""]`},
		{jsonType, `["\"{{.Number}}\\",{{.Title | truncate 6}}]`, `["\"7\\","Say \"…"]`},
		{jsonType, `[{{range $i, $t := .Tags}}{{if $i}},{{end}}"#{{$t}}"{{end}}]`, `["#a","#b\""]`},
		{jsonType, `"{{with .Empty}}{{.}}{{else}}{{$t := .Title}}{{$t}}{{end}}"`, `"Say \"hi\" & <go>"`},
		{jsonType, `{{printf "%s: %03d%%" (join ", " .Tags) .Number}}`, `"a, b\": 007%"`},
		{jsonType, "\ufeff[\r\n{{or .Empty `none`}}]\r\n", "[\r\n\"none\"]\r\n"},
		{"Application/LD+JSON; charset=utf-8", `{{.Title}}`, `"Say \"hi\" & <go>"`},
		{formType, `a={{.Title}}&b={{urlquery .Title}}`, `a=Say+%22hi%22+%26+%3Cgo%3E&b=Say+%22hi%22+%26+%3Cgo%3E`},
		{"text/plain", `{{.Title}} {{date "2 Jan" .At}}{{date "2 Jan" .Empty}}`, `Say "hi" & <go> 2 Mar`},
		{"text/xml", `<t>{{html .Title}}</t>`, `<t>Say &#34;hi&#34; &amp; &lt;go&gt;</t>`},
	} {
		if got, err := bodytemplate.Render(c.source, c.contentType, sample); err != nil || string(got) != c.want {
			t.Errorf("%s\n got %s, %v\nwant %s", c.source, got, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		"[\n{{.Titel}}]":                "line 2: can't evaluate field Titel",
		`{{shout .Title}}`:              `line 1: function "shout" not defined`,
		`{{_turn -1000000}}`:            `function "_turn" not defined`,
		`{"a": {{.Title}},}`:            "the output is not JSON",
		`"\{{.Title}}"`:                 "line 1: a backslash stands before {{",
		`{{date .At "2006"}}`:           "it takes a layout and a time",
		`{{template "body" .}}`:         "not supported",
		`{{define "a"}}{{end}}1`:        "not supported",
		strings.Repeat(" ", 64<<10+1):   "longer than 64 KB",
		`{{range 5}}{{$.Big}}{{end}}`:   "larger than 4 MB",
		`{{range 999999999999}}{{end}}`: "too much work",
		`{{printf "%999999d" 1}}`:       "a width must be",
		`{{printf "%*d" 999999 1}}`:     "a width must be",

		`{{range 1000}}{{range 1000}}{{range 1000}}{{continue}}{{end}}{{end}}{{end}}`: "too much work",
		`{{$s := "x"}}{{range 64}}{{$s = print $s $s}}{{end}}`:                        "too much work",
		`{{$s := "\""}}{{range 64}}{{$s = js $s}}{{end}}`:                             "too much work",
		`{{printf "` + strings.Repeat("%[1]s", 5000) + `" .Big}}`:                     "too much work",
	} {
		if _, err := bodytemplate.Render(source, jsonType, sample); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", source, err, want)
		}
	}
}

func TestAnyTextComesBackUnchanged(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // the same cases on every run, unless another seed is given
	}
	rapid.Check(t, func(t *rapid.T) {
		title := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("\"\\,]&=\n\x00u")))).Draw(t, "title")
		body, err := bodytemplate.Render(`["{{.Title}}", {{.Title}}, {{json .Title}}, "{{json .Title}}"]`, jsonType, entry{Title: title})
		var got []string
		if err != nil || json.Unmarshal(body, &got) != nil || !slices.Equal(got, slices.Repeat([]string{title}, 4)) {
			t.Fatalf("JSON: %s, %v", body, err)
		}
		body, err = bodytemplate.Render(`t={{.Title}}`, formType, entry{Title: title})
		if form, _ := url.ParseQuery(string(body)); err != nil || len(form) != 1 || form.Get("t") != title {
			t.Fatalf("form: %s, %v", body, err)
		}
	})
}
