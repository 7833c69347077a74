package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

// queuing returns an installation whose webhook "team" has these flags, and three pending posts of the feed "noisy".
func queuing(in installation, flags string) installation {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/noisy" {
			http.Error(w, "not today", http.StatusBadGateway)
			return
		}
		fmt.Fprint(w, `<rss version="2.0"><channel><title>News</title>`)
		for _, title := range []string{"Ice", "Fog", "Gale"} {
			fmt.Fprintf(w, `<item><guid>%s</guid><title>%[1]s</title></item>`, title)
		}
		fmt.Fprint(w, `</channel></rss>`)
	}))
	in.t.Cleanup(site.Close)
	in.site = site.URL
	in.write("empty.yaml", "{}")
	in.run("empty.yaml", "webhooks add $SITE/team --name team --allow-private "+flags)
	in.expect("empty.yaml", "feeds add $SITE/noisy --name noisy --allow-private --backfill 3", "Announced", "")
	in.run("empty.yaml", "once")
	return in
}

func TestTheQueueOfARemovedFeed(t *testing.T) {
	onBothDatabases(t, func(_ *testing.T, in installation) {
		in = queuing(in, "--paused")
		in.expect("empty.yaml", "feeds remove noisy", "Removed", "")
		in.expect("empty.yaml", "deliveries list --feed noisy", "Gale", "")
		in.expect("empty.yaml", "deliveries cancel --webhook team --feed noisy", "Cancelled 3 pending deliveries", "")
		in.expect("empty.yaml", "webhooks show team", "0 failed, 3 cancelled, dismissed or failed as a test", "")
		in.expect("empty.yaml", "deliveries retry --webhook team --failed --dismissed --feed noisy", "Queued 3", "sends nothing for now")
	})
}

func TestAWaitAndItsDigest(t *testing.T) {
	in := queuing(install(t, ""), "--digest @yearly --limit 5/1h")
	in.expect("empty.yaml", "webhooks show team", "3 deliveries wait for the webhook's digest until", "")
	in.expect("empty.yaml", "deliveries list", "waits for digest until", "")
	_, list, _ := in.run("empty.yaml", "deliveries list")
	ids := regexp.MustCompile(`evt_\w+`).FindAllString(list, -1)
	in.expect("empty.yaml", "deliveries show "+ids[0], "(the daemon's zone)", "")

	in.expect("empty.yaml", "webhooks update team --digest off", "Updated", "")
	in.run("empty.yaml", "once")
	in.expect("empty.yaml", "deliveries list", "[digest of 3 entries] Gale and 2 more", "")
	in.expect("empty.yaml", "deliveries show "+ids[0], "a digest of 3 entries", "now part of this digest")
	in.expect("empty.yaml", "deliveries cancel "+ids[2], "(a digest of 3 entries) will not be sent", "")
}

func TestTheStatusCountsWhatItDoesNotList(t *testing.T) {
	in := queuing(install(t, ""), "--paused")
	for i := range 12 {
		in.run("empty.yaml", fmt.Sprintf("webhooks add $SITE/%d --name room-%[1]d --allow-private --tag unused", i))
		in.run("empty.yaml", fmt.Sprint("webhooks test room-", i))
	}
	_, status, _ := in.run("empty.yaml", "status")
	for _, want := range []string{`Webhooks +13\W+12 failed a test\W+1 paused`, "(?s)whose test failed.*and 2 more.*with warnings.*and 2 more"} {
		if !regexp.MustCompile(want).MatchString(status) {
			t.Errorf("the status lacks %s:\n%s", want, status)
		}
	}
}

func TestARetryOfATestThatFailed(t *testing.T) {
	in := queuing(install(t, ""), "--paused")
	in.run("empty.yaml", "webhooks test team")
	in.expect("empty.yaml", "webhooks show team", "1 cancelled, dismissed or failed as a test", "")
	_, list, _ := in.run("empty.yaml", "deliveries list --status failed")
	in.expect("empty.yaml", "deliveries retry "+regexp.MustCompile(`evt_\w+`).FindString(list), "for webhook team again.", "sends nothing for now")
}

func TestCommandsOnWhatIsRetired(t *testing.T) {
	in := queuing(install(t, ""), "--paused")
	in.write("listed.yaml", fmt.Sprintf("{feeds: [{name: left, url: '%s/noisy?2', allow_private: true}], webhooks: [{name: old, url: '%[1]s/old', allow_private: true}]}", in.site))
	in.write("unlisted.yaml", "{feeds: [], webhooks: []}")
	in.run("listed.yaml", "once")
	in.run("unlisted.yaml", "once")
	in.expect("unlisted.yaml", "feeds show left", "retired", "")
	in.expect("unlisted.yaml", "feeds resume left", "The feed left is still stopped", "list it there again")
	in.expect("unlisted.yaml", "webhooks resume old", "The webhook old is still stopped", "list it there again")
	if status, _, stderr := in.run("unlisted.yaml", "feeds poll left"); status == exitOK || !strings.Contains(stderr, "list it there again") {
		t.Errorf("a poll gives status %d: %s", status, stderr)
	}
}
