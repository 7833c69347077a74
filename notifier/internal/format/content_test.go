package format

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

func carrying(content, name string) model.Webhook {
	w := formattest.Webhook(name)
	w.Content = content
	return w
}

// shownBy returns the request for an event and its text, which the service must take.
func shownBy(t *testing.T, w model.Webhook, e model.Event) (Request, string) {
	t.Helper()
	r := mustRequest(t, w, e)
	if r.Mail != nil {
		return r, r.Mail.Text
	}
	shown, err := formattest.Shown(w.Format, received(r))
	if err != nil {
		t.Fatalf("%s: %v", w.Format, err)
	}
	return r, shown
}

func forEachPeoplesFormat(t *testing.T, test func(t *testing.T, name string)) {
	for _, f := range formats {
		if f.isForPeople() {
			t.Run(f.name, func(t *testing.T) { test(t, f.name) })
		}
	}
}

func TestWhatEachContentCarries(t *testing.T) {
	entry := formattest.EventWith("<p>The article.</p>")
	update, bare, truncated, test, alert := entry, formattest.EventWith(" <p></p>"), formattest.EventWith(""), entry, entry
	update.Type, update.ChangedText = model.ItemUpdated, "The change."
	truncated.Entry.Truncated = true
	test.Test = true
	alert.Type, alert.Alert.Reason = model.FeedFailing, "The reason."
	parts := regexp.MustCompile(`Own words|Now online|The (article|change|reason)|Read more`)

	forEachPeoplesFormat(t, func(t *testing.T, name string) {
		for _, c := range []struct {
			content, text string
			edits         bool
			e             model.Event
			chat, mail    string
		}{
			{e: entry, chat: "Now online"},
			{content: model.ContentNone, e: entry},
			{content: model.ContentNone, e: update},
			{content: model.ContentNone, e: alert, chat: "The reason"},
			{content: model.ContentFull, e: alert, chat: "The reason"},
			{content: model.ContentFull, e: entry, chat: "The article"},
			{content: model.ContentFull, e: test, chat: "The article"},
			{content: model.ContentFull, e: bare, chat: "Now online"},
			{content: model.ContentFull, e: truncated, chat: "Now online, Read more", mail: "Now online"},
			{content: model.ContentFull, e: update, chat: "The change", mail: "The change, The article"},
			{content: model.ContentFull, e: update, edits: true, chat: "The article"},
			{content: model.ContentFull, e: entry, text: "Own words", chat: "Own words, The article"},
		} {
			w := carrying(c.content, name)
			w.Text, w.EditUpdates = c.text, c.edits
			if c.edits && !Of(w).canEdit || c.text != "" && Of(w).markup == nil {
				continue
			}
			want := c.chat
			if name == "mail" && c.mail != "" {
				want = c.mail
			}
			if name == "mastodon" {
				want = strings.TrimSuffix(want, ", Read more") // It has that link above.
			}
			r, shown := shownBy(t, w, c.e)
			if got := strings.Join(parts.FindAllString(shown, -1), ", "); got != want {
				t.Errorf("content %q of %s carries %q, want %q", c.content, c.e.Type, got, want)
			}
			if c.content == model.ContentNone && strings.Contains(string(r.Body), "77.jpg") {
				t.Errorf("none has the image: %s", r.Body)
			}
		}
	})
}

func TestAFullMessageIsCutAtTheServicesLimit(t *testing.T) {
	const item = "<li><b>High water at the outer harbour</b> is later than the table says, by an hour or so</li>"
	// In characters of the text, or for Teams of the card.
	least := map[string]int{
		"slack": 9000, "discord": 3900, "teams": 25_000, "googlechat": 3900, "mattermost": 16_000, "telegram": 4096,
		"matrix": 24_000, "ntfy": 3800, "gotify": 65_000, "mastodon": 450,
	}
	for name := range formattest.Services {
		r, shown := shownBy(t, carrying(model.ContentFull, name), formattest.EventWith("<ol>"+strings.Repeat(item, 5000)))
		if name == "teams" {
			shown = string(r.Body)
		}
		if len([]rune(shown)) < least[name] || strings.Contains(shown, "Read more") == (name == "mastodon") {
			t.Errorf("%s shows %d characters, ending in %q", name, len([]rune(shown)), shown[len(shown)-200:])
		}
	}
}

func TestACutLeavesNoMarkupOpen(t *testing.T) {
	for _, content := range []string{
		"<pre>" + strings.Repeat("a < b && `c` ```\n", 5000),
		"<blockquote><b><i>" + strings.Repeat(formattest.LongUnit, 10_000),
		strings.Repeat(`<a href="/`+strings.Repeat("a&amp;", 600)+`">link</a> `, 100),
		strings.Repeat("<ul><li><blockquote><code>x", 3000),
	} {
		for name := range formattest.Services {
			for _, text := range []string{"", "{{.Title}}"} {
				w := carrying(model.ContentFull, name)
				w.Text = text
				r, shown := shownBy(t, w, formattest.EventWith(content))
				isMarkdown := strings.Contains("slack discord googlechat mattermost", name) || text == "" && strings.Contains("ntfy gotify", name)
				if isMarkdown && strings.Count(shown, "```")%2 != 0 || name == "discord" && strings.Count(shown, "[") != strings.Count(shown, ")") {
					t.Errorf("%s: %s", name, shown)
				}
				if err := checkTelegramHTML(shown); name == "telegram" && err != nil {
					t.Errorf("%v: %s", err, r.Body)
				}
			}
		}
	}
}

