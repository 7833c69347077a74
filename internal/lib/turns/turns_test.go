package turns_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/turns"
)

const ann, bob, cat = 1, 2, 3

// fill takes claims of one size until the pool has no more for the user.
func fill(p *turns.Pool, user, size int64) (claims []*turns.Claim) {
	for c := p.For(user); c.Try(size); c = p.For(user) {
		claims = append(claims, c)
	}
	return claims
}

func TestEachUserLeavesRoomForTheNext(t *testing.T) {
	p := turns.New(64)
	var got []int
	for user := range int64(9) {
		got = append(got, len(fill(p, user, 1)))
	}
	if want := []int{32, 16, 8, 4, 2, 1, 1, 1, 0}; !slices.Equal(got, want) {
		t.Errorf("the users got %v, want %v", got, want)
	}
}

func TestLargeClaimsLeaveRoomForSmallOnes(t *testing.T) {
	p := turns.New(128)
	fill(p, ann, 16)
	if p.For(ann).Ask(16, func() {}) || !p.For(ann).Try(4) {
		t.Error("a small claim waits behind its user's large ones")
	}
}

func TestUsersTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := turns.NewSlots(1)
		first := fill(p, ann, 1)
		var order []string
		ask := func(c *turns.Claim, name string) {
			c.Ask(1, func() {
				order = append(order, name)
				c.Release()
			})
		}
		ask(p.For(ann), "ann 1")
		ask(p.For(ann), "ann 2")
		ask(p.For(ann), "ann 3")
		ask(p.For(bob), "bob 1")
		ask(p.Urgently(bob), "bob urgent")
		ask(p.For(cat), "cat")
		if n := p.Waiting(ann); len(first) != 1 || n != 3 {
			t.Fatalf("ann holds %d slots and waits for %d", len(first), n)
		}
		first[0].Release()
		synctest.Wait()
		if want := []string{"ann 1", "bob urgent", "cat", "ann 2", "bob 1", "ann 3"}; !slices.Equal(order, want) {
			t.Errorf("got %q, want %q", order, want)
		}
	})
}

func TestClaimsThatAreTooLargeGoOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := turns.New(100)
		first, second := p.For(ann), p.For(bob)
		if !first.Try(1000) || second.Ask(1000, func() {}) || !p.For(cat).Try(25) {
			t.Fatal("one such claim should be granted, beside those that fit")
		}
		first.Try(10)
		if second.Held() != 1000 {
			t.Error("the second did not follow when the first had shrunk")
		}
	})
}

func TestOneUsersQueueLeavesTheExtraPlaceFree(t *testing.T) {
	p := turns.New(128)
	fill(p, ann, 10)
	p.For(ann).Ask(10, func() {})
	if !p.For(bob).Try(1000) {
		t.Error("another user's large claim has to wait")
	}
}

func TestClaimsThatBlockEachOtherWaitForNoOtherUser(t *testing.T) {
	p := turns.New(128)
	p.For(ann).Try(1000)
	claims, grown := fill(p, bob, 1), 0
	for _, c := range claims {
		if c.Ask(4, func() {}) {
			grown++
		}
	}
	if grown != 1 || !p.For(cat).Try(8) {
		t.Errorf("%d of %d claims went on", grown, len(claims))
	}
}

func TestSmallClaimsKeepNoLargerOneWaitingForGood(t *testing.T) {
	p := turns.New(128)
	small := fill(p, ann, 1)
	large := p.For(ann)
	large.Ask(10, func() {})
	small[0].Release()
	p.For(ann).Try(1)
	if large.Held() != 10 {
		t.Error("it was passed over, and still waits")
	}
}

func TestWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := turns.NewSlots(1)
		held := fill(p, ann, 1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := p.For(bob).Wait(ctx, 1); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		held[0].Release()
		if !p.For(cat).Try(1) {
			t.Error("the slot went to a claim that had stopped waiting")
		}
	})
}

func TestResizeServesThoseWhoWait(t *testing.T) {
	p := turns.NewSlots(1)
	fill(p, ann, 1)
	c := p.For(bob)
	c.Ask(1, func() {})
	p.Resize(2)
	if c.Held() != 1 {
		t.Error("the new slot is unused")
	}
}

// A deadlock would fail the bubble.
func TestClaimsThatGrowAllEndWithinTheBound(t *testing.T) {
	const size, steps, largestStep = 100, 4, 30
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			p := turns.New(size)
			var mu sync.Mutex
			var inUse, peak int64
			use := func(change int64) {
				mu.Lock()
				defer mu.Unlock()
				inUse += change
				peak = max(peak, inUse)
			}
			var work sync.WaitGroup
			for i := range uint64(60) {
				work.Go(func() {
					random := rand.New(rand.NewPCG(seed, i))
					c := p.For(random.Int64N(4))
					defer c.Release()
					for range steps {
						step := 1 + random.Int64N(largestStep)
						if err := c.Wait(t.Context(), c.Held()+step); err != nil {
							t.Error(err)
						}
						use(step)
						time.Sleep(time.Duration(random.Int64N(100)))
					}
					use(-c.Held())
				})
			}
			work.Wait()
			if peak > size+steps*largestStep {
				t.Errorf("seed %d: %d were in use at once", seed, peak)
			}
			if got := len(fill(p, ann, 1)); got != size/2 {
				t.Errorf("seed %d: afterwards a user gets %d", seed, got)
			}
		})
	}
}
