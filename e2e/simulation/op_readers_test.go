package simulation

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	storemodel "github.com/feedlatch/feedlatch/store/model"
)

// A newsroom is two agencies that tell the same stories under links of their own,
// and a reader who gets them by mail and in a Matrix room. Those messages are not
// the "item" format, so the reader is apart from the model's users, and is held to
// what arrives. It meets the same restarts, reloads and broken disks.
type newsroom struct {
	reader      *user // nil until an operation needs it
	inbox, room *channel

	// mu guards these.
	articles []*article      // oldest first, and all listed
	deleted  map[string]bool // the room's messages, by id
}

var agencies = []string{"east", "west"}

// An article is one story as one agency tells it.
type article struct {
	agency, story string
	urgent        bool
	revision      int // from 1 up
}

func (r *article) String() string {
	return fmt.Sprintf("https://agencies.test/%s/%s", r.agency, r.story)
}

// title is long enough to count for dedupe.
func (r *article) title() string {
	if r.urgent {
		return r.story + " is very urgent news"
	}
	return r.story + " is quite ordinary news"
}

// A channel is one of the reader's webhooks.
type channel struct {
	name     string
	byStory  bool    // dedupe compares titles
	trouble  trouble // mu guards it
	messages []*message
	unsent   []line    // of the attempts that the daemon has to make again
	mayFail  bool      // a message was refused for its own fault
	lastAt   time.Time // of the last message
}

func (c *channel) String() string { return c.name }
func (c *channel) path() string   { return "/v1/webhooks/" + c.name }

// A trouble is how the relay or the homeserver fails.
type trouble string

const (
	noTrouble     trouble = ""
	defers        trouble = "asks to try later"
	refusesOne    trouble = "refuses each message"
	refusesAll    trouble = "refuses the webhook"
	losesItsReply trouble = "keeps each message and hangs up"
	throttles     trouble = "asks for a slower pace"
	hasNoQuota    trouble = "says that the account's quota is spent"
	blamesSender  trouble = "refuses the sender, once it has read the message"
)

func (s *sim) serveNewsroom() {
	n := &s.newsroom
	n.deleted = map[string]bool{}
	n.inbox, n.room = &channel{name: "inbox"}, &channel{name: "room"}
	s.network.Handle("agencies.test", http.HandlerFunc(s.serveAgency))
	s.serveRelay()
	s.serveRoom()
}

func (n *newsroom) channels() []*channel { return []*channel{n.inbox, n.room} }

func (s *sim) serveAgency(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	items := ""
	for _, article := range slices.Backward(s.newsroom.articles) {
		if "/"+article.agency == r.URL.Path {
			items += fmt.Sprintf("<item><guid>%s</guid><link>%[1]s</link><title>%s</title><description>revision %d</description></item>",
				article, article.title(), article.revision)
		}
	}
	s.mu.Unlock()
	fmt.Fprintf(w, `<rss version="2.0"><channel><title>Agency</title>%s<item><guid>first</guid><title>first</title></item></channel></rss>`, items)
}

// needReader adds the reader before the first story, so that all of them are owed.
func (s *sim) needReader() *newsroom {
	n := &s.newsroom
	if n.reader != nil {
		return n
	}
	s.needDisk()
	n.reader = &user{name: "reader"}
	s.call(request{route: "POST /v1/users", body: wire.UserInput{Name: n.reader.name}})
	s.addChannel(n.inbox, wire.WebhookInput{Webhook: storemodel.Webhook{URL: "mailto:reader@" + mailDomain}})
	s.addChannel(n.room, wire.WebhookInput{
		Webhook: storemodel.Webhook{
			URL: roomURL, Headers: map[string]string{"Authorization": "Bearer of-the-reader"},
			Events: []storemodel.EventType{"item.created", "item.updated"}, Text: roomText,
		},
		Updates:  "edit",
		Mentions: []wire.Mention{{All: []wire.Rule{{Match: "news"}, {Match: "urgent", Field: "title"}}, Mention: "room"}},
	})
	for _, agency := range agencies {
		in := wire.FeedInput{Feed: storemodel.Feed{Name: agency, URL: "https://agencies.test/" + agency, Schedule: "1h"}}
		s.call(request{as: n.reader, route: "POST /v1/feeds", body: in})
	}
	return n
}

