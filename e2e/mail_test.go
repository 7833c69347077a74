package e2e

import (
	"bytes"
	"html"
	"io"
	"mime/quotedprintable"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/testkit/smtptest"
)

func TestMailWaitsForTheRightPassword(t *testing.T) {
	long.Only(t)
	t.Parallel()
	h := newHome(t, t.TempDir())
	publisher := newPublisher(t, h.dir)
	relay := smtptest.Start(t, smtptest.Options{StartTLS: true, Password: "right/horse"})
	configure := func(password string) {
		h.write("config.yaml", `
allow_networks: [127.0.0.0/8]
smtp: {url: "smtp://feeds:`+password+`@`+relay.Address+`", from: "Feeds <feeds@example.org>"}
feeds: [{name: news, url: "`+publisher.URL+`/news"}]
webhooks: [{name: inbox, url: "mailto:team@example.org"}]
`)
	}
	configure("wrong/horse")
	publisher.publish("news", "Old")
	h.run("once")
	daemon := h.daemon()
	publisher.publish("news", "Tide tables")
	h.run("feeds", "poll", "news")
	daemon.await(`refused the user and password`)
	shown := h.run("webhooks", "show", "inbox") + h.run("deliveries", "list", "--json")
	if !strings.Contains(shown, "disabled") || !strings.Contains(shown, `"pending"`) || !strings.Contains(shown, "mailto:team@example.org") {
		t.Errorf("got %s", shown)
	}

	configure("right/horse")
	shown += h.run("reload") + h.run("webhooks", "resume", "inbox")
	daemon.await(`\bdelivered\b`)
	h.run("webhooks", "add", "MAILTO:Ops@Example.NET")
	shown += h.run("webhooks", "test", "example-net")
	daemon.stop()

	if len(relay.Mails) != 2 {
		t.Fatalf("%d mails arrived", len(relay.Mails))
	}
	for _, want := range []struct{ to, subject string }{{"team@example.org", "Tide tables"}, {"Ops@example.net", "Test from feedlatch"}} {
		if got := <-relay.Mails; got.To[0] != want.to || !strings.Contains(string(got.Data), "Subject: "+want.subject) {
			t.Errorf("%v got %s", got.To, got.Data)
		}
	}
	if shown += daemon.output(); strings.Contains(shown, "horse") {
		t.Errorf("a password shows in %s", shown)
	}
}

func TestMailCarriesAComicFromItsPage(t *testing.T) {
	long.Only(t)
	t.Parallel()
	h := newHome(t, t.TempDir())
	publisher, relay := newPublisher(t, h.dir), smtptest.Start(t, smtptest.Options{StartTLS: true})
	h.write("config.yaml", `
allow_networks: [127.0.0.0/8]
smtp: {url: "smtp://`+relay.Address+`", from: "feeds@example.org"}
feeds: [{name: comic, url: "`+publisher.URL+`/comic.xml", article: {select: main}}]
webhooks: [{url: "mailto:team@example.org", content: full}]
`)
	const hover = `Is it "fine"? Yes: it is.`
	h.write("2.html", `<!DOCTYPE html><main><p>`+strings.Repeat("About today's strip. ", 40)+`</p><img src="2.png" title="`+html.EscapeString(hover)+
		`" onload="track()"><script>track()</script></main>`)
	for _, strip := range []string{"1", "2"} {
		h.write("comic.xml", `<rss version="2.0"><channel><title>Comic</title><item><link>`+publisher.URL+`/`+strip+`.html</link><title>Strip `+strip+
			`</title></item></channel></rss>`)
		h.run("once")
		h.run("feeds", "poll", "comic")
	}
	h.run("once")
	if len(relay.Mails) != 1 {
		t.Fatalf("%d mails arrived", len(relay.Mails))
	}
	decoded, _ := io.ReadAll(quotedprintable.NewReader(bytes.NewReader((<-relay.Mails).Data)))
	for _, want := range []string{hover, ">" + html.EscapeString(hover) + "</i>", `<img src="` + publisher.URL + `/2.png"`} {
		if mail := string(decoded); !strings.Contains(mail, want) || strings.Contains(mail, "track()") {
			t.Fatalf("want %s and no script in %s", want, mail)
		}
	}
}
