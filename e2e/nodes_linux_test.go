package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// eventually waits for what another node learns by itself.
func (c *cluster) eventually(what string, holds func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(waitLimit); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.fail("%s never came true", what)
		}
	}
}

func TestNodesAreAlike(t *testing.T) {
	long.Only(t)
	t.Parallel()
	c := newCluster(t, realTerm)
	c.startAll()
	outsider := c.newNode()
	feeds := func(n *node) int {
		var status wire.Status
		succeed(t, n.get("/v1/status", &status))
		return status.Feeds.Total
	}

	t.Log("each shows all")
	mentions(t, c.nodes[1].run("status"), "Nodes", "34% of sites, 34% of webhooks, fan-out, pruning", "this one")
	mentions(t, outsider.run("status"), "running on other nodes", "33% of sites")
	mentions(t, outsider.run("doctor"), "on 3 other nodes")
	mentions(t, outsider.fails(1, "reload"), "run this on a node")
	if output := outsider.fails(0, "feeds", "list"); strings.Contains(output, "no daemon") {
		t.Errorf("a command overlooks the nodes:\n%s", output)
	}
	response := orFail(t, c.nodes[0].client.Get)("http://feedlatch/metrics")
	defer response.Body.Close()
	mentions(t, string(orFail(t, io.ReadAll)(response.Body)),
		"feedlatch_nodes 3", `feedlatch_owned_slots{kind="lanes"} 86`, `feedlatch_free_slots{kind="sites"} 0`)

	t.Log("once and polls that are asked for repeat nothing")
	for _, n := range c.nodes {
		c.publishRound()
		polling := start(t, n.command("feeds", "poll", "--all"))
		outsider.run("once")
		if polling.wait() != 0 {
			c.fail("feeds poll --all:\n%s", polling.output())
		}
	}
	c.awaitPosts()

	t.Log("the owner of a feed hears of a poll that failed elsewhere, and mends its status")
	outsider.run("feeds", "poll", "feed0")
	outsider.write("config.yaml", strings.Replace(c.config, "schedule: 1s", "schedule: 1s, timeout: 1ns", 1))
	outsider.fails(1, "feeds", "poll", "feed0")
	c.eventually("the feed works again", func() bool {
		var status wire.Status
		return c.nodes[0].get("/v1/status", &status) == nil && status.Feeds.Failing == 0
	})

	t.Log("an allowance is for all nodes together")
	c.nodes[0].run("users", "add", "ann")
	c.nodes[0].run("users", "update", "ann", "--requests-per-minute", "2")
	for i, n := range c.nodes {
		request, err := http.NewRequest(http.MethodPost, "http://feedlatch/v1/preview", strings.NewReader(`{"url": "`+c.publisher.URL+`/feed0"}`))
		succeed(t, err)
		request.Header = http.Header{"Feedlatch-User": {"ann"}, "Content-Type": {"application/json"}}
		response := orFail(t, n.client.Do)(request)
		response.Body.Close()
		if refused := response.StatusCode == http.StatusTooManyRequests; refused != (i == 2) {
			t.Errorf("request %d of an allowance of 2 got %s", i+1, response.Status)
		}
	}

	t.Log("another file retires nothing until it is reloaded")
	const warning = "not those that were last applied"
	outsider.write("config.yaml", c.config[:strings.LastIndex(c.config, "  - ")])
	mentions(t, outsider.fails(0, "feeds", "list"), warning)
	outsider.start()
	mentions(t, outsider.output(), warning)
	if got := feeds(c.nodes[0]); got != clusterFeeds || strings.Contains(c.nodes[0].output(), warning) {
		c.fail("%d feeds are left, or a node with the same file was warned", got)
	}
	outsider.run("reload")
	if got := feeds(c.nodes[0]); got != clusterFeeds-1 {
		t.Errorf("%d feeds after the reload", got)
	}
	c.awaitEvenShares(append(c.nodes, outsider)...)

	if repeats := c.takeRepeats(); len(repeats) > 0 {
		c.fail("webhooks got %v repeats", repeats)
	}
}
