package console

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// vacancies serves a page that has a list and no feed.
func (s *site) vacancies() string {
	return s.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><title>Vacancies</title><main>")
		for i, title := range []string{"A cook for the night ferry", "A mate for the pilot boat", "A clerk for the ticket office", "A keeper for the locks"} {
			fmt.Fprintf(w, `<div class="job"><h2><a href="/jobs/%d">%s</a></h2><p>From November.</p></div>`, i, title)
		}
	}))
}

func TestBrowserChoosesWithoutSaving(t *testing.T) {
	t.Run("with scripts", func(t *testing.T) { chooseWithoutSaving(t, true) })
	t.Run("without scripts", func(t *testing.T) { chooseWithoutSaving(t, false) })
}

func chooseWithoutSaving(t *testing.T, scripts bool) {
	s := newSite(t)
	c, key := s.user("admin")
	feed, _ := s.follow(c)
	b := s.browser(t)
	b.runScripts(scripts)
	b.signIn(key.Secret)
	enter := func() { b.load(chromedp.KeyEvent("\r")) }
	click := func(label string) func() { return func() { b.press(label) } }
	chooseByKey := func() {
		b.do(chromedp.Focus(labelled("Choose")))
		enter()
	}
	several, vacancies := s.publisher+"/several", s.vacancies()
	entries := map[string]string{several: "Tide tables", vacancies: "A keeper"}
	for i, way := range []struct {
		path, address string
		first, choose func()
	}{
		{"/feeds/new", several, click("Preview"), click("Choose")},
		{"/feeds/new", several, click("Add feed"), chooseByKey},
		{"/feeds/new", several, enter, chooseByKey},
		{"/feeds/new", vacancies, click("Preview"), click("Choose")},
		{"/feeds/new", vacancies, click("Add feed"), click("Choose")},
		{"/feeds/new", vacancies, enter, chooseByKey},
		{"/feeds/1/edit", several, click("Preview"), click("Choose")},
		{"/feeds/1/edit", several, click("Save"), click("Choose")},
		{"/feeds/1/edit", several, enter, chooseByKey},
		{"/feeds/1/edit", vacancies, click("Preview"), click("Choose")},
		{"/feeds/1/edit", vacancies, click("Preview"), chooseByKey},
	} {
		b.open(way.path)
		if way.path == "/feeds/new" {
			b.allowPrivate()
		}
		b.fill("url", way.address)
		way.first()
		way.choose()
		b.expect("#preview", entries[way.address])
		if way.path == "/feeds/new" { // There Enter in an input previews too.
			b.do(chromedp.Focus(chromedp.ID("name")))
			enter()
			b.expect("#preview", entries[way.address])
		}
		if _, err := s.admin.Feed(c, "2"); err == nil || must(s.admin.Feed(c, "1")).ETag != feed.ETag {
			t.Fatalf("way %d saved a feed", i)
		}
	}

	// The same for a page that is followed by selectors, which now match nothing.
	jobs := wire.FeedInput{Feed: model.Feed{URL: s.vacancies(), AllowPrivate: true, Select: model.Selectors{Item: "h2"}}}
	etag := must(s.admin.AddFeed(t.Context(), c, wire.AddFeed{FeedInput: jobs})).ETag
	for _, first := range []string{"Preview", "Save"} {
		b.open("/feeds/2/edit")
		evaluate[string](b, `document.getElementById("select.item").value = ".post"`)
		b.press(first)
		b.press("Choose")
		b.expect("#preview", "A keeper")
		if now := must(s.admin.Feed(c, "2")); now.ETag != etag {
			t.Fatalf("%s, then Choose, saved %+v", first, now.Select)
		}
	}
	b.do(chromedp.Focus(chromedp.ID("name")))
	b.load(chromedp.KeyEvent("\r"))
	b.expect("main", "Saved")
}

func TestEditingAnAddressIntoAnotherFeedsWarnsAsAddingDoes(t *testing.T) {
	s, v := signedInAdmin(t)
	c, _ := s.user("admin")
	s.follow(c)
	must(s.admin.AddFeed(t.Context(), c, wire.AddFeed{FeedInput: wire.FeedInput{Feed: model.Feed{Name: "notices", URL: s.publisher + "/notices.json", AllowPrivate: true}}}))
	form := []string{"name", "notices", "url", s.publisher + "/posts.json?utm_source=x", "allowPrivate", "true"}
	const warning = `The feed "harbour" has this address too`
	v.expect(v.post("/feeds/new", form...), http.StatusOK, warning)
	v.expect(v.post("/feeds/2/edit", append(form, "preview", "true")...), http.StatusOK, warning)
	v.expect(v.post("/feeds/2/edit", form...), http.StatusOK, "Saved", warning)
}

