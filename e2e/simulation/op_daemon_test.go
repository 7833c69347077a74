package simulation

import (
	"encoding/base64"
	"time"

	"github.com/feedlatch/feedlatch/internal/daemon"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// reload changes one thing in the file. If that is refused, nothing may have changed.
func (s *sim) reload() {
	edit, mistake := oneOf(s, s.listFeed, s.listWebhook, s.retire, s.retire, s.setPerHost, s.listTiming, s.listTiming), ""
	if s.chance(6) {
		mistake = "no_such_key: true"
	}
	undo := edit()
	s.say("admin reloads, with the mistake %q", mistake)
	s.writeConfig(mistake)
	var mayGet []wire.Code
	if mistake != "" || s.diskBroken {
		mayGet = []wire.Code{wire.CodeInvalidConfig}
	}
	if !s.call(request{route: "POST /v1/reload", mayGet: mayGet}) {
		undo()
	} else if mistake != "" {
		s.failf("a file with a mistake is reloaded")
	}
}

func (s *sim) listFeed() (undo func()) {
	f := s.drawFeed(s.admin())
	f.inFile = true
	s.say("the file gains %s, at %s every %v", f, f.address.url(), f.schedule)
	s.follow(f)
	return func() { s.feeds, f.removed = s.feeds[:len(s.feeds)-1], true }
}

func (s *sim) listWebhook() (undo func()) {
	needRoom(s.webhooks, mostWebhooks)
	w := s.newWebhook(s.admin(), s.newName("hook"), oneOf(s, receiverHosts...))
	w.inFile, w.secret = true, "whsec_"+base64.StdEncoding.EncodeToString([]byte("the signing secret of "+w.name))
	s.say("the file gains %s", w)
	s.webhooks = append(s.webhooks, w)
	return func() { s.webhooks, w.removed = s.webhooks[:len(s.webhooks)-1], true }
}

// retire takes a feed or webhook out of the file, or puts it back.
func (s *sim) retire() (undo func()) {
	o := pick(s, s.objects(), func(o *standing) bool { return o.inFile })
	o.retired, o.excused = !o.retired, time.Now()
	s.say("the file lists %s: %t", o, !o.retired)
	return func() { o.retired = !o.retired }
}

func (s *sim) setPerHost() (undo func()) {
	before := s.perHost
	s.perHost = oneOf(s, 1, 2, 3)
	s.say("the file says per_host: %d", s.perHost)
	return func() { s.perHost = before }
}

// restart is sometimes a crash, after which nothing more reaches the disk.
func (s *sim) restart() {
	crashes, downtime := s.chance(3), oneOf(s, time.Second, time.Second, 20*time.Minute)
	if crashes {
		s.breakDisk()
	}
	s.say("the daemon stops for %v", downtime)
	s.stop()
	time.Sleep(downtime)
	s.start()
}

func (s *sim) runOnce() {
	s.say("the daemon stops, `once` runs, and the daemon starts")
	s.stop()
	s.once, s.excused = true, time.Now()
	s.polling((*feed).active, func() {
		ctx, d := s.open(daemon.Options{})
		_, err := d.Once(ctx)
		s.must(d.Close())
		s.must(err)
	})
	s.once = false
	s.stopped()
	s.start()
}

// breakDisk makes writes fail for a while, during which other steps go on.
func (s *sim) breakDisk() {
	d := oneOf(s, 10*time.Second, 30*time.Second, 2*time.Minute)
	s.say("writes fail for %v", d)
	s.must(s.storage.failWrites())
	s.diskBroken, s.mendDiskAt = true, time.Now().Add(d)
}

// mendDisk also waits until the results of deliveries have been saved.
func (s *sim) mendDisk() {
	s.note("writes work again")
	s.must(s.storage.allowWrites())
	s.diskBroken, s.excused = false, time.Now().Add(longestSaveRetry)
	time.Sleep(40 * time.Second)
}
