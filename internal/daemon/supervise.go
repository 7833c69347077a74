package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	sd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/feedlatch/feedlatch/store/model"
)

const (
	superviseEvery = 5 * time.Second
	statusEvery    = 30 * time.Second
	longestCommit  = time.Minute
)

// health says why the daemon cannot do its work.
func (d *Daemon) health() error { return cmp.Or(d.stall(), d.store.Health().Err, d.poller.Fault()) }

// stall returns the problems that a restart may cure, which a full disk is not.
func (d *Daemon) stall() error {
	return stallOf(d.poller.Stalled(), d.notifier.Stalled(), d.store.Health(), time.Now())
}

func stallOf(pollerStalled, notifierStalled bool, writer model.Condition, now time.Time) error {
	switch {
	case !writer.BusySince.IsZero() && now.Sub(writer.BusySince) > longestCommit:
		return errors.New("a commit has taken more than a minute; check the disk")
	case pollerStalled:
		return errors.New("the poller has stalled")
	case notifierStalled:
		return errors.New("the notifier has stalled")
	}
	return nil
}

// supervise logs each change of health, and keeps systemd informed.
func (d *Daemon) supervise(ctx context.Context) {
	watchdog, _ := sd.SdWatchdogEnabled(false)
	supervisor{
		watchdog: watchdog, stall: d.stall, health: d.health, status: d.statusLine, tell: d.tellSystemd,
		changed: func(problem error) {
			if problem != nil {
				d.log.Error("unhealthy", "error", problem)
			} else {
				d.log.Info("healthy again")
			}
		},
	}.run(ctx)
}

type supervisor struct {
	watchdog      time.Duration // zero if systemd has none
	stall, health func() error
	status        func() string
	tell          func(state string)
	changed       func(problem error)
}

func (s supervisor) run(ctx context.Context) {
	s.tell(sd.SdNotifyReady + "\nSTATUS=" + s.status())
	defer s.tell(sd.SdNotifyStopping)
	tick := time.NewTicker(min(superviseEvery, cmp.Or(s.watchdog/3, superviseEvery)))
	defer tick.Stop()
	healthy, lastStatus := true, time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		if s.watchdog > 0 && s.stall() == nil {
			s.tell(sd.SdNotifyWatchdog)
		}
		problem := s.health()
		changed := healthy != (problem == nil)
		healthy = problem == nil
		if changed {
			s.changed(problem)
		}
		if changed || time.Since(lastStatus) >= statusEvery {
			s.tell("STATUS=" + s.status())
			lastStatus = time.Now()
		}
	}
}

func (d *Daemon) tellSystemd(state string) {
	if _, err := sd.SdNotify(false, state); err != nil {
		d.log.Debug("cannot reach systemd", "error", err)
	}
}

type counts struct {
	feeds                     model.FeedCounts
	webhooks, failingWebhooks int
	model.Stats
}

func (d *Daemon) count() (c counts, err error) {
	webhooks, webhooksErr := d.store.CountWebhooks(0)
	c.webhooks, c.failingWebhooks = int(webhooks.Total), int(webhooks.Erring)
	var feedsErr error
	c.feeds, feedsErr = d.store.CountFeeds(0)
	c.Stats, err = d.store.Stats()
	return c, cmp.Or(webhooksErr, feedsErr, err)
}

// statusLine is for systemd. Counting reads the head of every queue, so without systemd it is empty.
func (d *Daemon) statusLine() string {
	if os.Getenv("NOTIFY_SOCKET") == "" {
		return ""
	}
	c, err := d.count()
	err = cmp.Or(err, d.health())
	if err != nil {
		return "unhealthy: " + err.Error()
	}
	return fmt.Sprintf("feeds: %d (%d failing), webhooks: %d (%d failing), pending deliveries: %d",
		c.feeds.Total, c.feeds.Failing, c.webhooks, c.failingWebhooks, c.Pending)
}
