package admin

import (
	"context"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/turns"
)

// Requests take turns at memory, by user. What each takes from the start also bounds
// how many of one user's are at work at once.
const (
	requestMemory = 96 << 20  // for all requests but one; see [turns.New]
	workMemory    = 2 << 20   // of any request that is at work
	idleMemory    = 256 << 10 // of one that waits for a server or its client
	historyMemory = 10 << 20  // of one that reads stored entries, a page at a time
	listedMemory  = 8 << 10   // of each object of a long reply
)

// A request that has waited for shortWait is refused if more than fewWaiting of its
// user's wait. The rest may wait for longWait, since only other users can be in their way.
const (
	shortWait  = 500 * time.Millisecond
	longWait   = 30 * time.Second
	fewWaiting = 8
)

// A turn is what one request holds of the memory for requests.
type turn struct {
	ctx   context.Context // of the request
	pool  *turns.Pool
	claim *turns.Claim
}

// TakeTurn waits until a request of c's may begin, and returns the caller to serve it
// with. done must be called when the reply is written, also after an error.
func (a *Admin) TakeTurn(ctx context.Context, c Caller) (_ Caller, done func(), _ error) {
	c.turn = &turn{ctx, a.requests, a.requests.For(c.UserID)}
	return c, c.turn.claim.Release, c.Need(0)
}

// Need waits until c's request may use so many bytes more than any does. It fails if the
// request cannot wait its turn, so it must come before any change. Admin's wait for good.
func (c Caller) Need(bytes int) error {
	t, total := c.turn, int64(workMemory+bytes)
	if t == nil || total <= t.claim.Held() {
		return nil
	}
	granted := make(chan struct{})
	if t.claim.Ask(total, func() { close(granted) }) {
		return nil
	}
	for waited := shortWait; ; waited += shortWait {
		select {
		case <-granted:
			return nil
		case <-t.ctx.Done():
			return t.ctx.Err()
		case <-time.After(shortWait):
		}
		switch {
		case c.IsAdmin():
		case t.pool.Waiting(c.UserID) > fewWaiting:
			c.Idle(0)
			return rateLimited(time.Second, "too many of your requests are at work at once; send fewer at a time")
		case waited >= longWait:
			c.Idle(0)
			return rateLimited(longWait, "the daemon is busy with other large requests")
		}
	}
}

// Idle gives back all but so many bytes, before c's request waits for a server or its client.
func (c Caller) Idle(bytes int) {
	if t := c.turn; t != nil {
		t.claim.Try(min(int64(idleMemory+bytes), t.claim.Held()))
	}
}
