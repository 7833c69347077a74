package simulation

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	storemodel "github.com/feedlatch/feedlatch/store/model"
)

// A project has two feeds of releases, of which "core" has the tag, and receives its follower's webhooks.
type project struct {
	mu       sync.Mutex
	releases []projectRelease
	received map[string][]string // titles, by webhook
}

type projectRelease struct {
	feed, version string
	zeros         int // at the version's end, or -1 if it is not stable
	critical      bool
}

func (r projectRelease) title() string {
	return fmt.Sprintf("%s %s, critical: %t", r.feed, r.version, r.critical)
}

// projectFilters are webhooks' settings, each with the releases that it must get.
var projectFilters = []struct {
	settings string
	gets     func(projectRelease) bool
}{
	{`{"include": [{"version": "major"}]}`, func(r projectRelease) bool { return r.zeros == 2 }},
	{`{"include": [{"version": "minor", "tag": "main"}]}`, func(r projectRelease) bool { return r.feed != "core" || r.zeros >= 1 }},
	{`{"exclude": [{"version": "patch", "feed": "addon"}]}`, func(r projectRelease) bool { return r.feed != "addon" || r.zeros < 0 }},
	{`{"include": [{"all": ["core", "category:critical"]}]}`, func(r projectRelease) bool { return r.feed == "core" && r.critical }},
	{
		`{"include": [{"all": [{"version": "patch"}, "feed=addon:category:critical"]}]}`,
		func(r projectRelease) bool { return r.feed == "addon" && r.zeros >= 0 && r.critical },
	},
	{
		`{"exclude": [{"all": ["category:routine", {"version": "minor"}], "tag": "main"}]}`,
		func(r projectRelease) bool { return r.feed != "core" || r.critical || r.zeros < 1 },
	},
}

func (p *project) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var got struct{ Data struct{ Item item } }
	_ = json.NewDecoder(r.Body).Decode(&got) // A fetch has no body, and a broken one is an unknown title.
	p.mu.Lock()
	defer p.mu.Unlock()
	name := path.Base(r.URL.Path)
	if r.Method == http.MethodPost {
		p.received[name] = append(p.received[name], got.Data.Item.Title)
		return
	}
	fmt.Fprint(w, `<rss version="2.0"><channel><title>Releases</title>`)
	for _, release := range p.releases {
		category := "routine"
		if release.critical {
			category = "critical"
		}
		if release.feed == name {
			fmt.Fprintf(w, "<item><guid>%s</guid><title>%[1]s</title><category>%s</category></item>", release.title(), category)
		}
	}
	fmt.Fprint(w, "<item><guid>first</guid><title>first</title></item></channel></rss>")
}

func (s *sim) drawReleases() (releases []projectRelease) {
	for _, feed := range []string{"core", "addon"} {
		for _, critical := range []bool{true, false} {
			releases = append(releases,
				projectRelease{feed, oneOf(s, "v2.0.0", "2.0", "2_0_0"), 2, critical},
				projectRelease{feed, oneOf(s, "v2.1.0", "2.1", "2.1.0+build.7"), 1, critical},
				projectRelease{feed, oneOf(s, "v2.1.1", "2.0.3.Final"), 0, critical},
				projectRelease{feed, oneOf(s, "v3.0.0-rc1", "3.0.0a1", "3.0 Beta 2", "3.0.0 (pre-release)"), -1, critical})
		}
	}
	return releases
}

// followProject plays, amid all else, a user whose filters ask for versions and for all of several rules.
// They must outlast being sent back as they are shown, a feed that is added again, and a restart.
// The user is gone again before the model could count them.
func (s *sim) followProject() {
	if s.diskBroken {
		panic(&noObject{})
	}
	releases := s.drawReleases()
	sendsBack, addsAgain, restarts := s.chance(2), s.chance(2), s.chance(3)
	reader := &user{name: s.newName("reader")}
	p, host := &project{received: map[string][]string{}}, reader.name+".test"
	s.network.Handle(host, p)
	s.say("%s follows releases; sends the rules back: %t, adds a feed again: %t, restart: %t", reader, sendsBack, addsAgain, restarts)
	do := func(route string, body any) {
		s.waitUntil(time.Hour, "a follower of releases stays over the quota", func() bool { return s.call(request{as: reader, route: route, body: body}) })
	}
	addFeed := func(name string) {
		feed := storemodel.Feed{Name: name, URL: "https://" + host + "/" + name}
		if name == "core" {
			feed.Tags = []string{"main"}
		}
		do("POST /v1/feeds", wire.FeedInput{Feed: feed})
	}
	s.call(request{route: "POST /v1/users", body: wire.UserInput{Name: reader.name}})
	addFeed("core")
	addFeed("addon")
	for i, filter := range projectFilters {
		name := fmt.Sprint("hook", i)
		do("POST /v1/webhooks", fmt.Appendf(nil, `{"name": %q, "url": "https://%s/%[1]s", %[3]s`, name, host, strings.TrimPrefix(filter.settings, "{")))
		if sendsBack {
			shown := get[wire.Webhook](s, reader, "/v1/webhooks/"+name)
			do("PATCH /v1/webhooks/"+name, wire.WebhookPatch{Values: shown.WebhookInput, Given: []string{"include", "exclude"}})
		}
	}
	if addsAgain {
		do("DELETE /v1/feeds/addon", nil)
		addFeed("addon")
	}
	if restarts {
		s.restart()
	}

	p.mu.Lock()
	p.releases = releases
	p.mu.Unlock()
	do("POST /v1/feeds/core/poll", nil)
	do("POST /v1/feeds/addon/poll", nil)
	s.pass(time.Minute)

	for i, filter := range projectFilters {
		var want []string
		for _, release := range releases {
			if filter.gets(release) {
				want = append(want, release.title())
			}
		}
		p.mu.Lock()
		got := slices.Sorted(slices.Values(p.received[fmt.Sprint("hook", i)]))
		p.mu.Unlock()
		if slices.Sort(want); !slices.Equal(got, want) {
			s.failf("a webhook with %s gets %q, and not %q", filter.settings, got, want)
		}
	}
	s.call(request{route: "DELETE /v1/users/" + reader.name + "?force=true"})
}
