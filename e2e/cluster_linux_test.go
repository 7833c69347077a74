package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/testkit/pgserver"
	"github.com/feedlatch/feedlatch/internal/testkit/pgtest"
	"github.com/feedlatch/feedlatch/internal/wire"
)

const (
	clusterFeeds = 6 // each on a site of its own
	clusterHooks = 3

	// replyAfter keeps requests in flight for a fault to hit.
	replyAfter = 100 * time.Millisecond
)

// A cluster is three nodes on a PostgreSQL server, each behind its own link.
type cluster struct {
	t         *testing.T
	server    *pgserver.Server
	publisher *publisher
	nodes     []*node
	config    string

	monitor
	posts    int                          // published, with the titles "post 0" and so on
	ids      map[string]map[string]string // by hook and title
	repeats  map[string]int               // by hook, since they were last taken
	listed   map[string]bool              // titles that the reader of /v1/items has had
	problems []string
}

type node struct {
	*home
	*process
	link   *link
	client *http.Client
}

// newCluster takes the feeds' baselines, and starts no node.
func newCluster(t *testing.T, term time.Duration) *cluster {
	c := &cluster{
		t: t, server: pgtest.OwnServer(t), publisher: newPublisher(t, t.TempDir()),
		ids: map[string]map[string]string{}, repeats: map[string]int{}, listed: map[string]bool{},
	}
	receiver := httptest.NewServer(http.HandlerFunc(c.receive))
	t.Cleanup(receiver.Close)
	c.config = "allow_networks: [127.0.0.0/8]\nusers: {allow_networks: [127.0.0.0/8]}\npolling: {schedule: 1s}\nwebhooks:\n"
	for i := range clusterHooks {
		c.ids[fmt.Sprint("/hook", i)] = map[string]string{}
		c.config += fmt.Sprintf("  - {name: hook%d, url: '%s/hook%[1]d'}\n", i, receiver.URL)
	}
	c.config += "feeds:\n"
	for i := range clusterFeeds {
		site := orFail(t, func(address string) (net.Listener, error) { return net.Listen("tcp", address) })(fmt.Sprintf("127.0.0.%d:0", i+1))
		t.Cleanup(func() { site.Close() })
		go c.publisher.Config.Serve(site) //nolint:errcheck // It ends with the listener.
		c.publisher.publish(fmt.Sprint("feed", i), "old post")
		c.config += fmt.Sprintf("  - {name: feed%d, url: 'http://%s/feed%[1]d'}\n", i, site.Addr())
	}
	for range 3 {
		c.nodes = append(c.nodes, c.newNode())
	}
	c.nodes[0].run("once")
	succeed(t, c.server.Exec("postgres", fmt.Sprintf("UPDATE feedlatch.lease_term SET term = '%d ms'", term.Milliseconds())))
	return c
}

func (c *cluster) newNode() *node {
	n := &node{home: newHome(c.t, c.t.TempDir()), link: newLink(c.t, c.server.Address)}
	n.write("config.yaml", c.config)
	n.env = append(n.env, "FEEDLATCH_DATABASE="+strings.Replace(c.server.URL("postgres"), c.server.Address, n.link.Addr().String(), 1))
	n.client = &http.Client{Timeout: waitLimit, Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", n.path("data/feedlatch.sock"))
		},
	}}
	return n
}

// start gives the node a session of its own, as a service manager does. Linux shares
// the processors by session, and each of PostgreSQL's many processes has one.
func (n *node) start() {
	cmd := n.command("run")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	n.process = start(n.home.t, cmd)
	n.await(`\bstarted\b`)
}

func (n *node) get(path string, reply any) error {
	return getJSON(n.client, path, reply)
}

// tryGet soon gives up on a node that may be frozen or cut off.
func (n *node) tryGet(path string, reply any) error {
	return getJSON(&http.Client{Timeout: 5 * time.Second, Transport: n.client.Transport}, path, reply)
}

