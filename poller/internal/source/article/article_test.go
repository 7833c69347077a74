package article

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/store/model"
)

const (
	link   = "https://example.org/news/winter-ferries"
	title  = "<title>Winter ferries | Harbour</title>"
	h1     = "<h1>Winter ferries</h1>"
	brief  = "Ferries leave an hour later from Monday on, and the last one sails at nine, whatever the weather."
	accept = "<button>Accept all</button>"
	signIn = `<form><input name=user><input type=password><button>Sign in</button></form>`
)

var (
	story   = strings.Repeat("Ferries leave an hour later, from Monday on. ", 20)
	cookies = strings.Repeat("<p>We use cookies to measure visits, to tailor adverts, and to remember your choices, as our partners do.</p>", 8)
	chatter = strings.Repeat("<div><p>Well, I never liked that timetable, to be honest, and my neighbour, who sails daily, agrees with me.</p></div>", 8)
)

// read returns the article of a page that answered for link at the address at, if that is not "".
func read(t *testing.T, page, at string, s model.ArticleSelectors) (Article, error) {
	t.Helper()
	u, err := url.Parse(cmp.Or(at, link))
	if err != nil {
		t.Fatal(err)
	}
	return Read(Page{Body: []byte(page), ContentType: "text/html", Link: link, URL: u}, s)
}

