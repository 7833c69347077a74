package notifier

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

// startNtfy runs a real server on loopback, and returns its URL. It reads
// neither the machine's configuration nor its environment, so it has no upstream.
func startNtfy(r *rig, program string) *url.URL {
	r.t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	address, dir := free.Addr().String(), r.t.TempDir()
	r.must(free.Close())
	config := filepath.Join(dir, "server.yml")
	r.must(os.WriteFile(config, []byte("{}"), 0o600))

	var log strings.Builder
	cmd := exec.CommandContext(r.t.Context(), program, "serve", "--config", config, "--listen-http", address, "--template-dir", dir)
	cmd.Env, cmd.Stderr = []string{}, &log
	r.must(cmd.Start())
	running, exited := context.WithCancel(context.Background())
	go func() {
		_ = cmd.Wait()
		exited()
	}()
	r.t.Cleanup(func() { <-running.Done() })

	// The server logs that it listens a moment before it does.
	for {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return &url.URL{Scheme: "http", Host: address}
		}
		select {
		case <-running.Done():
			r.t.Fatalf("ntfy ended: %s", &log)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

type ntfyMessage struct {
	Title, Message, Click string
	Priority              int
	Tags                  []string
	Attachment            struct{ URL string }
}

func readNtfyTopic(r *rig, topicURL string) (messages []ntfyMessage) {
	r.t.Helper()
	resp, err := http.Get(topicURL + "/json?poll=1")
	r.must(err)
	defer resp.Body.Close()
	for decoder := json.NewDecoder(resp.Body); decoder.More(); {
		var m ntfyMessage
		r.must(decoder.Decode(&m))
		messages = append(messages, m)
	}
	return messages
}

func TestRealNtfyServer(t *testing.T) {
	t.Parallel()
	program := needProgram(t, "ntfy")
	r := newRig(t, Options{})
	server := startNtfy(r, program)
	proxy := httptest.NewServer(http.StripPrefix("/push", httputil.NewSingleHostReverseProxy(server)))
	defer proxy.Close()

	id := r.addWebhook(model.Webhook{
		Format: "ntfy", URL: proxy.URL + "/push/harbour-news", AllowPrivate: true,
		Options: map[string]string{"priority": "high", "tags": "newspaper,ship"},
		Events:  []model.EventType{model.ItemCreated, model.FeedFailing},
	})
	plain := formattest.Event()
	plain.Entry.ImageURL = proxy.URL + "/77.jpg"
	const awkward = `"Quoted" \n {{.x}} *b* <i>é😀</i> =?UTF-8?Q?x?=`
	longLink := proxy.URL + "/?" + strings.Repeat("a&", 980)
	failing := model.Event{Type: model.FeedFailing, CreatedAt: formattest.Time, Feed: model.Source{Name: "harbour"}, Alert: model.Alert{Reason: "410 Gone"}}
	drainEvents(r, plain, formattest.EventSaying(awkward, ""), formattest.EventSaying(strings.Repeat("😀", 5000), longLink), failing)

	got := readNtfyTopic(r, server.String()+"/harbour-news")
	r.equal("messages", len(got), 4)
	r.equal("the plain message", got[0], ntfyMessage{
		Title: "Tide tables for April", Message: "Now online.\n\nHarbour office · 2 Mar 2026 08:00 UTC", Click: "https://example.org/77",
		Priority: 4, Tags: []string{"newspaper", "ship"}, Attachment: struct{ URL string }{plain.Entry.ImageURL},
	})
	r.equal("the awkward title", strings.ReplaceAll(got[1].Title, "\u200b", ""), awkward)
	r.contains("the awkward message", got[1].Message, awkward)
	r.equal("the long message", []string{got[2].Title, got[2].Click}, []string{strings.Repeat("😀", 199) + "…", longLink})
	r.contains("the long message", got[2].Message, "😀…\n\n")
	r.contains("the alert", got[3].Title+": "+got[3].Message, "Feed harbour is failing: 410 Gone")

	// The server keeps this topic's name for itself.
	r.edit(id, func(w *model.Webhook) { w.URL = server.String() + "/docs" })
	r.publish(1)
	_, err := r.Drain(t.Context())
	r.must(err)
	r.contains("why it is disabled", r.webhook(id).Disabled, "topic name is not allowed")
	r.equal("deliveries kept", r.webhook(id).Health.Pending, int64(1))
}