func (s *sim) addChannel(c *channel, in wire.WebhookInput) {
	in.Name, c.byStory = c.name, s.chance(2)
	if c.byStory {
		in.Dedupe, in.DedupeBy = 30*24*time.Hour, []string{"link", "title"}
	}
	s.say("the reader adds %s", asJSON(in))
	s.call(request{as: s.newsroom.reader, route: "POST /v1/webhooks", body: in})
}

// tellStory has one agency publish a new story, or both.
func (s *sim) tellStory() {
	n, urgent := s.needReader(), s.chance(3)
	for _, agency := range oneOf(s, agencies[:1], agencies[1:], agencies) {
		r := &article{agency: agency, story: s.newName("story"), urgent: urgent, revision: 1}
		s.say("an agency publishes %s", r)
		s.locked(func() { n.articles = append(n.articles, r) })
		s.mayPollAgency(agency)
	}
}

func (s *sim) reviseStory() {
	articles := s.newsroom.articles
	r := pick(s, articles[max(len(articles)-3, 0):], nil)
	s.say("an agency revises %s", r)
	s.locked(func() { r.revision++ })
	s.mayPollAgency(r.agency)
}

func (s *sim) mayPollAgency(agency string) {
	if !s.chance(4) {
		s.say("the reader polls %s", agency)
		s.call(request{as: s.newsroom.reader, route: "POST /v1/feeds/" + agency + "/poll"})
	}
}

// changeChannel changes how a channel's server behaves, or something that its owner can.
func (s *sim) changeChannel() {
	n := s.needReader()
	c := oneOf(s, n.channels()...)
	switch s.rand.IntN(4) {
	case 0:
		var in wire.WebhookInput
		oneOf(s, s.drawTiming(), timing{}).apply(&in)
		s.patchChannel(c, wire.WebhookPatch{Values: in, Given: []string{"digest", "limit", "hours"}})
	case 1:
		s.patchChannel(c, wire.WebhookPatch{Paused: wire.Set(true)})
	default:
		if c.trouble != noTrouble || s.chance(2) {
			s.mendChannel(c)
			return
		}
		t := oneOf(s, defers, refusesOne, refusesAll, losesItsReply, losesItsReply, throttles, hasNoQuota, blamesSender)
		s.say("the server of %s now %s", c, t)
		s.locked(func() { c.trouble = t })
	}
}

func (s *sim) patchChannel(c *channel, patch wire.WebhookPatch) bool {
	s.say("the reader changes %s: %s", c, asJSON(patch))
	return s.call(request{as: s.newsroom.reader, route: "PATCH " + c.path(), body: patch})
}

// mendChannel ends a channel's trouble, and makes all that it is owed due.
// It reports false if the reader's quota or the disk refused a part of that.
func (s *sim) mendChannel(c *channel) bool {
	s.say("the server of %s works, and the reader retries what failed", c)
	s.settle()
	if failed := get[wire.Webhook](s, s.newsroom.reader, c.path()).Deliveries.Failed; failed > 0 && !c.mayFail {
		s.failf("%d deliveries for %s have failed, though no message was at fault", failed, c)
	}
	s.locked(func() { c.trouble = noTrouble })
	paused := s.patchChannel(c, wire.WebhookPatch{Paused: wire.Set(true)})
	resumed := s.patchChannel(c, wire.WebhookPatch{Paused: wire.Set(false)})
	retried := s.call(request{as: s.newsroom.reader, route: "POST " + c.path() + "/retry-failed"})
	c.mayFail = c.mayFail && !retried
	return paused && resumed && retried
}

func (s *sim) deleteMessage() {
	n := &s.newsroom
	messages := n.room.messages
	m := pick(s, messages[max(len(messages)-3, 0):], func(m *message) bool { return m.edits == "" })
	s.say("somebody deletes %s from the room", m)
	s.locked(func() { n.deleted[m.id] = true })
}

// finishNewsroom checks that the reader gets every story, once the servers work.
func (s *sim) finishNewsroom() {
	n := &s.newsroom
	if n.reader == nil {
		return
	}
	for _, c := range n.channels() {
		s.waitUntil(time.Hour, "the reader cannot resume a webhook", func() bool { return s.mendChannel(c) })
	}
	// The feeds' schedule, and then a digest's turn, the limit's window and the hours.
	s.waitUntil(5*time.Hour, "the reader lacks a story or its last revision", func() bool {
		return !slices.ContainsFunc(n.articles, func(r *article) bool { return !n.inbox.has(r, 0) || !n.room.has(r, r.revision) })
	})
}
