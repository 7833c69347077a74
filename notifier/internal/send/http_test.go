package send

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

var now = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func TestKindOfReply(t *testing.T) {
	for _, tc := range []struct {
		status int
		hint   format.Hint
		want   Kind
	}{
		{204, format.Hint{}, Accepted},
		{200, format.Hint{Wait: time.Second}, Accepted},
		{200, format.Hint{Status: 429}, Throttled},
		{302, format.Hint{}, Refused},
		{404, format.Hint{}, Refused},
		{404, format.Hint{Wait: time.Second}, Throttled},
		{404, format.Hint{Final: format.FinalForURL}, Gone},
		{410, format.Hint{}, Gone},
		{400, format.Hint{Final: format.FinalForMessage}, Rejected},
		{400, format.Hint{Unavailable: true}, Errored},
		{429, format.Hint{}, Throttled},
		{500, format.Hint{}, Errored},
		{503, format.Hint{}, Unavailable},
		{522, format.Hint{}, Unavailable},
	} {
		if got := OfReply(tc.status, nil, tc.hint, now).Kind; got != tc.want {
			t.Errorf("%+v: got %d", tc, got)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for _, tc := range []struct {
		code        int
		value, date string
		want        time.Duration
	}{
		{429, "120", "", 2 * time.Minute},
		{503, " 2.5 ", "", 2500 * time.Millisecond},
		{429, "0", "", time.Second},
		{429, "99999999999999999999", "", time.Hour},
		{429, "Mon, 02 Mar 2026 12:10:00 GMT", "", 10 * time.Minute},
		{429, "Monday, 02-Mar-26 12:10:00 GMT", "", 10 * time.Minute},
		{429, "Mon, 02 Mar 2026 09:10:00 GMT", "Mon, 02 Mar 2026 09:00:00 GMT", 10 * time.Minute},
		{503, "Mon, 02 Mar 2020 12:00:00 GMT", "", time.Second},
		{503, "Mon, 02 Mar 9999 12:00:00 GMT", "", time.Hour},
		{503, "", "", 0},
		{503, "-5", "", 0},
		{503, "NaN", "", 0},
		{503, "soon", "", 0},
		{500, "120", "", 0},
	} {
		if got := OfReply(tc.code, http.Header{"Retry-After": {tc.value}, "Date": {tc.date}}, format.Hint{}, now).Wait; got != tc.want {
			t.Errorf("%d with %q: got %v, want %v", tc.code, tc.value, got, tc.want)
		}
	}
}

func TestPanicWhileRenderingRejectsTheMessage(t *testing.T) {
	target := NewTarget(model.Webhook{})
	target.Format = new(format.Format) // panics, having nothing to render with
	o := Client{}.Attempt(t.Context(), target, format.Message{Events: []model.Event{formattest.Event()}})
	if o.Kind != Rejected || !strings.Contains(o.Attempt.Error, "panic: runtime error") {
		t.Errorf("got %+v", o)
	}
}