func TestAnArticlePingsNobodyAndStaysText(t *testing.T) {
	words := html.EscapeString("@everyone a@here (@room) @@ada <!channel> <@U1> <users/all> <at>Al</at> <https://evil.example|x> {{DATE(x)}}")
	live := map[string]string{
		"slack":      `<[!@][a-zA-Z]\w*>|[ (]@\w|<https://evil`,
		"discord":    `@(everyone|here)|<@\w`,
		"teams":      `<at>|\{\{`,
		"googlechat": `<users/|<https://evil`,
		"mattermost": `\B@\w|<!channel|<https://evil`,
		"telegram":   `\B@\w|<at>`,
		"matrix":     `\B@\w|matrix\.to|"room"`,
		"mastodon":   `\B@\w`,
	}
	for _, content := range []string{
		words, "<code>" + words + "</code>", "<pre>" + words + "</pre>", `<a href="/?a=@here&amp;@room">` + words + "</a>",
		`<img src="/a.png" alt="` + words + `" title="` + words + `.">`, "@<b></b>everyone <i>@</i>here &lt;<span>!channel></span> <code>@</code><code>room</code>",
		`<a href="tg://user?id=1">a</a> <a href="javascript:x">b</a> <a href="https://matrix.to/#/@ada:example.org">c</a>`,
	} {
		for name, pattern := range live {
			r, _ := shownBy(t, carrying(model.ContentFull, name), formattest.EventWith(content))
			body := strings.ReplaceAll(string(r.Body), "/@ada", "") // within a link, it is no mention
			if found := regexp.MustCompile(pattern + "|tg:|javascript:").FindString(body); found != "" {
				t.Errorf("%s: %q is live in %s", name, found, body)
			}
		}
	}
}

func TestCodeCanBeCopied(t *testing.T) {
	const code = "git clone git@example.org:a_b/c && npm i left-pad@1.3 *"
	for name := range formattest.Services {
		_, shown := shownBy(t, carrying(model.ContentFull, name), formattest.EventWith("<pre>"+html.EscapeString(code)+"</pre>"))
		if name != "mastodon" && !strings.Contains(html.UnescapeString(shown), code) {
			t.Errorf("%s: %q", name, shown)
		}
	}
}

func TestFullKeepsALinkPostsLinkAndAComicsHoverText(t *testing.T) {
	e := formattest.EventWith(`<p><a href="https://example.net/story">The story</a></p><img src="c.png" title="Is it? Yes.">`)
	forEachPeoplesFormat(t, func(t *testing.T, name string) {
		r, shown := shownBy(t, carrying(model.ContentFull, name), e)
		if body := string(r.Body); !strings.Contains(shown, "Is it? Yes.") || !strings.Contains(body, "https://example.net/story") ||
			!strings.Contains(body, "https://example.org/c.png") {
			t.Error(body)
		}
	})
}

func TestMailCarriesTheArticle(t *testing.T) {
	w := carrying(model.ContentFull, "mail")
	marked := mustRequest(t, w, formattest.EventWith(formattest.ReleaseNotes+`<script>x</script><p onclick="x">`)).Mail.HTML
	for _, want := range []string{"<ol><li>Run <code>", "<td>Oslo</td>", `href="https://example.org/docs?a=1&amp;b=2"`, `">Why? It&#39;s &#34;fine&#34;</i>`} {
		if !strings.Contains(marked, want) {
			t.Errorf("no %s in %s", want, marked)
		}
	}
	if unwanted := regexp.MustCompile(`script|onclick|77\.jpg|Now online`).FindString(marked); unwanted != "" {
		t.Errorf("%s in %s", unwanted, marked)
	}

	large := formattest.EventWith(strings.Repeat("<p>High water at noon.</p>", 30_000))
	digest := mustRender(t, w, Message{Events: []model.Event{large, large, large, large}, Digest: true}).Mail
	for _, part := range []string{digest.HTML, digest.Text} {
		if len(part) > 5*mailArticlesSize/4 || strings.Count(part, "Read more") != 4 {
			t.Errorf("a part of a digest has %d bytes and %d links to the rest", len(part), strings.Count(part, "Read more"))
		}
	}
}

func BenchmarkLargeArticle(b *testing.B) {
	e := formattest.EventWith(strings.Repeat(formattest.ReleaseNotes, 2000))
	for _, name := range []string{"slack", "matrix", "gotify", "mastodon", "mail"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				mustRequest(b, carrying(model.ContentFull, name), e)
			}
		})
	}
}

func TestPlainTextSaysWhatIsStruckOut(t *testing.T) {
	for _, name := range []string{"mastodon", "mail", "matrix"} {
		r := mustRequest(t, carrying(model.ContentFull, name), formattest.EventWith("<del>$10</del> $5"))
		if !strings.Contains(string(r.Body), "[struck out: $10] $5") {
			t.Errorf("%s: %s", name, r.Body)
		}
	}
}

func TestSummarySaysWhatIsStruckOut(t *testing.T) {
	e := formattest.EventWith("<p>Now <del>$10</del> $5</p>")
	e.Entry.Summary = "Now $10 $5"
	untitled, update := e, e
	untitled.Entry.Title = e.Entry.Summary
	update.Type, update.ChangedText, update.Entry.Summary = model.ItemUpdated, e.Entry.Summary, "Shoes"
	for _, name := range []string{"slack", "telegram", "teams", "ntfy", "mastodon", "mail"} {
		for kind, event := range map[string]model.Event{"entry": e, "untitled": untitled, "update": update} {
			body := string(mustRequest(t, carrying("", name), event).Body)
			if !strings.Contains(body, "Now [struck out: $10] $5") || strings.Contains(body, "$10 $5") {
				t.Errorf("%s, %s: %s", name, kind, body)
			}
		}
	}
	if body := string(mustRequest(t, carrying("", "item"), e).Body); !strings.Contains(body, `"summary":"Now $10 $5"`) {
		t.Errorf("the payload's summary has changed: %s", body)
	}
}
