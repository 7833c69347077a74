package admin

import (
	"time"

	"github.com/feedlatch/feedlatch/internal/redact"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store"
)

const defaultPageSize = 100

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

func pageSize(limit int) (int, error) {
	if limit < 0 || limit > wire.MaxPageSize {
		return 0, failField(wire.CodeInvalid, "limit", "limit must be from 1 to %d; follow `next` for more", wire.MaxPageSize)
	}
	if limit == 0 {
		return defaultPageSize, nil
	}
	return limit, nil
}

func errCursor() error {
	return failField(wire.CodeInvalid, "after", "after must be the `next` of an earlier page")
}

func mask(secret string) string {
	if secret == "" {
		return ""
	}
	return redact.Mask
}

func maskHeaders(headers map[string]string) map[string]string {
	masked := map[string]string{}
	for name, value := range headers {
		masked[name] = mask(value)
	}
	return masked
}

// unmask returns the real value if a patch sends back what a reply showed of it.
func unmask(given, shown, kept string) string {
	if given == shown {
		return kept
	}
	return given
}

func unmaskHeaders(given, kept map[string]string) map[string]string {
	values := map[string]string{}
	for name, value := range given {
		if stored, ok := kept[headerName(name)]; ok {
			value = unmask(value, redact.Mask, stored)
		}
		values[name] = value
	}
	return values
}

// stopped says why a feed or webhook is not active, or returns "".
func stopped(s store.Standing) (wire.Health, string) {
	switch {
	case !s.RetiredAt.IsZero():
		return wire.HealthRetired, "It left the configuration file, and is kept for 7 days in case it returns."
	case s.Suspended:
		return wire.HealthPaused, "Its owner is disabled."
	case s.Disabled != "":
		return wire.HealthDisabled, "It was disabled (" + s.Disabled + "); resume it, or change its URL."
	case s.Paused:
		return wire.HealthPaused, "It is paused until you resume it."
	}
	return "", ""
}

func setPaused(s *store.Standing, paused wire.Optional[bool]) {
	paused.Apply(&s.Paused)
	if paused.Given && !paused.Value {
		s.Disabled = ""
	}
}

// stamp writes a time for a sentence.
func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }
