package json

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/store/model"
)

func reply(body string, s model.Selectors) source.Reply {
	return source.Reply{Body: []byte(body), URL: &url.URL{Scheme: "https", Host: "example.org", Path: "/api/list"}, Select: s}
}

// lines returns the id, title, link, date and text of each entry.
func lines(body string, s model.Selectors) (got []string, err error) {
	o, err := Source{}.Outline(reply(body, s))
	if err != nil {
		return nil, err
	}
	for i := range o.Raws {
		p, date := o.Read(i), ""
		if !p.Published.IsZero() {
			date = p.Published.Format(time.RFC3339)
		}
		got = append(got, strings.Join([]string{p.GUID, p.Title, p.Link, date, p.Content}, "|"))
	}
	return got, nil
}

func TestAnAPIsErrorIsNoList(t *testing.T) {
	for _, body := range []string{`{}`, `{"message":"Rate limit exceeded","url":"https://example.org/limits"}`, `{"error":{"id":"a1","title":"Key expired"}}`} {
		for _, item := range []string{"$[*]", "$[?@.id]"} {
			if got, err := lines(body, model.Selectors{Item: item, MayBeEmpty: true}); !errors.Is(err, errNotArray) {
				t.Errorf("%s in %s: %q, %v", item, body, got, err)
			}
		}
	}
}

func TestEntries(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		s    model.Selectors
		want []string
	}{
		"a link from an id": {
			`{"advisories":[{"key":"A 1?","name":"Leak","added":"2026-11-02"}]}`,
			model.Selectors{Item: "$.advisories[*]", ID: "$.key", Title: "$.name", Link: "https://example.org/a/{$.key}", Date: "$.added"},
			[]string{"A 1?|Leak|https://example.org/a/A%201%3F|2026-11-02T00:00:00Z|"},
		},
		"numbers in an array at the root": {
			"\uFEFF" + `[{"n":9007199254740993,"t":1720519200},{"n":0,"t":1720519200500}]` + "\r\n",
			model.Selectors{Item: "$[*]", ID: "$.n", Date: "$.t"},
			[]string{"9007199254740993|||2024-07-09T10:00:00Z|", "0|||2024-07-09T10:00:00Z|"},
		},
		"an array that is named without its elements": {
			`{"tags":["v2","v1"]}`, model.Selectors{Item: "$.tags", Title: "$"}, []string{"|v2|||", "|v1|||"},
		},
		"the members of an object, by name": {
			`{"b":{"v":"two"},"a":{"v":"one"}}`, model.Selectors{Item: "$.*", Title: "$.v"}, []string{"|one|||", "|two|||"},
		},
		"a date under a usual name": {
			`[{"id":1,"name":"Leak","published_at":"2026-11-02"}]`, model.Selectors{Item: "$[*]"}, []string{"1|Leak||2026-11-02T00:00:00Z|"},
		},
		"a filter": {
			`[{"v":"2.0-rc1","draft":false},{"v":"1.9","draft":false},{"v":"2.1","draft":true}]`,
			model.Selectors{Item: `$[?@.draft == false && match(@.v, '[0-9.]+')]`, Title: "Release {$.v}"},
			[]string{"|Release 1.9|||"},
		},
		"a missing value leaves no half of a link": {
			`[{"id":1,"slug":"one"},{"id":2,"slug":null}]`,
			model.Selectors{Item: "$[*]", ID: "$.id", Link: "/jobs/{$.slug}"},
			[]string{"1||https://example.org/jobs/one||", "2||||"},
		},
		"a value in a query": {
			`[{"q":"a&b=c"}]`, model.Selectors{Item: "$[*]", Link: "/find?q={$.q}"}, []string{"||https://example.org/find?q=a%26b%3Dc||"},
		},
		"text stays text, and HTML stays HTML": {
			`[{"t":"1 < 2"},{"t":"<p>Two</p>"}]`, model.Selectors{Item: "$[*]", Text: "$.t"},
			[]string{"||||" + source.TextToHTML("1 < 2"), "||||<p>Two</p>"},
		},
		"a date's format": {
			`[{"id":1,"on":"03/04/2026"}]`, model.Selectors{Item: "$[*]", ID: "$.id", Date: "$.on", DateFormat: "DD/MM/YYYY"},
			[]string{"1|||2026-04-03T00:00:00Z|"},
		},
		"the usual names": {
			`[{"id":7,"title":"Cook","html_url":"https://example.org/7"}]`, model.Selectors{Item: "$[*]"}, []string{"7|Cook|https://example.org/7||"},
		},
	} {
		got, err := lines(c.body, c.s)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestFailuresSayWhich(t *testing.T) {
	const jobs = `{"jobs":[{"id":1,"name":"Cook","on":"soon"}]}`
	deep := strings.Repeat("[", 100) + strings.Repeat("1,", 50_000) + "1" + strings.Repeat("]", 100)
	for _, c := range []struct {
		body string
		s    model.Selectors
		want string
	}{
		{jobs, model.Selectors{Item: "$.posts[*]"}, "select.item: $.posts[*] matches nothing"},
		{jobs, model.Selectors{Item: "$.jobs[*]", Title: "$.title"}, "select.title: $.title matches no"},
		{jobs, model.Selectors{Item: "$.jobs[*]", Link: "/{$.id}/{$.slug}"}, "select.link: $.slug matches no"},
		{jobs, model.Selectors{Item: "$.jobs[*]", ID: "$.id", Date: "$.on", DateFormat: "DD/MM/YYYY"}, `select.date_format fits the date of no item, such as "soon"`},
		{`[{"x":1}]`, model.Selectors{Item: "$[*]"}, "nothing that names them"},
		{"<html>Sign in", model.Selectors{Item: "$[*]"}, "is not JSON"},
		{jobs[:20], model.Selectors{Item: "$.jobs[*]"}, "cut off"},
		{jobs + jobs, model.Selectors{Item: "$.jobs[*]"}, "more follows"},
		{"[" + strings.Repeat("1,", source.MaxEntries) + "1]", model.Selectors{Item: "$[*]", ID: "$"}, source.ErrTooMany.Error()},
		{strings.Repeat("[", 5000), model.Selectors{Item: "$[*]"}, source.ErrTooDeep.Error()},
		{deep, model.Selectors{Item: "$..*..*..*..*"}, errTooCostly.Error()},
	} {
		if _, err := lines(c.body, c.s); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v, want %q", c.s, err, c.want)
		}
	}
}

