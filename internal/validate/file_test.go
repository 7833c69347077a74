package validate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestFileIgnoresCaseAndSpaces(t *testing.T) {
	feeds, webhooks, problems := File(netguard.Rules{},
		[]wire.FeedInput{
			{Feed: model.Feed{URL: "feed://example.org/a"}},
			{
				Feed: model.Feed{
					Name: " Go  Blog ", URL: " HTTPS://Go.Dev/Feed ", Tags: []string{" Go", "go", ""}, Schedule: " @every  5m",
					Headers: map[string]string{"x-key ": " k "},
				},
				Identity: "GUID ",
			},
		},
		[]wire.WebhookInput{{
			Webhook: model.Webhook{
				Secret: "mine", URL: "https://ci.example.com/hook", Format: " SlashFeed", Tags: []string{"GO"},
				Events: []model.EventType{"New_Entries", "item.created", " feed.failing"}, Retries: []time.Duration{},
				Dedupe: time.Hour,
			},
			Feeds:   []wire.Ref{"go blog ", "GO BLOG"},
			Include: []wire.Rule{{Match: " tide ", Field: "Title", Feed: "example-org"}},
		}})
	fromFile, nameless := model.Standing{FromFile: true}, model.Listing{NameGenerated: true}
	if diff := cmp.Diff([]model.Feed{
		{ID: 1, UserID: 1, Name: "example-org", URL: "http://example.org/a", Listing: nameless, Standing: fromFile},
		{
			ID: 2, UserID: 1, Name: "Go Blog", URL: "https://go.dev/Feed", Tags: []string{"Go"}, ByGUID: true,
			Schedule: "@every 5m", Headers: map[string]string{"X-Key": "k"}, Standing: fromFile,
		},
	}, feeds) + cmp.Diff([]model.Webhook{{
		UserID: 1, Name: "ci-example-com", URL: "https://ci.example.com/hook", Format: "slashfeed", Secret: "mine", SecretGiven: true,
		FeedIDs: []int64{2}, Tags: []string{"GO"}, Events: []model.EventType{model.ItemCreated, model.FeedFailing},
		Include: []model.Rule{{Match: "tide", Field: "title", FeedID: 1}}, Dedupe: time.Hour, Retries: []time.Duration{}, Listing: nameless, Standing: fromFile,
	}}, webhooks); diff != "" || problems != nil {
		t.Error(problems, diff)
	}
}

func TestFileReportsEveryProblem(t *testing.T) {
	_, _, problems := File(netguard.Rules{},
		[]wire.FeedInput{
			{Feed: model.Feed{Name: "go-blog", URL: "https://example.org/a?token=hunter2"}},
			{Feed: model.Feed{Name: "GO-BLOG", URL: "https://EXAMPLE.org/a?token=hunter2"}},
			{Feed: model.Feed{Name: "42", URL: "ftp://example.org/hunter2", Schedule: "often", Backfill: -1}, Identity: "link"},
			{Feed: model.Feed{URL: "http://localhost/hunter2", Headers: map[string]string{"Authorization: hunter2": "", "X-A": "hunter2\nb", "host": "a"}}},
			{},
		},
		[]wire.WebhookInput{
			{
				Webhook: model.Webhook{
					URL: "http://example.org/hunter2", Format: "slakc", Tags: []string{"rust"}, Events: []model.EventType{"item.made"},
					Concurrency: -1, Retries: []time.Duration{0},
				},
				Feeds:    []wire.Ref{"go-blgo"},
				Include:  []wire.Rule{{Match: "a"}, {Match: "/(/"}},
				AllFeeds: new(true),
			},
			{Webhook: model.Webhook{URL: "https://example.org/b", ContentType: "text/plain", Events: []model.EventType{}}, Feeds: []wire.Ref{}},
		})
	want := map[string]string{
		"feeds[1].name": "feeds[0] has the same name", "feeds[1].url": "feeds[0] has the same url",
		"feeds[2].name": "digits", "feeds[2].url": "not a web address", "feeds[2].schedule": "", "feeds[2].backfill": "negative",
		"feeds[2].identity": "auto or guid", "feeds[3].url": "allow_private", "feeds[3].headers": "one word",
		"feeds[3].headers.X-A": "one line", "feeds[3].headers.host": "itself", "feeds[4].url": "needed",
		"webhooks[0].url": "https://", "webhooks[0].format": "", "webhooks[0].feeds[0]": `did you mean "GO-BLOG"`,
		"webhooks[0].tags[0]": "warning: no feed", "webhooks[0].events[0]": "item.created", "webhooks[0].include[1]": "",
		"webhooks[0].concurrency": "from 1", "webhooks[0].retries[0]": "more than zero", "webhooks[0].all_feeds": "either",
		"webhooks[1]": "warning: the webhook gets no feed", "webhooks[1].content_type": "", "webhooks[1].events": "at least one",
	}
	for _, p := range problems {
		if p.Warning {
			p.Message = "warning: " + p.Message
		}
		part, expected := want[p.Path]
		if !expected || !strings.Contains(strings.ToLower(p.Message), strings.ToLower(part)) ||
			p.Warning != strings.HasPrefix(part, "warning") || strings.Contains(p.Path+p.Message, "hunter2") {
			t.Errorf("%s: %s; want %q", p.Path, p.Message, part)
		}
		delete(want, p.Path)
	}
	if len(want) > 0 {
		t.Errorf("not reported: %v", want)
	}
}

