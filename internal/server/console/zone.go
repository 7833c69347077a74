package console

import (
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// zoneCookie is set by the script, which shows times in the browser's zone. Without it they are in UTC.
const zoneCookie = "feedlatch_zone"

// zone returns the zone in which the pages show times.
func (r *request) zone() *time.Location {
	cookie, err := r.Cookie(zoneCookie)
	if err != nil {
		return time.UTC
	}
	zone, err := time.LoadLocation(cookie.Value)
	if err != nil {
		return time.UTC
	}
	return zone
}

// inZone rewrites a typed date or time so that admin, which reads it as UTC, takes it
// in the zone of the pages. It leaves a duration as it is, and a mistake for admin to name.
func (r *request) inZone(typed string) string {
	zone := r.zone()
	m, err := wire.ParseMomentIn(typed, zone)
	if err != nil || m.At.IsZero() || zone == time.UTC {
		return typed
	}
	return m.At.In(zone).Format(time.RFC3339Nano)
}

// untilInZone is [request.inZone] for the end of a period, where a date stands for its whole day.
func (r *request) untilInZone(typed string) string {
	if end, isDate := wire.EndOfDay(typed, r.zone()); isDate && end.Location() != time.UTC {
		return end.Format(time.RFC3339)
	}
	return r.inZone(typed)
}
