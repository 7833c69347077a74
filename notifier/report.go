package notifier

import (
	"log/slog"
	"time"

	"github.com/feedlatch/feedlatch/store"
)

// linesPerSecond is how many successes a lane logs one by one. With a line for
// each, a backlog would pass journald's rate limit, which then drops warnings too.
const linesPerSecond = 20

// A digest counts a lane's successes within a second.
type digest struct {
	began            time.Time
	logged, unlogged int
}

func (l *lane) logger() *slog.Logger {
	if l.target == nil {
		return l.d.log().With("webhook", l.id)
	}
	return l.d.log().With("webhook", l.target.Name)
}

// report logs a result. An outage or a run of pauses is announced once: its
// further attempts are for the debug level, except in a Drain.
func (l *lane) report(r store.Result, before store.Lane, now time.Time) {
	a, wasDown := r.Attempt, !before.DownSince.IsZero()
	if r.Status == store.Success {
		l.reportSuccess(r, now)
		if wasDown && l.state.DownSince.IsZero() {
			l.logger().Info("the receiver is back; sending all that waits", "down", now.Sub(before.DownSince).Round(time.Second))
		}
		return
	}

	log, level := l.logger().With("id", r.ID.String()), slog.LevelWarn
	if (wasDown || before.Holds > 0) && !l.d.draining {
		level = slog.LevelDebug
	}
	switch hold := holdLeft(l.state, now); {
	case r.Disable != "":
		log.Warn("webhook disabled; its queue is kept until it is resumed or given a new URL", "reason", r.Disable)
	case r.Status == store.Failed:
		log.Warn("delivery failed for good; `feedlatch deliveries retry` sends it again", "reason", r.Reason)
	case hold > 0 && !r.Spent:
		log.Log(l.d.ctx, level, "the receiver asks for a pause", "code", a.Code, "wait", hold.Round(time.Second))
	case r.Spent:
		log.Log(l.d.ctx, level, "attempt failed", "error", a.Error, "retry_in", r.NextAttemptAt.Sub(now).Round(time.Second))
	default:
		log.Log(l.d.ctx, level, "attempt failed", "error", a.Error)
	}
	if !wasDown && !l.state.DownSince.IsZero() {
		l.logger().Warn("the receiver is down; its deliveries are kept, and it is probed every minute", "error", a.Error)
	}
}

func (l *lane) reportSuccess(r store.Result, now time.Time) {
	if now.Sub(l.digest.began) >= time.Second {
		l.reportUnlogged()
		l.digest = digest{began: now}
	}
	if l.digest.logged == linesPerSecond {
		l.digest.unlogged++
		return
	}
	l.digest.logged++
	l.d.log().Info("delivered", "webhook", l.target.Name, "id", r.ID.String(), "code", r.Attempt.Code)
}

func (l *lane) reportUnlogged() {
	if l.digest.unlogged > 0 {
		l.logger().Info("delivered more; `feedlatch deliveries list` has each", "count", l.digest.unlogged)
		l.digest.unlogged = 0
	}
}