func getJSON(client *http.Client, path string, reply any) error {
	response, err := client.Get("http://feedlatch" + path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}

// startAll makes the first node the longest serving for every kind of work.
func (c *cluster) startAll() {
	c.nodes[0].start()
	c.awaitEvenShares(c.nodes[0])
	for _, n := range c.nodes[1:] {
		n.start()
	}
	c.awaitEvenShares(c.nodes...)
}

func (c *cluster) receive(_ http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	got := request{body: body}.item()
	hook, title := r.URL.Path, got.Data.Item.Title
	c.update(func() {
		switch earlier := c.ids[hook][title]; {
		case !strings.HasPrefix(title, "post "):
			c.problems = append(c.problems, fmt.Sprintf("%s got %s", hook, body))
		case earlier == "":
			c.ids[hook][title] = got.ID
		case earlier == got.ID:
			c.repeats[hook]++
		default:
			c.problems = append(c.problems, fmt.Sprintf("%s got %q as %s and as %s", hook, title, earlier, got.ID))
		}
	})
	time.Sleep(replyAfter)
}

func (c *cluster) publishNext() {
	c.update(func() {
		c.publisher.publish(fmt.Sprint("feed", c.posts%clusterFeeds), fmt.Sprint("post ", c.posts))
		c.posts++
	})
}

func (c *cluster) publishRound() {
	for range clusterFeeds {
		c.publishNext()
	}
}

// every calls f again and again in the background, until stop is called or the test ends.
func (c *cluster) every(interval time.Duration, f func()) (stop func()) {
	ctx, cancel := context.WithCancel(c.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ticks := time.Tick(interval); ctx.Err() == nil; <-ticks {
			f()
		}
	})
	stop = func() { cancel(); running.Wait() }
	c.t.Cleanup(stop)
	return stop
}

// followItems reads /v1/items with one cursor, through any node, as behind a load balancer.
func (c *cluster) followItems() {
	cursor := "0"
	c.every(time.Second, func() {
		var page wire.List[item]
		if c.nodes[rand.N(len(c.nodes))].tryGet("/v1/items?after="+cursor, &page) != nil || len(page.Data) == 0 {
			return
		}
		cursor = string(page.Next)
		c.update(func() {
			for _, i := range page.Data {
				if c.listed[i.Data.Item.Title] {
					c.problems = append(c.problems, "/v1/items has "+i.Data.Item.Title+" twice")
				}
				c.listed[i.Data.Item.Title] = true
			}
		})
	})
}

func (c *cluster) fail(format string, args ...any) {
	c.t.Helper()
	for i, n := range c.nodes {
		if n.process != nil {
			lines := slices.DeleteFunc(strings.Split(n.output(), "\n"), func(line string) bool {
				return strings.Contains(line, "delivered") || strings.Contains(line, "new entries")
			})
			c.t.Logf("node %d:\n%s", i, strings.Join(lines[max(len(lines)-25, 0):], "\n"))
		}
	}
	c.t.Fatalf(format, args...)
}

// awaitPosts waits until every hook has all that is published by now.
func (c *cluster) awaitPosts() {
	c.t.Helper()
	var posts, next int
	var missing string
	c.update(func() { posts = c.posts })
	arrived := c.until(func() bool {
		for ; next < posts; next++ {
			title := fmt.Sprint("post ", next)
			for hook, ids := range c.ids {
				if ids[title] == "" {
					missing = title + " has not reached " + hook
					return false
				}
			}
		}
		return true
	})
	if !arrived {
		c.fail("%s", missing)
	}
}

// awaitEvenShares waits until the given nodes, and no others, have all the work in even shares.
func (c *cluster) awaitEvenShares(nodes ...*node) {
	c.t.Helper()
	for deadline := time.Now().Add(waitLimit); ; time.Sleep(200 * time.Millisecond) {
		var status wire.Status
		err := nodes[0].tryGet("/v1/status", &status)
		if err == nil && areEven(status.Server.Nodes, len(nodes)) {
			return
		}
		if time.Now().After(deadline) {
			c.fail("%d nodes do not share the work evenly: %+v, %v", len(nodes), status.Server, err)
		}
	}
}

func areEven(nodes []wire.Node, want int) bool {
	var sites, lanes int
	for _, n := range nodes {
		if min(n.Sites, n.Lanes) < 256/want {
			return false
		}
		sites, lanes = sites+n.Sites, lanes+n.Lanes
	}
	return len(nodes) == want && sites == 256 && lanes == 256 &&
		slices.ContainsFunc(nodes, func(n wire.Node) bool { return n.FanOut }) &&
		slices.ContainsFunc(nodes, func(n wire.Node) bool { return n.Pruning })
}

// takeRepeats returns each hook's repeats since the last call. It fails the test if anything wrong has arrived.
func (c *cluster) takeRepeats() (repeats []int) {
	c.t.Helper()
	var problems []string
	c.update(func() {
		repeats, problems = slices.Collect(maps.Values(c.repeats)), c.problems
		clear(c.repeats)
	})
	if problems != nil {
		c.fail("%s", strings.Join(problems, "\n"))
	}
	return repeats
}
