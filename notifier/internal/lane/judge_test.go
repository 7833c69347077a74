package lane

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/notifier/internal/send"
	"github.com/feedlatch/feedlatch/store/model"
)

var judgedAt = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

// attemptOf returns an attempt that got an HTTP status, or no reply for zero.
func attemptOf(event int64, code int) attempt {
	a := attempt{delivery: model.Delivery{ID: model.DeliveryID{Webhook: 1, Event: event}, QueuedAt: judgedAt}}
	a.Outcome = send.OfReply(code, nil, format.Hint{}, judgedAt)
	if code == 0 {
		a.Kind = send.Unavailable
	}
	return a
}

func TestJudge(t *testing.T) {
	type judgement struct {
		Status                       model.Status
		Spent, Later, Disable, Alert bool
		Hold                         time.Duration
	}
	retry, giveUp := judgement{Status: model.Pending, Spent: true, Later: true}, judgement{Status: model.Failed, Spent: true, Alert: true}
	disable := judgement{Status: model.Pending, Disable: true, Alert: true}
	for name, tc := range map[string]struct {
		code int
		edit func(*attempt)
		want judgement
	}{
		"204":                    {204, nil, judgement{Status: model.Success, Spent: true}},
		"302":                    {302, nil, retry},
		"404":                    {404, nil, retry},
		"503":                    {503, nil, retry},
		"no reply":               {0, nil, retry},
		"410":                    {410, nil, disable},
		"429":                    {429, nil, judgement{Status: model.Pending, Hold: 5 * time.Second}},
		"429, a moment":          {429, func(o *attempt) { o.Wait = time.Millisecond }, judgement{Status: model.Pending, Hold: time.Second}},
		"429, a day":             {429, func(o *attempt) { o.Wait = 24 * time.Hour }, judgement{Status: model.Pending, Hold: time.Hour}},
		"429, the last attempt":  {429, func(o *attempt) { o.delivery.Spent = 1 }, judgement{Status: model.Pending, Hold: 5 * time.Second}},
		"503, told to wait":      {503, func(o *attempt) { o.Wait = time.Minute }, judgement{Status: model.Pending, Hold: time.Minute}},
		"final for the URL":      {404, func(o *attempt) { o.Kind = send.Gone }, disable},
		"final for the message":  {400, func(o *attempt) { o.Kind = send.Rejected }, giveUp},
		"the last attempt":       {500, func(o *attempt) { o.delivery.Spent = 1 }, giveUp},
		"the list was shortened": {500, func(o *attempt) { o.delivery.Spent = 5 }, giveUp},
		"a probe":                {500, func(o *attempt) { o.delivery.Spent, o.probe = 1, true }, judgement{Status: model.Pending}},
		"410 from an old URL":    {410, func(o *attempt) { o.outdated = true }, judgement{Status: model.Pending}},
		"200 from an old URL":    {200, func(o *attempt) { o.outdated = true }, judgement{Status: model.Success, Spent: true}},
	} {
		o := attemptOf(1, tc.code)
		if tc.edit != nil {
			tc.edit(&o)
		}
		r, lane := judge(o, model.Lane{}, policy{retries: []time.Duration{time.Minute}}, judgedAt)
		got := judgement{r.Status, r.Spent, r.NextAttemptAt.After(judgedAt), r.Disable != "", r.Alert != "", holdLeft(lane, judgedAt)}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestDownTakesFiveDifferentDeliveriesInARow(t *testing.T) {
	for name, tc := range map[string]struct {
		replies [][2]int // event and code
		down    bool
	}{
		"five":                  {[][2]int{{1, 500}, {2, 0}, {3, 502}, {4, 503}, {5, 0}}, true},
		"four, one twice":       {[][2]int{{1, 500}, {2, 500}, {3, 500}, {4, 500}, {1, 500}}, false},
		"a 4xx between":         {[][2]int{{1, 500}, {2, 500}, {3, 404}, {4, 500}, {5, 500}, {6, 500}}, false},
		"a success between":     {[][2]int{{1, 500}, {2, 500}, {3, 200}, {4, 500}, {5, 500}, {6, 500}}, false},
		"a 4xx is no recovery":  {[][2]int{{1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}, {6, 404}}, true},
		"a success is recovery": {[][2]int{{1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}, {6, 200}}, false},
	} {
		var lane model.Lane
		for _, reply := range tc.replies {
			_, lane = judge(attemptOf(int64(reply[0]), reply[1]), lane, policy{retries: defaultRetries}, judgedAt)
		}
		if down := !lane.DownSince.IsZero(); down != tc.down {
			t.Errorf("%s: down is %t", name, down)
		}
	}
}

func TestUntoldHoldsDoubleOnceForRequestsInFlightTogether(t *testing.T) {
	var lane model.Lane
	now, want := judgedAt, 5*time.Second
	for range 100 {
		for _, code := range []int{429, 429, 200} {
			_, lane = judge(attemptOf(1, code), lane, policy{}, now)
		}
		if got := holdLeft(lane, now); got != want {
			t.Fatalf("hold %d is %v, want %v", lane.Holds, got, want)
		}
		now, want = lane.HoldUntil, min(2*want, time.Hour)
	}
}

func TestClockJumpsEndWaits(t *testing.T) {
	lane := hold(model.Lane{}, time.Minute, judgedAt)
	for _, jump := range []time.Duration{-48 * time.Hour, 48 * time.Hour} {
		now := judgedAt.Add(jump)
		if held, probe := holdLeft(lane, now), probeLeft(judgedAt, now); held != 0 || probe != 0 {
			t.Errorf("after a jump of %v, the hold has %v left and the probe %v", jump, held, probe)
		}
	}
}

func TestJitterDiffersByLaneAndStaysWithinATenth(t *testing.T) {
	seen := map[time.Duration]bool{}
	for seed := range uint64(200) {
		wait := policy{retries: []time.Duration{time.Hour}, seed: seed}.wait(1)
		if wait < time.Hour || wait > 66*time.Minute {
			t.Fatalf("lane %d waits %v", seed, wait)
		}
		seen[wait.Truncate(time.Minute)] = true
	}
	if len(seen) != 6 {
		t.Errorf("the waits fall in %d of the 6 minutes", len(seen))
	}
}

func TestTheMostParticularRetryListWins(t *testing.T) {
	own, configured, none := []time.Duration{time.Second}, []time.Duration{time.Hour}, []time.Duration{}
	for _, tc := range []struct {
		format                string
		own, configured, want []time.Duration
	}{
		{"item", nil, nil, defaultRetries},
		{"slashfeed", nil, nil, []time.Duration{15 * time.Second, time.Minute}},
		{"slashfeed", nil, configured, configured},
		{"slashfeed", nil, none, none},
		{"slashfeed", own, configured, own},
		{"item", none, configured, none},
	} {
		got := policyOf(send.NewTarget(model.Webhook{Format: tc.format, Retries: tc.own}), tc.configured).retries
		if !cmp.Equal(got, tc.want) {
			t.Errorf("%+v: got %v", tc, got)
		}
	}
}
