package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/lib/signature"
	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

func mustRender(t *testing.T, w model.Webhook, m Message) Request {
	t.Helper()
	r, err := Of(w).Render(w, m, formattest.Time)
	if err != nil {
		t.Fatalf("%s: %v", w.Format, err)
	}
	return r
}

// numberedEvents come from three feeds in turn. Their titles start with "Post 1", "Post 2" and so on.
func numberedEvents(count int, filler, link string) (events []model.Event) {
	for n := 1; n <= count; n++ {
		e := formattest.EventSaying(fmt.Sprint("Post ", n, " ", filler), link)
		e.Number, e.FeedID, e.Feed.Title = int64(n), int64(n%3), "Feed "+filler
		e.Entry.Summary, e.Entry.Author = "", ""
		events = append(events, e)
	}
	return events
}

var postNumber = regexp.MustCompile(`Post \d+`)

// mentionable is someone whom each format can mention, and how a request then does.
var mentionable = map[string]struct{ who, ping string }{
	"slack":      {"S024BE7LH", "<!subteam^S024BE7LH>"},
	"discord":    {"112233445566778899", `"roles":["112233445566778899"]`},
	"googlechat": {"all", "<users/all>"},
	"mattermost": {"oncall", "@oncall "},
	"telegram":   {"@oncall", "@oncall "},
	"mastodon":   {"ada@example.org", "@ada@example.org "},
	"matrix":     {"@ada:example.org", `"user_ids":["@ada:example.org"]`},
}

func TestDigestsKeepToEachServicesLimits(t *testing.T) {
	entries := map[string]struct{ filler, link string }{
		"short":    {"", "https://example.org/77"},
		"longest":  {strings.Repeat(formattest.LongUnit, 60), "https://example.org/2026/03/tide-tables"},
		"links":    {strings.Repeat("&", 200), "https://example.org/?" + strings.Repeat("(&", 980)},
		"Japanese": {strings.Repeat("潮汐表", 30), "https://example.org/77"},
		"hostile":  {formattest.HostileText + " a__b__c", "https://example.org/77"},
		"local":    {strings.Repeat("😀", 200), "http://wiki/" + strings.Repeat("@", 1900)},
	}
	for name := range formattest.Services {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := formattest.Webhook(name)
			var mentions []string
			if who := mentionable[name].who; who != "" {
				w.Mentions, mentions = []model.Mention{{Who: who}}, []string{who}
			}
			for kind, entry := range entries {
				for _, count := range long.Or([]int{1, 10}, []int{1, 10, 100}) {
					events := numberedEvents(count, entry.filler, entry.link)
					checkDigests(t, fmt.Sprint(count, " ", kind), w, events, mentions)
				}
			}
			for _, w.Text = range []string{"{{.Title}} {{.URL}}", "News:{{range .Items}}\n{{.Title}} {{.URL}}{{end}}"} {
				checkDigests(t, w.Text, w, numberedEvents(40, entries["longest"].filler, entries["longest"].link), mentions)
			}
		})
	}
}

// checkDigests expects each post once, and no digest with room for the next post.
func checkDigests(t *testing.T, what string, w model.Webhook, events []model.Event, mentions []string) {
	t.Helper()
	var got, want []string
	for _, e := range events {
		want = append(want, postNumber.FindString(e.Entry.Title))
	}
	for _, digest := range Of(w).Split(w, events) {
		from := len(got)
		shown, err := formattest.Shown(w.Format, received(mustRender(t, w, Message{Events: digest, Digest: true, Mentions: mentions})))
		if err != nil {
			t.Fatalf("%s: %v", what, err)
		}
		got = append(got, postNumber.FindAllString(shown, -1)...)
		if len(got) < len(events) {
			_, err := Of(w).Render(w, Message{Events: events[from : len(got)+1], Digest: true, Mentions: mentions}, formattest.Time)
			if !errors.Is(err, errTooLong) {
				t.Fatalf("%s: a digest of %d has room for another (%v)", what, len(digest), err)
			}
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v", what, got)
	}
}

func TestADigestSaysWhatAnUpdateChanged(t *testing.T) {
	events := numberedEvents(2, strings.Repeat("&", 200), "https://example.org/77")
	events[1].Type, events[1].ChangedText = model.ItemUpdated, "Resolved at noon "+strings.Repeat("&", 300)
	for name := range formattest.Services {
		w := formattest.Webhook(name)
		digests := Of(w).Split(w, events)
		shown, err := formattest.Shown(name, received(mustRender(t, w, Message{Events: digests[len(digests)-1], Digest: true})))
		if err != nil || !strings.Contains(shown, "Resolved at noon") {
			t.Errorf("%s shows %q; %v", name, shown, err)
		}
	}
}

func TestSplitForPrograms(t *testing.T) {
	events := numberedEvents(250, "", "")
	events[1].Type = model.ItemUpdated
	for name, want := range map[string][]int{
		"item":      {100, 100, 50},
		"template":  {100, 100, 50},
		"slashfeed": {100, 1, 100, 49},
		"miniflux":  {84, 1, 83, 82},
	} {
		w := formattest.Webhook(name)
		var got []int
		for _, digest := range Of(w).Split(w, events) {
			got = append(got, len(digest))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: digests of %v, want %v", name, got, want)
		}
	}
}

func TestDigestsHoldAtMostFourMegabytes(t *testing.T) {
	w, events := formattest.Webhook("item"), numberedEvents(10, "", "")
	for i := range events {
		events[i].Entry.ContentHTML = strings.Repeat("x", 1_000_000)
	}
	if digests := Of(w).Split(w, events); len(digests) != 3 || len(digests[0]) != 4 {
		t.Errorf("%d digests, the first of %d", len(digests), len(digests[0]))
	}
}

func TestItemDigestIsSignedAndHoldsEachItem(t *testing.T) {
	w := formattest.Webhook("item")
	r := mustRender(t, w, Message{Events: numberedEvents(100, "", ""), Digest: true})
	var got struct {
		ID, Type string
		Data     struct{ Items []struct{ Type string } }
	}
	err := errors.Join(json.Unmarshal(r.Body, &got), signature.Verify(w.Secret, r.Header, r.Body, formattest.Time))
	if err != nil || got.ID != "evt_3_1" || got.Type != "digest" || len(got.Data.Items) != 100 || r.Header.Get("Feedlatch-Event") != "digest" {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestTemplateGetsItems(t *testing.T) {
	w := formattest.Webhook("template")
	w.Method, w.ContentType, w.Template = "PUT", "text/plain", "{{.Type}} {{.Title}}:{{range .Items}} {{.Title}}{{end}}"
	for digest, want := range map[bool]string{true: "digest 1 new entry: Post 1 x", false: "item.created Post 1 x: Post 1 x"} {
		r := mustRender(t, w, Message{Events: numberedEvents(1, "x", ""), Digest: digest})
		if string(r.Body) != want || r.Method != w.Method || Check(w) != nil {
			t.Errorf("%s %q; %v", r.Method, r.Body, Check(w))
		}
	}
}
