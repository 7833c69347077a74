package route

import (
	"testing"

	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

func ruleMatches(t *testing.T, r model.Rule, entry model.Entry) bool {
	t.Helper()
	w, e := formattest.Webhook("item"), formattest.Event()
	w.Include, e.Entry = []model.Rule{r}, entry
	if problems := Check(w); problems != nil {
		t.Fatal(problems)
	}
	return withheld(w, e) == ""
}

func TestRuleMatching(t *testing.T) {
	for _, c := range []struct {
		rule, title string
		want        bool
	}{
		{"go", "Go 1.26 is out", true},
		{"go", "Google is going", false},
		{"go", "Google's ago, and (Go)", true},
		{"go", "go_vet and go-kit", true},
		{"1.2", "Go 1.26", false},
		{"c++", "Modern C++20", true},
		{"c++", "ObjC++", false},
		{".net", "ASP.NET Core", true},
		{" machine  learning ", "Machine\u00a0Learning", true},
		{"machine learning", "learning machine", false},
		{"what's new", "What’s new", true},
		{"caf", "Café", false},
		{"cafe", "Cafe\u0301", false},
		{"CAFÉ", "cafe\u0301", true},
		{"cafe\u0301", "CAFÉ", true},
		{"straße", "STRASSE", true},
		{"zeitung", "Zei\u00adtung", true},
		{"МОСКВА", "Новости: Москва", true},
		{"моск", "Москва", false},
		{"ΟΔΟΣ", "οδος", true},
		{"istanbul", "İSTANBUL", true},
		{"ISPARTA", "ısparta", true},
		{"भारत", "भारत में", true},
		{"भारत", "भारती", false},
		{"كتاب", "كتابة", false},
		{"東京", "今日の東京都の天気", true},
		{"サーバ", "新サーバー導入", true},
		{"go", "新しいGo言語", true},
		{"api", "サーバーAPI", true},
		{"ข่าว", "อ่านข่าววันนี้", true},
		{"서울", "서울은 맑음", true},
		{"🎉", "Done🎉!", true},
		{"new", "⚠️New", true},
		{"/^go\\s\\d/", "GO 1.26", true},
		{"/^go\\s\\d/", "Why Go 2", false},
		{"/москв[аы]/", "МОСКВЫ", true},
		{"/café/", "Cafe\u0301s", true},
		{"/oog/i", "Google", true},
		{"/(?-i)US/", "About us", false},
		{"/r/golang", "On /r/golang today", true},
	} {
		if got := ruleMatches(t, model.Rule{Match: c.rule}, model.Entry{Title: c.title}); got != c.want {
			t.Errorf("%q in %q: got %v", c.rule, c.title, got)
		}
	}
}

func TestRuleFields(t *testing.T) {
	entry := model.Entry{
		Title: "heading", Summary: "teaser", Author: "Ada", Categories: []string{"deep", "sea"}, URL: "https://example.org/caf%C3%A9/x",
		ContentHTML: `<p>one</p><p>two <b>bo</b>ld R&amp;D <a href="https://hidden.example/">link</a></p>`,
	}
	for words, field := range map[string]string{
		"heading": "title", "teaser": "text", "one two": "text", "bold": "text", "r&d": "text", "ada": "author",
		"sea": "category", "/^sea$/": "category", "example.org": "url", "café": "url",
		"deep sea": "", "hidden": "", "href": "", "onetwo": "",
	} {
		for _, name := range entryFieldNames {
			if got := ruleMatches(t, model.Rule{Match: words, Field: name}, entry); got != (name == field) {
				t.Errorf("%q in the %s: got %v", words, name, got)
			}
		}
		if got := ruleMatches(t, model.Rule{Match: words}, entry); got != (field != "" && field != "url") {
			t.Errorf("%q without a field: got %v", words, got)
		}
	}
}

func TestFilterScopes(t *testing.T) {
	type R = []model.Rule
	for name, c := range map[string]struct {
		include, exclude R
		want             string
	}{
		"any include will do":      {R{{Match: "rust"}, {Match: "tide"}}, nil, ""},
		"none matches":             {R{{Match: "rust"}, {Match: `/go\d/`, Field: "Title"}}, nil, `no include rule matches it: "rust", "/go\d/" in the title`},
		"exclude wins":             {R{{Match: "tide"}}, R{{Match: "rust"}, {Match: "online"}}, `exclude rule "online" matches its text`},
		"exclude in one field":     {nil, R{{Match: "tide", Field: "title"}}, `exclude rule "tide" matches its title`},
		"include for other feeds":  {R{{Match: "rust", FeedID: 4}, {Match: "rust", Tag: "code"}}, nil, ""},
		"include for this feed":    {R{{Match: "tide", FeedID: 4}, {Match: "rust", FeedID: 5}}, nil, `matches it: "rust" for this feed`},
		"include for this tag":     {R{{Match: "rust", Tag: "SEA"}}, nil, `"rust" for tag "SEA"`},
		"scoped beside unscoped":   {R{{Match: "rust"}, {Match: "tide", FeedID: 5}}, nil, ""},
		"exclude for other feeds":  {nil, R{{Match: "tide", FeedID: 4}, {Match: "tide", Tag: "code"}}, ""},
		"exclude for this tag":     {nil, R{{Match: "tide", Tag: "sea"}}, `exclude rule "tide" for tag "sea" matches its title`},
		"feed and tag must be met": {nil, R{{Match: "tide", FeedID: 5, Tag: "code"}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w, e := formattest.Webhook("item"), formattest.Event()
			w.Include, w.Exclude, e.Feed.Tags = c.include, c.exclude, []string{"sea"}
			expectWithheld(t, w, e, c.want)
		})
	}
}
