package daemon

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/store/model"
)

// reloadThrough starts a daemon on the first file, queues a post for its first
// webhook, and reloads each of the others. It returns their warnings.
func reloadThrough(t *testing.T, files ...string) (_ *Daemon, warnings []string) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	source := sourceWith(t, t.TempDir(), files[0])
	c, err := source.Load()
	check(err)
	d, err := Open(t.Context(), Options{Config: c, Logger: slog.New(slog.DiscardHandler), Load: source.Load})
	check(err)
	t.Cleanup(func() { check(d.Close()) })
	check(d.store.RecordPoll(model.Poll{FeedID: 1, Events: []model.Event{{Type: model.ItemCreated, Entry: model.Entry{Title: "Salaries"}}}}))
	backlog, err := d.store.Backlog(model.AdminID, 1)
	check(err)
	e := &backlog.Events[0]
	check(d.store.SaveRouting(model.AdminID, e.Number, model.Routing{Routes: []model.Route{{Webhook: 1, Events: []*model.Event{e}}}}))

	for _, file := range files[1:] {
		check(os.WriteFile(source.File, []byte(file), 0o600))
		result, err := d.Reload(t.Context())
		check(err)
		warnings = append(warnings, result.Warnings...)
	}
	return d, warnings
}

func TestAQueueGoesOnlyWhereItWasMeantTo(t *testing.T) {
	const (
		feeds     = "feeds: [{name: hr, url: 'https://a.test/hr', tags: [private]}, {name: blog, url: 'https://a.test/blog', tags: [public]}]\n"
		withoutHR = "feeds: [{name: blog, url: 'https://a.test/blog', tags: [public]}]\n"
		retagged  = "feeds: [{name: hr, url: 'https://a.test/hr', tags: [secret]}, {name: blog, url: 'https://a.test/blog', tags: [private]}]\n"
		team      = "{name: team, url: A, tags: [private]}"
		retired   = "retired"
	)
	urls := strings.NewReplacer(": A", ": 'https://chat.test/A'", ": B", ": 'https://chat.test/B'", ": C", ": 'https://chat.test/C'",
		": D", ": 'https://chat.test/D'", ": ELSEWHERE", ": 'https://other.test/E'")
	for name, c := range map[string]struct {
		lists []string // of webhooks, in turn
		feeds string   // of the files after the first
		want  string   // the path and channel that the queue ends up at
	}{
		"renamed, and its name reused":   {lists: []string{team, "{name: team, url: B, tags: [public]}, {name: team-private, url: A, tags: [private]}"}, want: "/A"},
		"names swapped":                  {lists: []string{"{name: a, url: A}, {name: b, url: B}", "{name: b, url: A}, {name: a, url: B}"}, want: "/A"},
		"a new URL":                      {lists: []string{team, "{name: team, url: ELSEWHERE, tags: [private], digest: '@daily'}"}, want: "/E"},
		"a new URL and one more tag":     {lists: []string{team, "{name: team, url: B, tags: [Private, public]}"}, want: "/B"},
		"a new URL, and a feed leaves":   {lists: []string{"{name: team, url: A}", "{name: team, url: B}"}, feeds: withoutHR, want: retired},
		"a new URL, and a feed retagged": {lists: []string{team, "{name: team, url: B, tags: [private]}"}, feeds: retagged, want: retired},
		"a new URL, and a feed excluded": {
			lists: []string{"{name: team, url: A, exclude: ['tag=secret:/./']}", "{name: team, url: B, exclude: ['tag=secret:/./']}"}, feeds: retagged, want: retired,
		},
		"a new URL for alerts": {lists: []string{team, "{name: team, url: B, tags: [private], events: [feed.failing]}"}, want: retired},
		"a new token":          {lists: []string{"{url: A, headers: {X-Key: a}}", "{url: A, headers: {X-Key: b}, limit: 1/1h}"}, want: "/A"},
		"a new token and fewer feeds": {
			lists: []string{"{name: team, url: A, headers: {X-Gotify-Key: a}}", "{name: team, url: A, headers: {X-Gotify-Key: b}, feeds: [blog]}"}, want: retired,
		},
		"put back at a shared URL": {
			lists: []string{team + ", {name: b, url: A}", "{name: b, url: A}", "{name: team, url: A, limit: 1/1h}, {name: b, url: B}"}, want: "/A",
		},
		"a new URL and one more include":  {lists: []string{"{name: team, url: A, include: [a]}", "{name: team, url: B, include: [b, a]}"}, want: "/B"},
		"a new URL and another include":   {lists: []string{"{name: team, url: A, include: [a]}", "{name: team, url: B, include: [b]}"}, want: retired},
		"another name and channel":        {lists: []string{onMattermost("staff", "hr", "private"), onMattermost("lobby", "town", "private")}, want: retired},
		"another under its name":          {lists: []string{team, "{name: team, url: B, tags: [public]}"}, want: retired},
		"another with fewer feeds":        {lists: []string{"{name: team, url: A}", "{name: team, url: B, feeds: [blog]}"}, want: retired},
		"another with a filter":           {lists: []string{team, "{name: team, url: B, tags: [private], exclude: [salaries]}"}, want: retired},
		"another for all that is left":    {lists: []string{team, "{name: team, url: B}"}, feeds: withoutHR, want: retired},
		"another, after it has left":      {lists: []string{team, "", "{name: team, url: B}"}, want: retired},
		"put back, and then moved":        {lists: []string{team, "{name: team, url: B, tags: [public]}", team, "{name: team, url: B, tags: [private]}"}, want: "/B"},
		"nameless, replaced":              {lists: []string{"{url: A, tags: [private]}", "{url: B, tags: [public]}"}, want: retired},
		"nameless, with other hours":      {lists: []string{"{url: A, hours: '08:00-09:00'}", "{url: B}"}, want: retired},
		"nameless, in another file":       {lists: []string{"{url: A}", "{url: B}"}, feeds: withoutHR, want: retired},
		"nameless, on another host":       {lists: []string{"{url: B}", "{url: ELSEWHERE}"}, want: retired},
		"nameless, one of two moved":      {lists: []string{"{url: A}, {url: B}", "{url: B}, {url: C}"}, want: "/C"},
		"nameless, with a new token":      {lists: []string{"{url: A, headers: {X-Key: a}}", "{url: B, headers: {X-Key: b}}"}, want: "/B"},
		"nameless, both moved":            {lists: []string{"{url: A, tags: [private]}, {url: B}", "{url: C}, {url: D, tags: [private]}"}, want: "/D"},
		"nameless, joined by a second":    {lists: []string{"{url: A}", "{url: B}, {url: A}"}, want: "/A"},
		"another channel at the same URL": {lists: []string{onMattermost("team", "hr", "private"), onMattermost("team", "town", "public")}, want: retired},
		"put back, moved, and then renamed": {
			lists: []string{team, "{name: new, url: B, tags: [private]}", team, "{name: team, url: B, tags: [private]}", "{name: new, url: B, tags: [private]}"},
			want:  "/B",
		},
		"put back, moved, and then renamed and narrowed": {
			lists: []string{"{name: team, url: A}", "{name: new, url: B, tags: [public]}", "{name: team, url: A}", "{name: team, url: B}", "{name: new, url: B, tags: [public]}"},
			want:  "/B",
		},
		"the one that left last is put back": {
			lists: []string{"{name: team, url: A}", "{name: new, url: B}", "{name: team, url: A}", "{name: team, url: B}", "{name: new, url: B}", "", "{name: new, url: B}"},
			want:  "/B",
		},
		"another channel in a header":   {lists: []string{withHeader("team", "hr", "private"), withHeader("team", "town", "public")}, want: retired},
		"another channel in a template": {lists: []string{withTemplate("team", "hr", "private"), withTemplate("team", "town", "public")}, want: retired},
		"a template mended":             {lists: []string{withTemplate("team", "rh", "private"), withTemplate("team", "hr", "private")}, want: "/Ahr"},
		"names swapped, with headers": {
			lists: []string{withHeader("a", "hr", "private") + ", " + withHeader("b", "town", "public"), withHeader("b", "hr", "private") + ", " + withHeader("a", "town", "public")},
			want:  "/Ahr",
		},
		"names swapped, with templates": {
			lists: []string{withTemplate("a", "hr", "private") + ", " + withTemplate("b", "town", "public"), withTemplate("b", "hr", "private") + ", " + withTemplate("a", "town", "public")},
			want:  "/Ahr",
		},
		"a shared URL, and its name reused": {
			lists: []string{onMattermost("team", "hr", "private"), onMattermost("team", "town", "public") + ", " + onMattermost("hr", "hr", "private")},
			want:  "/Ahr",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var files []string
			for i, list := range c.lists {
				listedFeeds := feeds
				if i > 0 && c.feeds != "" {
					listedFeeds = c.feeds
				}
				files = append(files, listedFeeds+"webhooks: ["+urls.Replace(list)+"]")
			}
			d, warnings := reloadThrough(t, files...)
			w, err := d.store.Webhook(1)
			got := w.URL[strings.LastIndex(w.URL, "/"):] + w.Options["channel"] + w.Headers["X-Channel"] + strings.Trim(w.Template, `"`)
			if !w.RetiredAt.IsZero() {
				got = retired
			}
			if got != c.want || w.Health.Pending != 1 || err != nil {
				t.Errorf("a queue of %d is at %s, want %s (%v)", w.Health.Pending, got, c.want, err)
			}
			if warned := strings.Contains(fmt.Sprint(warnings), "its queue of 1 is not sent"); warned != (c.want == retired || len(files) > 2) {
				t.Errorf("the warnings are %q", warnings)
			}
		})
	}
}

