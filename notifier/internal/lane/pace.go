package lane

import (
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/feedlatch/feedlatch/notifier/internal/send"
)

// turnKept is how long a lane may be late for its turn. It may have nothing left to send, and never come back.
const turnKept = 100 * time.Millisecond

// paces keep the lanes to the rates of their services. A user's webhooks that
// share a URL share its rate, and take turns. So does all mail, which has one relay.
type paces struct {
	mu  sync.Mutex
	all map[paceKey]*pace
}

type paceKey struct {
	user int64
	url  string
	rate rate.Limit
}

type pace struct {
	limiter *rate.Limiter
	turns   []turn // of the lanes that were told to wait, in order
}

// A turn is a lane's place in the line, which it loses unless it comes back in time.
type turn struct {
	user, webhook int64
	until         time.Time
}

// take counts a request to t and returns zero, or else returns how long to wait before asking again.
func (ps *paces) take(t *send.Target, now time.Time) time.Duration {
	fresh := t.Format.Limiter(t.Webhook)
	if fresh == nil {
		return 0
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	key := paceKey{rate: fresh.Limit()}
	if !t.Format.OnePace {
		key.user, key.url = t.Webhook.UserID, t.Webhook.URL
	}
	if ps.all[key] == nil {
		ps.add(key, fresh, now)
	}
	return ps.all[key].take(t.Webhook.UserID, t.Webhook.ID, now)
}

// add also drops the paces whose limiters are full, since a new one would act the same.
func (ps *paces) add(key paceKey, limiter *rate.Limiter, now time.Time) {
	if ps.all == nil {
		ps.all = map[paceKey]*pace{}
	}
	maps.DeleteFunc(ps.all, func(_ paceKey, p *pace) bool { return p.limiter.TokensAt(now) >= float64(p.limiter.Burst()) })
	ps.all[key] = &pace{limiter: limiter}
}

func (p *pace) take(user, webhook int64, now time.Time) time.Duration {
	p.turns = slices.DeleteFunc(p.turns, func(t turn) bool { return t.webhook != webhook && t.until.Before(now) })
	place := slices.IndexFunc(p.turns, func(t turn) bool { return t.webhook == webhook })
	if place < 0 {
		place = fairPlace(p.turns, user)
		p.turns = slices.Insert(p.turns, place, turn{user: user, webhook: webhook})
	}
	missing := max(float64(place+1)-p.limiter.TokensAt(now), 0)
	wait := time.Duration(missing / float64(p.limiter.Limit()) * float64(time.Second))
	if wait > 0 {
		wait = min(wait, LongestSleep) // A drain gives up on a longer one.
		p.turns[place].until = now.Add(wait + turnKept)
		return wait
	}
	p.turns = slices.Delete(p.turns, place, place+1)
	p.limiter.ReserveN(now, 1)
	return 0
}

// fairPlace returns where a user's next turn joins the line. Users go in rounds, so
// their nth turn comes before anyone's n+1th, however many webhooks each has.
func fairPlace(line []turn, user int64) int {
	own := 0
	for _, t := range line {
		if t.user == user {
			own++
		}
	}
	seen := map[int64]int{}
	for place, t := range line {
		seen[t.user]++
		if seen[user] == own && seen[t.user] > own+1 {
			return place
		}
	}
	return len(line)
}