func TestOnlyAListThatIsThereCanBeEmpty(t *testing.T) {
	for body, want := range map[string]bool{
		`{"jobs":[]}`:                         true,
		`{"jobs":[{"open":false}]}`:           true,
		`{"jobs":null,"error":null}`:          true,
		`{"error":"too many requests"}`:       false,
		`{"jobs":"error"}`:                    false,
		`{"jobs":false}`:                      false,
		`{"jobs":null,"errors":[{"code":1}]}`: false,
		`{"jobs":null,"message":"Sign in"}`:   false,
	} {
		_, err := lines(body, model.Selectors{Item: "$.jobs[?@.open == true]"})
		if _, blank := errors.AsType[*source.BlankError](err); err == nil || blank != want {
			t.Errorf("%s: got %#v, want blank to be %v", body, err, want)
		}
	}
}

func TestCheckSelector(t *testing.T) {
	for selector, want := range map[string]string{
		"$['first-name']":               "<nil>",
		"$..jobs[?@.pay > $.least]":     "<nil>",
		"{$.make} {$['model']}":         "<nil>",
		"name":                          "such as $.name",
		"{$.name":                       "such as $.name",
		"$.first-name":                  "not JSONPath",
		"$[?@..a]":                      "a filter cannot hold",
		"$[?@[0,0,0]]":                  "a filter cannot hold",
		"$[?$[?$[?@]]]":                 "a filter cannot hold",
		"$[?match(@.a, @.b)]":           "pattern in quotes",
		"$" + strings.Repeat(".a", 300): "at most 500 bytes",
	} {
		if err := (Source{}).CheckSelector("title", selector); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", selector, err, want)
		}
	}
}

func TestSuggest(t *testing.T) {
	const body = `{"facets":[{"name":"Deck"},{"name":"Galley"},{"name":"Shore"}],"data":{"job-list":[
		{"jobId":2,"title":"Cook","absolute_url":"https://example.org/2","posted_at":"2026-11-02"},
		{"jobId":1,"title":"Mate","absolute_url":"https://example.org/1","posted_at":"2026-11-01"}]}}`
	want := []source.Suggestion{
		{
			Select: model.Selectors{Item: `$.data["job-list"][*]`, ID: "$.jobId", Title: "$.title", Link: "$.absolute_url", Date: "$.posted_at"},
			Count:  2, Titles: []string{"Cook", "Mate"},
		},
		{Select: model.Selectors{Item: "$.facets[*]", Title: "$.name"}, Count: 3, Titles: []string{"Deck", "Galley", "Shore"}},
	}
	if diff := cmp.Diff(want, Source{}.Suggest(reply(body, model.Selectors{}))); diff != "" {
		t.Error(diff)
	}
	if got := (Source{}).Suggest(reply(`{"error":"not found"}`, model.Selectors{})); got != nil {
		t.Errorf("got %v for a document without a list", got)
	}
}