func onMattermost(name, channel, tag string) string {
	return fmt.Sprintf("{name: %s, url: A, format: mattermost, options: {channel: %s}, tags: [%s]}", name, channel, tag)
}

func withHeader(name, channel, tag string) string {
	return fmt.Sprintf("{name: %s, url: A, headers: {X-Channel: %s}, tags: [%s]}", name, channel, tag)
}

func withTemplate(name, channel, tag string) string {
	return fmt.Sprintf(`{name: %s, url: A, template: '"%s"', tags: [%s]}`, name, channel, tag)
}

func TestANamelessFeedKeepsItsMemoryAtANewURL(t *testing.T) {
	file := func(urls string) string {
		return "feeds: [{url: '" + strings.ReplaceAll(urls, " ", "'}, {url: '") + "'}]\nwebhooks: [{url: 'https://chat.test/'}]"
	}
	for name, c := range map[string]struct{ before, after, want string }{
		"one of two":       {"https://a.test/x https://a.test/y", "https://a.test/y https://a.test/z", "https://a.test/z"},
		"one of one":       {"https://a.test/x", "https://www.a.test/y", "https://www.a.test/y"},
		"all to https":     {"http://a.test/x http://a.test/y", "https://a.test/y https://a.test/x", "https://a.test/x"},
		"a token in all":   {"https://a.test/k1/x https://a.test/k1/y", "https://a.test/k2/y https://a.test/k2/x", "https://a.test/k2/x"},
		"beside a new one": {"https://a.test/x/rss", "https://a.test/y/atom https://a.test/x/atom", "https://a.test/x/atom"},
		"a second is new":  {"https://a.test/x", "https://a.test/y https://a.test/x", "https://a.test/x"},
		"another site":     {"https://a.test/x", "https://b.test/x", "retired"},
	} {
		t.Run(name, func(t *testing.T) {
			d, _ := reloadThrough(t, file(c.before), file(c.after))
			f, err := d.store.Feed(1)
			got := f.URL
			if !f.RetiredAt.IsZero() {
				got = "retired"
			}
			if got != c.want || err != nil {
				t.Errorf("the first feed is now %s, want %s (%v)", got, c.want, err)
			}
		})
	}
}