func TestAnEmptyListNeverMeansAllFeeds(t *testing.T) {
	for i, in := range []wire.WebhookInput{{}, {Feeds: []wire.Ref{}}, {Webhook: model.Webhook{Tags: []string{}}}, {Webhook: model.Webhook{Tags: []string{" "}}}, {AllFeeds: new(false)}} {
		in.URL = "https://example.org/"
		if _, webhooks, _ := File(netguard.Rules{}, nil, []wire.WebhookInput{in}); webhooks[0].AllFeeds != (i == 0) {
			t.Errorf("%+v: AllFeeds is %v", in, webhooks[0].AllFeeds)
		}
	}
}

func TestMadeNamesDoNotDependOnOrder(t *testing.T) {
	inputs := []wire.FeedInput{
		{Feed: model.Feed{URL: "https://www.example.org/hunter2"}},
		{Feed: model.Feed{URL: "https://example.org/b?token=hunter2"}},
		{Feed: model.Feed{URL: "https://example.org/b?token=hunter3"}},
		{Feed: model.Feed{URL: "https://example.net/"}},
		{Feed: model.Feed{URL: "https://example.com/", Name: "Example-Net"}},
		{Feed: model.Feed{URL: "https://_12345/"}},
		{Feed: model.Feed{URL: "https://me:hunter2@go.dev/"}},
	}
	names := func() []string {
		feeds, _, problems := File(netguard.Rules{}, inputs, nil)
		if problems != nil {
			t.Fatal(problems)
		}
		var names []string
		for _, f := range feeds {
			names = append(names, f.Name)
		}
		return names
	}
	forward := names()
	slices.Reverse(inputs)
	backward := names()
	slices.Reverse(backward)
	want := []string{"example-org-*", "example-org-*", "example-org-*", "example-net-*", "Example-Net", "feed", "go-dev"}
	for i, name := range forward {
		prefix, hashed := strings.CutSuffix(want[i], "*")
		if name != backward[i] || slices.Index(forward, name) != i || strings.Contains(name, "hunter") ||
			!strings.HasPrefix(name, prefix) || hashed == (name == prefix) {
			t.Errorf("name %d is %q, and %q in reverse; want %q", i, name, backward[i], want[i])
		}
	}
}

func BenchmarkFile(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		feeds := make([]wire.FeedInput, n)
		for i := range feeds {
			feeds[i] = wire.FeedInput{Feed: model.Feed{URL: fmt.Sprintf("https://example.org/%d", i), Schedule: "*/10 * * * *", Tags: []string{"a"}}}
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if _, _, problems := File(netguard.Rules{}, feeds, nil); problems != nil {
					b.Fatal(problems[0])
				}
			}
		})
	}
}

func TestFileURL(t *testing.T) {
	for given, want := range map[string]string{
		"example.org/feed.xml": "https://example.org/feed.xml",
		"10.0.0.1:8080/feed":   "https://10.0.0.1:8080/feed",
		"github.com/golang/go": "https://github.com/golang/go/releases.atom",
		"feed.xml":             "feed.xml",
	} {
		if got := fileURL(wire.FeedInput{Feed: model.Feed{URL: given}}); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
	const page = "https://github.com/trending"
	if got := fileURL(wire.FeedInput{Feed: model.Feed{URL: page, Select: model.Selectors{Item: "article"}}}); got != page {
		t.Errorf("a page with selectors became %s", got)
	}
}

func TestWebhooksOfTheFileShareAURLOnlyWithNamesAndOtherSettings(t *testing.T) {
	hook := func(name, digest string) wire.WebhookInput {
		return wire.WebhookInput{Webhook: model.Webhook{Name: name, URL: "https://example.org/hook", Digest: digest}}
	}
	for name, c := range map[string]struct {
		webhooks []wire.WebhookInput
		refused  string
	}{
		"both differ":       {[]wire.WebhookInput{hook("a", ""), hook("b", "1h")}, ""},
		"the same settings": {[]wire.WebhookInput{hook("a", ""), hook("b", "1h"), hook("c", "1h")}, "webhooks[2].url"},
		"no first name":     {[]wire.WebhookInput{hook("", ""), hook("b", "1h")}, "webhooks[1].url"},
		"no second name":    {[]wire.WebhookInput{hook("a", ""), hook("", "1h")}, "webhooks[1].url"},
	} {
		_, _, problems := File(netguard.Rules{}, nil, c.webhooks)
		refused := ""
		for _, p := range problems {
			refused += p.Path
		}
		if refused != c.refused {
			t.Errorf("%s: %v, want a problem at %q", name, problems, c.refused)
		}
	}
}

func TestTagsThatRoutingTakesForOneAreKeptOnce(t *testing.T) {
	got := new(Checker).Tags([]string{"Straße", " ", "STRASSE", "editor’s", "Editor's", "cafe\u0301", "caf\u00e9"})
	if want := []string{"Straße", "editor’s", "cafe\u0301"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
