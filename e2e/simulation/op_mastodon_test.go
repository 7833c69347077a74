package simulation

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/mastodontest"
	"github.com/feedlatch/feedlatch/internal/wire"
	storemodel "github.com/feedlatch/feedlatch/store/model"
)

const (
	botWebhookPath = "/v1/webhooks/mastodon"
	releaseNotes   = `<ul><li>Mended by @ada, see <a href="/1">#one</a></li><li>Faster</li></ul>`
)

// A bot posts a project's releases to Mastodon, which takes a repeat for news after an hour.
// Its user is apart from the model's, whose receivers all read the format item.
type bot struct {
	user    *user
	content string
	server  mastodontest.Server

	// mu guards these.
	releases  []release // oldest first
	losesNext bool      // the next status is posted, but its reply is lost
	outage    time.Duration
	downUntil time.Time // the outage follows a lost reply
	looks     int
}

type release struct{ title, content string }

func (s *sim) serveBot() {
	s.network.Handle("releases.test", http.HandlerFunc(s.serveReleases))
	s.network.Handle("mastodon.test", http.HandlerFunc(s.serveMastodon))
}

func (s *sim) serveReleases(w http.ResponseWriter, _ *http.Request) {
	var releases []release
	s.locked(func() { releases = slices.Clone(s.bot.releases) })
	fmt.Fprint(w, `<rss version="2.0"><channel><title>Releases</title>`)
	for i, r := range slices.Backward(releases) {
		fmt.Fprintf(w, "<item><link>https://releases.example.org/%d</link><title>%s</title><description>%s</description></item>",
			i, r.title, html.EscapeString(fmt.Sprintf("%s<p>%s</p>", releaseNotes, strings.Repeat(fmt.Sprint("note", i, " "), 100))))
	}
	fmt.Fprint(w, "<item><guid>first</guid><title>The first</title></item></channel></rss>")
}

func (s *sim) serveMastodon(w http.ResponseWriter, r *http.Request) {
	b := &s.bot
	var isDown, isLost bool
	s.locked(func() {
		isDown = time.Now().Before(b.downUntil)
		isLost = !isDown && b.losesNext && r.Method == http.MethodPost
		if isLost {
			b.losesNext, b.downUntil = false, time.Now().Add(b.outage)
		}
		if !isDown && r.Method == http.MethodGet {
			b.looks++
		}
	})
	s.note(fmt.Sprintf("Mastodon gets %s %s; down: %t, reply lost: %t", r.Method, r.RequestURI, isDown, isLost))
	switch {
	case isDown:
		w.WriteHeader(http.StatusServiceUnavailable)
	case isLost:
		b.server.ServeHTTP(httptest.NewRecorder(), r)
		<-r.Context().Done()
	default:
		b.server.ServeHTTP(w, r)
	}
}

// needBot adds the bot before the first release, so that all of them are news.
func (s *sim) needBot() *bot {
	s.needDisk()
	b := &s.bot
	if b.user != nil {
		return b
	}
	b.user, b.content = &user{name: "bot"}, storemodel.ContentSummary
	s.call(request{route: "POST /v1/users", body: wire.UserInput{Name: b.user.name}})
	webhook := storemodel.Webhook{Name: "mastodon", URL: "https://mastodon.test/api/v1/statuses?access_token=" + mastodontest.Token}
	webhook.Limit = "1/" + limitWindow.String()
	s.call(request{as: b.user, route: "POST /v1/webhooks", body: wire.WebhookInput{Webhook: webhook}})
	feed := storemodel.Feed{Name: "releases", URL: "https://releases.test/feed", Schedule: "30m"}
	s.call(request{as: b.user, route: "POST /v1/feeds", body: wire.FeedInput{Feed: feed}})
	return b
}

// releaseToMastodon publishes a release, whose status may time out just before an outage.
func (s *sim) releaseToMastodon() {
	b := s.needBot()
	content := oneOf(s, storemodel.ContentSummary, storemodel.ContentFull, storemodel.ContentFull, storemodel.ContentNone)
	loses, outage := s.chance(2), oneOf(s, 0, 2*time.Hour)
	patch := wire.WebhookPatch{Given: []string{"content"}, Values: wire.WebhookInput{Webhook: storemodel.Webhook{Content: content}}}
	// A status is looked for by its words, so those must not change while one is in doubt.
	if s.botIsIdle() && s.call(request{as: b.user, route: "PATCH " + botWebhookPath, body: patch}) {
		b.content = content
	}
	r := release{s.newName("release"), b.content}
	s.say("%s comes out, with content %s; its reply is lost: %t, and then Mastodon is down for %v", r.title, r.content, loses, outage)
	s.locked(func() { b.releases, b.losesNext, b.outage = append(b.releases, r), loses, outage })
	s.call(request{as: b.user, route: "POST /v1/feeds/releases/poll"})
	s.settle()
	s.checkStatuses()
}

func (s *sim) botIsIdle() bool {
	counts, statuses := get[wire.Webhook](s, s.bot.user, botWebhookPath).Deliveries, s.bot.server.Statuses()
	return int(counts.Succeeded) == len(statuses) && len(s.checkStatuses()) == 0
}

var (
	pingsOnMastodon = regexp.MustCompile(mastodontest.Mention + "|" + mastodontest.Hashtag)
	digestLine      = regexp.MustCompile(`(?m)^• (.+)$`)
)

// checkStatuses expects each release at most once, with as much of it as was asked for,
// and the statuses to keep to the limit.
func (s *sim) checkStatuses() (unposted []release) {
	unposted = slices.Clone(s.bot.releases)
	take := func(title string) (content string) {
		i := slices.IndexFunc(unposted, func(r release) bool { return r.title == title })
		if i < 0 {
			s.failf("Mastodon has %q twice, or it is no release", title)
		}
		content = unposted[i].content
		unposted = slices.Delete(unposted, i, i+1)
		return content
	}
	var last time.Time
	for _, status := range s.bot.server.Statuses() {
		if gap := status.CreatedAt.Sub(last); gap < limitWindow {
			s.failf("Mastodon gets two statuses in %v, with a limit of one in %v", gap, limitWindow)
		}
		last = status.CreatedAt
		title, _, _ := strings.Cut(status.Text, "\n")
		if title == "Releases" {
			for _, line := range digestLine.FindAllStringSubmatch(status.Text, -1) {
				take(line[1])
			}
			continue
		}
		content := take(title)
		hasText, hasList := strings.Contains(status.Text, "Faster"), strings.Contains(status.Text, "\n• Faster")
		if hasText == (content == storemodel.ContentNone) || hasList != (content == storemodel.ContentFull) || pingsOnMastodon.MatchString(status.Text) {
			s.failf("with content %s, the status is %q", content, status.Text)
		}
		s.count("statuses with an entry's full content", hasList)
	}
	return unposted
}

func (s *sim) finishBot() {
	b := &s.bot
	if b.user == nil {
		return
	}
	s.locked(func() { b.losesNext, b.downUntil = false, time.Time{} })
	s.waitUntil(longestRetry, "a release is never delivered to Mastodon", s.botIsIdle)
	s.locked(func() { s.count("runs that looked for a status after its key had expired", b.looks > 0) })
}
