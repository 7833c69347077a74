package wire

import (
	"encoding/json"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestParseDuration(t *testing.T) {
	for in, want := range map[string]time.Duration{
		"30d": 30 * day, " 2D ": 2 * day, "1w": 7 * day, "1w2d3h": 9*day + 3*time.Hour, "1.5d": 36 * time.Hour, ".5d": 12 * time.Hour,
		"1h 30m": 90 * time.Minute, "90s": 90 * time.Second, "250ms": 250 * time.Millisecond, "0": 0,
	} {
		if got, err := ParseDuration(in); err != nil || got != want {
			t.Errorf("ParseDuration(%q) = %v, %v; want %v", in, got, err, want)
		}
	}
	for _, in := range []string{"", "30", "d", "-5m", "1d-1h", "1d5", "soon", "999999999d", "1y"} {
		if got, err := ParseDuration(in); err == nil {
			t.Errorf("ParseDuration(%q) = %v; want an error", in, got)
		}
	}
}

func TestDurationRoundTrips(t *testing.T) {
	for d, want := range map[time.Duration]string{30 * day: "30d", time.Hour: "1h", 90 * time.Minute: "1h30m", 10 * time.Second: "10s", 0: "0s"} {
		if got := Duration(d).String(); got != want {
			t.Errorf("%v is written %q; want %q", d, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]time.Duration{time.Millisecond, time.Second, time.Minute, time.Hour, day}).Draw(t, "unit")
		d := unit * time.Duration(rapid.IntRange(0, 5000).Draw(t, "n"))
		if got, err := ParseDuration(Duration(d).String()); err != nil || got != d {
			t.Fatalf("%v came back as %v, %v", d, got, err)
		}
	})
}

func TestUnknownIsNull(t *testing.T) {
	at := time.Date(2026, 3, 2, 9, 15, 0, 0, time.FixedZone("", 3600))
	got, _ := json.Marshal([]any{At(at), At(time.Time{}), NullString(""), NullString("a"), NullInt(0), NullInt(503)})
	if want := `["2026-03-02T08:15:00.000Z",null,null,"a",null,503]`; string(got) != want {
		t.Errorf("got %s; want %s", got, want)
	}
}

func TestAbsentNullAndEmptyStayApart(t *testing.T) {
	const in = `{"feeds":[],"retries":null,"paused":false}`
	var patch WebhookPatch
	if err := json.Unmarshal([]byte(in), &patch); err != nil {
		t.Fatal(err)
	}
	if out, _ := json.Marshal(patch); string(out) != in {
		t.Errorf("patch came back as %s", out)
	}
	if out, _ := json.Marshal(WebhookInput{Webhook: model.Webhook{Tags: []string{}, Retries: []time.Duration{}}}); string(out) != `{"url":"","tags":[],"retries":[]}` {
		t.Errorf("input is written %s", out)
	}
}

func TestPayloadText(t *testing.T) {
	for payload, want := range map[string]string{`{"a":1}`: "{\n  \"a\": 1\n}", `"a=1\n"`: "a=1\n", `null`: "", ``: ""} {
		if got := (DeliveryDetail{Payload: []byte(payload)}).PayloadText(); got != want {
			t.Errorf("%s reads %q; want %q", payload, got, want)
		}
	}
}
