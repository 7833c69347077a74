package admin

import (
	"time"

	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

// each converts a list. The result is never nil, so never null in JSON.
func each[A, B any](in []A, convert func(A) B) []B {
	out := make([]B, len(in))
	for i, v := range in {
		out[i] = convert(v)
	}
	return out
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// stopped says why a feed or webhook is not active, and for a webhook what ends that. All are "" if it is active.
func stopped(s model.Standing) (health wire.Health, why, until string) {
	const untilResumed = "until the webhook is resumed"
	switch {
	case !s.RetiredAt.IsZero():
		return wire.HealthRetired, "It left the configuration file, and is kept for at least 7 days in case it returns. " +
			"To bring it back, list it there again.", "until the webhook is back in the configuration file"
	case s.Suspended:
		return wire.HealthPaused, "Its owner is disabled.", "until the webhook's owner is enabled"
	case s.MissingVariable != "":
		return wire.HealthDisabled, "It " + needsVariable(s) + ".", "until the variable " + s.MissingVariable + " is set"
	case s.Disabled != "":
		return wire.HealthDisabled, "It was disabled (" + s.Disabled + "); resume it, or change its URL.", untilResumed
	case s.Paused:
		return wire.HealthPaused, "It is paused until you resume it.", untilResumed
	}
	return "", "", ""
}

// checkListed refuses to put a retired feed or webhook to work.
func checkListed(kind, name string, s model.Standing) error {
	if s.RetiredAt.IsZero() {
		return nil
	}
	return fail(wire.CodeInvalid, "the %s %s has left the configuration file; to bring it back, list it there again, then run `feedlatch reload`", kind, quote(name))
}

func needsVariable(s model.Standing) string {
	return "needs the variable " + s.MissingVariable + ", with the value that it had when the configuration file was last applied"
}

// checkVariables refuses a request that would carry a reference in place of its token.
func checkVariables(kind, name string, s model.Standing) error {
	if s.MissingVariable == "" {
		return nil
	}
	return fail(wire.CodeInvalidConfig, "%s %s %s; set it in feedlatch's environment", kind, quote(name), needsVariable(s))
}

// stamp writes a time for a sentence.
func stamp(t time.Time) string { return stampIn(t, time.UTC) }

// Formats returns the names of the formats that a webhook can have.
func Formats() []string { return notifier.Formats() }

// Events returns the names of the events that a webhook can ask for.
func Events() []string { return validate.EventNames() }
