package lane

import (
	"context"
	"log/slog"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// linesPerSecond is how many successes a lane logs one by one. With a line for
// each, a backlog would pass journald's rate limit, which then drops warnings too.
const linesPerSecond = 20

// A reporter writes a lane's lines of the log.
type reporter struct {
	env     *Env
	webhook int64
	name    string // empty until the webhook is first read

	// The successes within one second.
	since            time.Time
	logged, unlogged int
}

func (r *reporter) logger() *slog.Logger {
	if r.name == "" {
		return r.env.Settings().Logger.With("webhook", r.webhook)
	}
	return r.env.Settings().Logger.With("webhook", r.name)
}

// repeatsTrouble reports whether the attempt was made during an outage or a run of pauses.
func (v *judgement) repeatsTrouble() bool { return isDown(v.before) || v.before.Holds > 0 }

// report logs a judgement. With quiet, a failure that changes nothing is for the debug level.
func (r *reporter) report(v *judgement, quiet bool) {
	if v.Status == model.Success {
		r.reportSuccess(v)
		if isDown(v.before) && !isDown(v.after) {
			r.logger().Info("the receiver is back; sending all that waits", "down", v.at.Sub(v.before.DownSince).Round(time.Second))
		}
		return
	}

	a, log := v.Attempt, r.logger().With("id", v.ID.String())
	ctx, level := context.Background(), slog.LevelWarn
	if quiet {
		level = slog.LevelDebug
	}
	switch hold := holdLeft(v.after, v.at); {
	case v.Disable != "":
		log.Warn("webhook disabled; its queue is kept until it is resumed or given a new URL", "reason", v.Disable)
	case v.Status == model.Failed:
		log.Warn("delivery failed for good; `feedlatch deliveries retry` sends it again", "reason", v.Reason)
	case hold > 0 && !v.Spent:
		log.Log(ctx, level, "the receiver asks for a pause", "code", a.Code, "wait", hold.Round(time.Second))
	case v.Spent:
		log.Log(ctx, level, "attempt failed", "error", a.Error, "retry_in", v.NextAttemptAt.Sub(v.at).Round(time.Second))
	default:
		log.Log(ctx, level, "attempt failed", "error", a.Error)
	}
	if !isDown(v.before) && isDown(v.after) {
		r.logger().Warn("the receiver is down; its deliveries are kept, and it is probed every minute", "error", a.Error)
	}
}

func (r *reporter) reportSuccess(v *judgement) {
	if v.at.Sub(r.since) >= time.Second {
		r.countUnlogged()
		r.since, r.logged = v.at, 0
	}
	if r.logged == linesPerSecond {
		r.unlogged++
		return
	}
	r.logged++
	r.env.Settings().Logger.Info("delivered", "webhook", r.name, "id", v.ID.String(), "code", v.Attempt.Code)
}

func (r *reporter) countUnlogged() {
	if r.unlogged > 0 {
		r.logger().Info("delivered more; `feedlatch deliveries list` has each", "count", r.unlogged)
		r.unlogged = 0
	}
}