func mustRead(t *testing.T, page string) Article {
	t.Helper()
	a, err := read(t, page, "", model.ArticleSelectors{})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestRead(t *testing.T) {
	page := `<title>Winter</title><nav><a href=/>Home</a></nav><article><p onclick="x()">` + story + `<a href="map">Map</a></p>` +
		`<script>x()</script><p><img src="ferry.jpg">` + story + `</p></article><footer>Imprint</footer>`
	a, err := read(t, page, "https://secret@example.org/news/?token=secret", model.ArticleSelectors{})
	if err != nil {
		t.Fatal(err)
	}
	e, err := a.Fill(model.Entry{Title: "Own", Summary: "Teaser", ContentHTML: "Teaser"})
	for part, want := range map[string]bool{story: true, `"https://example.org/news/map"`: true, "x()": false, "Home": false, "Imprint": false, "secret": false} {
		if strings.Contains(e.ContentHTML, part) != want {
			t.Errorf("has %.20q: %t, in %s", part, !want, e.ContentHTML)
		}
	}
	if err != nil || e.Title != "Own" || e.Summary != "Teaser" || e.ImageURL != "https://example.org/news/ferry.jpg" {
		t.Errorf("title %q, summary %q, picture %q, error %v", e.Title, e.Summary, e.ImageURL, err)
	}
	for stories, want := range map[int]error{3: nil, 9: errShorter} {
		longer := strings.Repeat(story, stories)
		if e, err := a.Fill(model.Entry{ContentHTML: longer}); e.ContentHTML != longer || !errors.Is(err, want) {
			t.Errorf("the feed's %d stories became %d bytes, with error %v", stories, len(e.ContentHTML), err)
		}
	}
}

func TestNoArticle(t *testing.T) {
	if _, err := Read(Page{ContentType: "audio/mpeg"}, model.ArticleSelectors{}); !errors.Is(err, errNotPage) {
		t.Errorf("a recording: %v", err)
	}
	for page, want := range map[string]error{strings.Repeat("<div>"+story, 500): errLargeArticle, title + "<div id=app></div>": errNoArticle} {
		if _, err := read(t, page, "", model.ArticleSelectors{}); !errors.Is(err, want) {
			t.Errorf("%.50s: got %v, want %v", page, err, want)
		}
	}
}

func TestAMenuIsNoArticle(t *testing.T) {
	menu := title + "<nav>" + strings.Repeat("<a href=/about>About the harbour</a> ", 40) + "</nav>"
	for page, want := range map[string]error{
		"<div id=app></div><noscript>Turn on scripts.</noscript><footer>Imprint</footer>": errNoArticle,
		"<div id=app>Loading…</div>":                                 errNoArticle,
		"<main>" + h1 + "</main>":                                    errNoArticle,
		"<main>" + h1 + "<p>Closed today.</p></main>":                nil,
		"<div class=post-and-sidebar><p>" + story + "</p></div>":     nil,
		"<article>" + h1 + "<p><a href=/map>A map</a></p></article>": nil,
	} {
		if _, err := read(t, menu+page, "", model.ArticleSelectors{}); !errors.Is(err, want) {
			t.Errorf("%.60s: got %v, want %v", page, err, want)
		}
	}
}

func TestShortPost(t *testing.T) {
	clutter := map[string]string{
		"dialog":             "<dialog open>" + cookies + "</dialog>",
		"role":               "<div role=alertdialog><h1>Your privacy</h1>" + cookies + "</div>",
		"named notice":       "<div id=cookieBanner>" + cookies + "</div>",
		"vendor's notice":    "<div id=onetrust-sdk><div>" + cookies + "</div>" + accept + "</div>",
		"nameless notice":    "<div class=x1><div>" + cookies + "</div><div>" + accept + "</div></div>",
		"German notice":      "<div><p>" + strings.Repeat("Wir verwenden Cookies, um Besuche zu messen. ", 15) + "</p><a href=#>Zustimmen</a></div>",
		"named comments":     "<section id=comments>" + chatter + "</section>",
		"comment articles":   "<article class=comment-body>" + chatter + "</article>",
		"counted comments":   "<div><h3>8 thoughts on “Winter ferries”</h3>" + chatter + "</div>",
		"headed comments":    "<section><h2>Comments</h2>" + chatter + "</section>",
		"microdata comments": `<div itemtype="https://schema.org/Comment">` + chatter + "</div>",
	}
	post := h1 + "<p>" + brief + "</p>"
	layouts := []string{
		"%s<article>" + post + "</article>",
		"<main><article class='post tag-comments'>" + post + "%s</article></main>",
		"<main>" + post + "</main>%s",
		"<div class=has-comments><div>" + post + "</div>%s</div>",
	}
	for name, part := range clutter {
		for i, layout := range layouts {
			t.Run(fmt.Sprint(name, i), func(t *testing.T) {
				words := mustRead(t, title+fmt.Sprintf(layout, part)).words
				if strings.TrimPrefix(words, "Winter ferries ") != brief {
					t.Errorf("got %q", words)
				}
			})
		}
	}
	if words := mustRead(t, title+"<article>"+post+"</article><div>"+chatter+"</div>").words; !strings.HasSuffix(words, brief) {
		t.Errorf("above comments that nothing marks: %q", words)
	}
}

func TestNestedBlocks(t *testing.T) {
	var blocks [3]any
	for i, numbers := range [][]int{{1, 2}, {3, 4, 5, 6, 7, 8, 9, 10}, {11, 12}} {
		block := ""
		for _, n := range numbers {
			block += fmt.Sprintf("<p>Part %d. %s</p>", n, strings.Repeat(brief, 2))
		}
		blocks[i] = block
	}
	for _, layout := range []string{
		"<article>" + h1 + "<div><div>%s</div></div><div><div>%s</div></div><div><div>%s</div></div></article>",
		"<div id=root>" + h1 + "<div class=a><div><div class=text>%s</div></div></div><div class=b><div><div class=text>%s</div></div></div><div><div><div class=text>%s</div></div></div></div>",
		h1 + "<article><section><div>%s</div></section><div><div><div>%s</div></div></div><section><div>%s</div></section></article>",
		"<article>" + h1 + "<div>%s<div><div>%s</div></div></div><div class=related><p>Part 13. " + brief + "</p></div><div><div>%s</div></div></article>",
		"<article>" + h1 + "<div><div>%s</div></div><div hidden><p>Part 13. " + brief + "</p></div><div><div>%s</div></div><div>%s</div></article>",
	} {
		parts := strings.Split(mustRead(t, title+fmt.Sprintf(layout, blocks[:]...)).words, "Part ")[1:]
		var order []string
		for _, part := range parts {
			order = append(order, strings.Fields(part)[0])
		}
		if got := strings.Join(order, ""); got != "1.2.3.4.5.6.7.8.9.10.11.12." {
			t.Errorf("%s gave %s", layout, got)
		}
	}
}

func TestWalls(t *testing.T) {
	for _, c := range []struct{ name, at, page string }{
		{"consent host", "https://consent.example.org/m?continue=" + url.QueryEscape(link), "<p>" + story + "</p>"},
		{"consent path", "https://example.org/consent", title + "<main><h1>A moment, please</h1>" + cookies + accept + "</main>"},
		{"consent in an article element", "https://example.org/consent", "<article><h1>Before you continue</h1>" + cookies + accept + "</article>"},
		{"consent at any address", "https://example.org/x", "<title>Harbour</title><h1>Hello</h1>" + cookies + "<form>" + accept + "</form>"},
		{"only a dialog", "", "<title>Harbour</title><dialog>" + cookies + accept + "</dialog>"},
		{"sign-in path", "https://example.org/users/login", "<title>Harbour</title><p>" + story + "</p>" + signIn},
		{"sign-in without a form", "https://example.org/login", "<title>Log in - Harbour</title><p>" + story + "</p>"},
		{"no JavaScript", "https://example.org/nojs", "<main><h1>JavaScript is disabled</h1><p>Please enable JavaScript to go on.</main>"},
		{"sign-in in place", "", "<title>Sign in</title><h1>Sign in</h1><p>" + story + "</p>" + signIn},
		{"way back", "https://example.org/gate?next=/news/winter-ferries", "<h1>Harbour Plus</h1><p>" + story + "</p>" + signIn},
	} {
		for _, s := range []model.ArticleSelectors{{}, {Select: "p"}} {
			if a, err := read(t, c.page, c.at, s); !errors.Is(err, errWall) || a != (Article{}) {
				t.Errorf("%s, %+v: got %.40q, %v", c.name, s, a.words, err)
			}
		}
	}
}

func TestArticlesThatResembleClutter(t *testing.T) {
	const kept = "<p>" + brief + "</p>"
	banner := "<div class=cookie-bar><p>We use cookies.</p>" + accept + "</div>"
	for _, c := range []struct{ name, at, page string }{
		{"on cookies", "", "<title>Why we use cookies</title>" + banner + "<article class=tag-cookies><h1>Why we use cookies</h1><section id=cookie-consent>" + cookies + kept + "</section></article>"},
		{"on cookies, moved", "https://example.org/cookie-consent-explained", banner + "<h1>Cookie consent explained</h1><div>" + cookies + kept + "</div>"},
		{"with a sample button", "", "<article><h1>How banners nudge you</h1><div>" + cookies + kept + accept + "</div></article>"},
		{"a recipe", "", "<h1>Oat cookies</h1><div class=cookie-recipe><p>Bake each cookie well.</p>" + kept + "</div>"},
		{"on signing in", "", "<title>Sign in to book</title><header>" + signIn + "</header><article><h1>Sign in to book</h1><p>Sign in to book a seat.</p>" + kept + "</article>"},
		{"beside a form", "https://example.org/2026/winter", title + "<main>" + h1 + kept + "</main><div class=sidebar>" + signIn + "</div>"},
		{"above a form", "", title + "<article>" + h1 + kept + "</article><div id=comments><p>Log in to reply.</p>" + signIn + "</div>"},
		{"a section on comments", "", title + h1 + "<p>" + story + "</p><h2 id=comments>Comments</h2>" + kept},
		{"a commentary", "", title + h1 + "<div class=commentary>" + kept + "</div>"},
	} {
		if a, err := read(t, c.page, c.at, model.ArticleSelectors{}); err != nil || !strings.Contains(a.words, brief) {
			t.Errorf("%s: got %q, %v", c.name, a.words, err)
		}
	}
}

func TestSelectors(t *testing.T) {
	page := title + "<article><p>" + story + "</p><p class=ad>Buy boats, today, at any price you like.</p></article>" +
		"<aside class=note><p class=note>One</p><p class=ad>Buy</p></aside><div class=comments><p class=note>Two</p></div>"
	for _, c := range []struct {
		selectors model.ArticleSelectors
		want      string
		err       error
	}{
		{model.ArticleSelectors{Select: ".note"}, "One Buy Two", nil},
		{model.ArticleSelectors{Select: ".note", Remove: ".ad, .comments"}, "One", nil},
		{model.ArticleSelectors{Remove: ".ad"}, strings.TrimSpace(story), nil},
		{model.ArticleSelectors{Select: ".absent"}, "", errNotSelected},
	} {
		if a, err := read(t, page, "", c.selectors); a.words != c.want || !errors.Is(err, c.err) {
			t.Errorf("%+v: got %q, %v", c.selectors, a.words, err)
		}
	}
	a, _ := read(t, page, "", model.ArticleSelectors{Select: "aside p.note"})
	if e, err := a.Fill(model.Entry{ContentHTML: story}); err != nil || e.ContentHTML != a.html {
		t.Errorf("a short selection gave %.40q, %v", e.ContentHTML, err)
	}
}

func TestPageGivesTheTitle(t *testing.T) {
	const want = "Winter ferries"
	for _, page := range []string{
		title,
		title + "<h1><a href=/>Harbour</a></h1><h2>Winter ferries</h2>",
		"<title>Harbour: Winter ferries</title><h1>Harbour</h1><article>" + h1 + "</article>",
		`<title>Harbour</title><meta property=og:title content="Winter ferries - Harbour"><meta property=og:site_name content=Harbour>`,
		"<dialog><h1>Subscribe</h1></dialog>" + h1,
	} {
		for _, body := range []string{"", "<p>" + story} {
			a, _ := read(t, page+body, "", model.ArticleSelectors{}) // the title does not need an article
			if e, _ := a.Fill(model.Entry{}); e.Title != want {
				t.Errorf("%s: got %q", page, e.Title)
			}
		}
	}
}

func TestSummarySkipsACaption(t *testing.T) {
	for _, picture := range []string{
		"<figure><img src=a.jpg><figcaption>The quay at dawn. Photo: Harbour</figcaption></figure>",
		"<div class=wp-caption><img src=a.jpg><p class=wp-caption-text>The quay at dawn, as the first ferry comes in. Photo: Harbour</p></div>",
	} {
		e, _ := mustRead(t, title+"<article>"+h1+picture+"<p>"+story+"</p></article>").Fill(model.Entry{})
		if !strings.HasPrefix(e.Summary, "Ferries leave") {
			t.Errorf("%s gave %q", picture, e.Summary)
		}
	}
}

func TestALeadingLinkIsKeptOnce(t *testing.T) {
	const link = `<p><a href="https://other.example/?a=1&amp;b=2">Link</a></p>`
	prose := "<p>" + strings.Repeat("About that page, in many words. ", 15) + "</p>"
	for name, c := range map[string]struct {
		page, ownURL string
		want         int
	}{
		"the page lacks it":     {prose, "", 1},
		"the page has it":       {prose + `<p>See <a href="https://other.example/?a=1&b=2">there</a> for all the rest of it.</p>`, "", 1},
		"it is the entry's own": {prose, "https://other.example/?a=1&b=2", 0},
	} {
		teaser := model.Entry{URL: c.ownURL, ContentHTML: link + "Worth it."}
		filled, err := mustRead(t, "<article>"+c.page+"</article>").Fill(teaser)
		edited, _ := Of(filled, model.ArticleSelectors{}).Fill(teaser)
		if got := strings.Count(filled.ContentHTML, "other.example"); err != nil || got != c.want || edited.ContentHTML != filled.ContentHTML {
			t.Errorf("%s: got %s, %v, and after an edit %s", name, filled.ContentHTML, err, edited.ContentHTML)
		}
	}
}

func TestAComicKeepsItsHoverText(t *testing.T) {
	const comic = `<img src="https://example.org/c.png" title="The joke">`
	prose := "<p>" + strings.Repeat("About this site, in many words. ", 15) + "</p>"
	for name, c := range map[string]struct {
		page, title string
		want        int
	}{
		"the page lacks it":    {prose, "Comic", 1},
		"the page has it":      {comic + prose, "Comic", 1},
		"it is only the title": {prose, "The joke", 0},
	} {
		e, err := mustRead(t, "<article>"+c.page+"</article>").Fill(model.Entry{Title: c.title, ContentHTML: comic})
		if got := strings.Count(e.ContentHTML, "The joke"); err != nil || got != c.want || !strings.Contains(e.ContentHTML, "About this site") {
			t.Errorf("%s: got %s, %v", name, e.ContentHTML, err)
		}
	}
}
