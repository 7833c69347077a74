package e2e

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/testkit/mastodontest"
)

// A discordChannel keeps the messages of one webhook, as Discord's API posts and edits them.
type discordChannel struct {
	mu       sync.Mutex
	messages []string // the bodies by id; empty once deleted
}

func (c *discordChannel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	id := len(c.messages)
	if r.Method == http.MethodPost {
		c.messages = append(c.messages, "")
	} else if _, err := fmt.Sscanf(r.URL.Path, "/hook/messages/%d", &id); err != nil || c.messages[id] == "" {
		http.Error(w, `{"code": 10008, "message": "Unknown Message"}`, http.StatusNotFound)
		return
	}
	c.messages[id] = string(body)
	fmt.Fprintf(w, `{"id": "%d", "channel_id": "5"}`, id)
}

func TestAStatusPageInAChat(t *testing.T) {
	long.Only(t)
	t.Parallel()
	h := newHome(t, t.TempDir())
	publisher, channel := newPublisher(t, h.dir), &discordChannel{}
	discord := httptest.NewServer(channel)
	defer discord.Close()
	h.write("config.yaml", `
allow_networks: [127.0.0.0/8]
feeds: [{name: status, url: "`+publisher.URL+`/status.xml"}]
webhooks:
  - url: `+discord.URL+`/hook
    format: discord
    events: [item.created, item.updated]
    updates: Edit
    text: "**{{.Title}}** {{.ChangedText}}"
    exclude: [draft]
    mentions:
      - {match: outage, field: title, feed: status, mention: 112233445566778899}
`)
	// poll gives the page's one incident a title and a last paragraph, and expects a text in each message.
	paragraphs := strings.Repeat("<p>We are looking into it.</p>", 50)
	poll := func(title, paragraph string, want ...string) {
		t.Helper()
		paragraphs += "<p>" + paragraph + "</p>"
		h.write("status.xml", `<rss version="2.0"><channel><title>Status</title><item><guid>1</guid><link>https://example.org/incidents/1</link><title>`+title+
			`</title><description>`+html.EscapeString(paragraphs)+`</description></item></channel></rss>`)
		h.run("feeds", "poll", "status")
		h.run("once")
		channel.mu.Lock()
		defer channel.mu.Unlock()
		if !slices.EqualFunc(channel.messages, want, strings.Contains) {
			t.Fatalf("the channel has %q, want %q", channel.messages, want)
		}
	}

	h.write("status.xml", `<rss version="2.0"><channel><title>Status</title><item><guid>0</guid><title>Old</title></item></channel></rss>`)
	h.run("once")
	poll("Slow mail", "Investigating", `"content":"**Slow mail**"`)
	// An edit would ping nobody.
	poll("Mail outage", "Identified", "Slow mail", `"content":"<@&112233445566778899> **Mail outage** Identified"`)
	poll("Mail outage (draft)", "Withheld", "Slow mail", "Identified")
	poll("Mail outage", "Monitoring", "Slow mail", `** Monitoring"`)

	channel.mu.Lock()
	channel.messages[1] = ""
	channel.mu.Unlock()
	poll("Mail outage", "Still monitoring", "Slow mail", "", `** Still monitoring"`)
	poll("Mail outage", "Resolved", "Slow mail", "", `** Resolved"`)
}

func TestReleaseNotesOnMastodon(t *testing.T) {
	long.Only(t)
	t.Parallel()
	h := newHome(t, t.TempDir())
	publisher, account := newPublisher(t, h.dir), new(mastodontest.Server)
	server := httptest.NewServer(account)
	defer server.Close()
	h.write("config.yaml", `
allow_networks: [127.0.0.0/8]
feeds: [{name: releases, url: "`+publisher.URL+`/releases.xml"}]
`)
	release := func(version string) string {
		notes := `<ul><li>Faster, by @ada<ol><li>See <a href="/guide">the guide</a></li></ol></li></ul>`
		h.write("releases.xml", `<rss version="2.0"><channel><title>Releases</title><item><link>https://example.org/`+version+
			`</link><title>`+version+`</title><description>`+html.EscapeString(notes+version)+`</description></item></channel></rss>`)
		h.run("once")
		h.run("feeds", "poll", "releases")
		h.run("once")
		var all strings.Builder
		for _, status := range account.Statuses() {
			all.WriteString(status.Text)
		}
		return all.String()
	}
	release("v1")
	h.run("webhooks", "add", server.URL+"/api/v1/statuses", "--name", "bot", "--header", "Authorization: Bearer "+mastodontest.Token, "--content", "full")
	if got := release("v2"); !strings.HasPrefix(got, "v2\nhttps://example.org/v2\n\n• Faster, by @\u200bada\n  1. See the guide (http") {
		t.Errorf("the account has %q", got)
	}
	if shown := h.run("webhooks", "show", "bot"); !strings.Contains(shown, "mastodon") || !strings.Contains(shown, "full") {
		t.Error(shown)
	}
	if refusal := h.fails(2, "webhooks", "update", "bot", "--content", "all"); !strings.Contains(refusal, "summary, full or none") {
		t.Error(refusal)
	}
	h.run("webhooks", "update", "bot", "--content", "none")
	if got := release("v3"); strings.Count(got, "Faster") != 1 || !strings.Contains(got, "example.org/v3") {
		t.Errorf("the account has %q", got)
	}
}
