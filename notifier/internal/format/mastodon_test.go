package format

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/mastodontest"
	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
)

func TestMastodonCountsGraphemesAndLinks(t *testing.T) {
	for status, want := range map[string]int{
		"👩‍👩‍👧 e\u0301":                                     3,
		"http://a.org":                                      23,
		"https://example.org/" + strings.Repeat("a", 900):   23,
		"(https://example.org/a?b=c), https://example.org.": 1 + 23 + 3 + 23 + 1,
	} {
		if got := (statusLimit{}).count("CW", status); got != 2+want {
			t.Errorf("%s: got %d, want %d", status, got, 2+want)
		}
	}
	for _, noLink := range []string{"http://wiki/", "http://wiki.lan/", "http://192.0.2.1/", "xhttps://example.org/"} {
		if status := noLink + strings.Repeat("a", 50); (statusLimit{}).count("", status) < len(status) {
			t.Errorf("%s is counted as a link", noLink)
		}
	}
}

func TestAStatusFillsItsLengthAndKeepsItsLink(t *testing.T) {
	link := "https://example.org/@ada/" + strings.Repeat("a", 900)
	e := formattest.EventSaying(strings.Repeat("tide ", 100), link)
	w := formattest.Webhook("mastodon")
	w.Options = map[string]string{"content_warning": "Tides"}
	_, status := shownBy(t, w, e)
	if length := mastodontest.Length("Tides", status); length < 490 || !strings.Contains(status, "\n"+link+"\n") {
		t.Errorf("%d characters: %s", length, status)
	}

	w.Content, w.Options["max_characters"] = "full", "5000"
	r := mustRequest(t, w, formattest.EventWith(strings.Repeat("tide ", 2000)))
	if length := mastodontest.Length("Tides", decodeReply[mastodonPayload](r.Body).Status); length < 4990 || length > 5000 {
		t.Errorf("%d characters of 5000", length)
	}
}

func TestMastodonTakesAllOfALinkAndNoMention(t *testing.T) {
	for link, want := range map[string]string{
		"https://example.org/@ada/1?by=@bob&@eve": "https://example.org/@ada/1?by=%40bob&%40eve",
		"https://example.org/a_(b).":              "https://example.org/a_%28b%29%2E",
	} {
		if got := mastodonLink(link); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMastodonsResetIsReadByItsOwnClock(t *testing.T) {
	header := http.Header{"Date": {"Mon, 02 Mar 2026 08:15:00 GMT"}, "X-Ratelimit-Reset": {"2026-03-02T08:20:00.000000Z"}}
	for _, c := range []struct {
		code      int
		remaining string
		want      time.Duration
	}{{200, "1", 0}, {200, "0", 5 * time.Minute}, {429, "", 5 * time.Minute}} {
		header.Set("X-Ratelimit-Remaining", c.remaining)
		if got := mastodonFormat.Read(c.code, header, nil).Wait; got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAnUntitledStatusStartsWithItsWords(t *testing.T) {
	e := formattest.Event()
	e.Entry.Title, e.Entry.Summary, e.Test = "Saw seals…", "Saw seals at the harbour.", true
	if _, status := shownBy(t, formattest.Webhook("mastodon"), e); !strings.HasPrefix(status, "[Test] Saw seals at the harbour.\n\nhttps://example.org/77\n") {
		t.Error(status)
	}
}

func TestACutStatusHasItsLinkOnce(t *testing.T) {
	e := formattest.EventWith(strings.Repeat("tide ", 200))
	for _, words := range []string{"", "{{.Title}}", "{{.Title}} {{.URL}}"} {
		w := carrying("full", "mastodon")
		w.Text = words
		if _, status := shownBy(t, w, e); strings.Count(status, e.Entry.URL) != 1 {
			t.Errorf("with the text %q: %s", words, status)
		}
	}
}

func TestALanguageMayHaveAnyCase(t *testing.T) {
	for given, want := range map[string]string{"EN": "en", "ZH-tw": "zh-TW"} {
		w := formattest.Webhook("mastodon")
		w.Options = map[string]string{"language": given}
		got := decodeReply[mastodonPayload](mustRequest(t, w, formattest.Event()).Body).Language
		if problems := Check(w); got != want || problems != nil {
			t.Errorf("%s is sent as %s: %v", given, got, problems)
		}
	}
}

func TestAMistakeInTheTokensHeaderIsRefused(t *testing.T) {
	for value, refusedBy := range map[string]string{
		"Bearer s3cret": "", "bearer  s3cret": "", "Basic s3cret": "mastodon",
		"Bearer ": "mastodon matrix", "s3cret": "mastodon matrix", "": "mastodon matrix",
	} {
		for _, name := range []string{"mastodon", "matrix"} {
			w := formattest.Webhook(name)
			w.Headers = map[string]string{"Authorization": value}
			var want []Problem
			if strings.Contains(refusedBy, name) {
				want = []Problem{{"headers.Authorization", "Authorization must be " + bearerToken}}
			}
			if got := Check(w); !slices.Equal(got, want) {
				t.Errorf("%s with %q: %v", name, value, got)
			}
			mustRequest(t, w, formattest.Event()) // A webhook that is already stored still sends.
		}
	}
}

func TestALongLinkCostsAStatusNoneOfItsBody(t *testing.T) {
	for host, isLink := range map[string]bool{"blog.example.org": true, "example.co.uk": true, "blog.site.example": false} {
		for _, content := range []string{"", "full"} {
			e := formattest.EventWith("Seals at the harbour")
			e.Entry.URL, e.Entry.Summary = "https://"+host+"/"+strings.Repeat("a", 480), "Seals at the harbour"
			_, status := shownBy(t, carrying(content, "mastodon"), e)
			if !strings.Contains(status, e.Entry.Summary) || strings.Contains(status, e.Entry.URL) != isLink {
				t.Errorf("%s with content %q: %s", host, content, status)
			}
		}
	}
}