func TestTheSelectorThatMatchesNothingIsMarked(t *testing.T) {
	s, v := signedInAdmin(t)
	page := s.vacancies()
	v.expect(v.post("/feeds/new", "url", page, "name", "jobs", "allowPrivate", "true", "select.item", ".job", "add", "true"), http.StatusOK, "Added")
	for _, c := range []struct {
		url, input, words string
		selectors         []string
	}{
		{page, "select.item", "“Item” matches nothing", []string{"select.item", ".post"}},
		{page, "select.title", "“Title” matches nothing", []string{"select.item", ".job", "select.title", "h5"}},
		{page, "select.dateFormat", "the date format", []string{"select.item", ".job", "select.date", "p", "select.dateFormat", "DD/MM/YYYY"}},
		{s.publisher + "/a.json", "select.item", "matches nothing", []string{"select.item", "$.jobs[*]"}},
		{s.publisher + "/a.json", "select.link", "“Link”", []string{"select.item", "$.items[*]", "select.link", "$.href"}},
	} {
		for _, button := range [][2]string{{"/feeds/new", "preview"}, {"/feeds/new", "add"}, {"/feeds/1/edit", "preview"}, {"/feeds/1/edit", "save"}} {
			form := append([]string{"url", c.url, "name", "other", "allowPrivate", "true", button[1], "true"}, c.selectors...)
			refused := v.expect(v.post(button[0], form...), http.StatusUnprocessableEntity, c.words)
			if marked := refused.find(`id="([^"]*)"[^>]*aria-invalid`); marked != c.input {
				t.Errorf("%v with %v marks %q", button, c.selectors, marked)
			}
			v.refute(refused, "feedlatch feeds", "may_be_empty", "use force", "date_format")
		}
	}
	forced := v.post("/feeds/1/edit", "url", page, "name", "jobs", "allowPrivate", "true", "select.item", ".post", "save", "force")
	v.refute(v.expect(forced, http.StatusOK, "Saved"), "feedlatch feeds")
}

func TestARowWithoutWordsIsRefusedBesideIt(t *testing.T) {
	s, v := signedInAdmin(t)
	for _, row := range [][]string{
		{"mentions", "", "mentions.who", "here"},
		{"mentions", " ", "mentions.tag", "sea", "mentions.who", "here"},
		{"include", "", "include.tag", "sea"},
		{"exclude", "", "exclude.field", "title"},
		{"exclude", "fog", "exclude.0.and", "", "exclude.0.and.field", "title"},
	} {
		form := append([]string{"url", s.receiver, "allowPrivate", "true", "format", "slack", "events", "item.created"}, row...)
		refused := v.expect(v.post("/webhooks/new", form...), http.StatusBadRequest)
		if marked := refused.find(`name="([^"]*)" value=""[^>]*aria-invalid`); !strings.HasPrefix(marked, row[0]) {
			t.Errorf("%q marks %q", row, marked)
		}
		if message := refused.find(`id="rule-error"[^>]*>([^<]*)`); !strings.Contains(message, "no words") {
			t.Errorf("%q has %q beside it", row, message)
		}
		if kept := row[len(row)-1]; kept != "title" {
			v.expect(refused, http.StatusBadRequest, `value="`+kept+`"`)
		}
	}
	refused := v.post("/webhooks/new", "url", s.receiver, "allowPrivate", "true", "format", "slack", "events", "item.created", "mentions", "fog")
	if marked := refused.find(`name="([^"]*)"[^>]*aria-invalid`); marked != "mentions.who" {
		t.Errorf("a mention of nobody marks %q", marked)
	}
}

func TestAnEditThatCanHaveNoEffectSaysSo(t *testing.T) {
	s, v := signedInAdmin(t)
	form := []string{"url", s.publisher + "/posts.json", "name", "harbour", "allowPrivate", "true", "article.select", "main"}
	v.expect(v.post("/feeds/new", append(form, "add", "true")...), http.StatusOK, "Added")
	v.expect(v.post("/feeds/1/edit", form...), http.StatusBadRequest, "turn the full text on")
	v.expect(v.post("/feeds/1/edit", append(form, "fullText", "true", "backfill", "3")...), http.StatusOK, "Saved", "backfill has no effect")
}

func TestABoxThatMustBeTickedHasTheErrorBesideIt(t *testing.T) {
	s, v := signedInAdmin(t)
	form := []string{"name", "harbour", "allowPrivate", "true"}
	v.expect(v.post("/feeds/new", append(form, "url", s.publisher+"/posts.json", "headers", "X-Key: k", "add", "true")...), http.StatusOK, "Added")
	refused := v.post("/feeds/1/edit", append(form, "url", s.receiver, "headers", "X-Key: ***")...)
	if beside := refused.errorBeside("keepCredentials"); !strings.HasSuffix(beside, "or tick this box.") {
		t.Errorf("beside the box: %q", beside)
	}
}
