package poller

import (
	"context"
	"runtime"
	"slices"

	"github.com/feedlatch/feedlatch/internal/lib/turns"
	"github.com/feedlatch/feedlatch/poller/internal/fetch"
	"github.com/feedlatch/feedlatch/poller/internal/sites"
)

// Users take turns at the sites, at memory and at the processors. A poll may wait for
// a site or a processor while it holds memory, but never the other way round.

const (
	// pollMemory is for the documents and entries of all polls but one; see [turns.New].
	pollMemory = 96 << 20

	// Work that needs no more than smallWork takes nothing from pollMemory, since
	// the limits on tasks and parsers keep it small enough.
	smallWork = 1 << 20

	// severalUsers stands for the users who share a request. So it waits behind none of their own.
	severalUsers = 0
)

// pools are what the polls of one poller share, besides the sites.
type pools struct {
	memory      *turns.Pool
	parsers     *turns.Pool
	slowParsers *turns.Pool // for what can take seconds, so that it delays nothing quick
}

func newPools() pools {
	// One user can keep every processor busy, and still leaves some turns to others.
	parsers := int64(2*runtime.GOMAXPROCS(0) + 4)
	return pools{memory: turns.New(pollMemory), parsers: turns.New(parsers), slowParsers: turns.New(parsers)}
}

// turnOf returns whose turn a request for these users takes.
func turnOf(users []int64) int64 {
	if len(users) == 0 || slices.Min(users) != slices.Max(users) {
		return severalUsers
	}
	return users[0]
}

// A share is what one poll or preview holds of the pools. It must be released.
type share struct {
	pools  pools
	user   int64
	memory *turns.Claim
	kept   int64 // bytes that stay in use from one step to the next
}

func (p pools) shareFor(users []int64) *share {
	user := turnOf(users)
	return &share{pools: p, user: user, memory: p.memory.For(user)}
}

func (s *share) release() { s.memory.Release() }

// need waits until the next step may use so many bytes, besides those that are kept.
func (s *share) need(ctx context.Context, bytes int64) error {
	total := s.kept + bytes
	if total <= smallWork {
		total = min(total, s.memory.Held())
	}
	return s.memory.Wait(ctx, total)
}

// roomAt is need for a body that is being read. Other users get its site's slot while it waits.
func (s *share) roomAt(slot *sites.Slot) fetch.Room {
	return func(ctx context.Context, bytes int64) error {
		if s.memory.Try(s.kept + bytes) {
			return nil
		}
		return slot.Aside(ctx, func() error { return s.memory.Wait(ctx, s.kept+bytes) })
	}
}

// parser waits until a document may be parsed, which takes so many bytes.
// release may be called more than once.
func (s *share) parser(ctx context.Context, bytes int64, slow bool) (release func(), err error) {
	if err := s.need(ctx, bytes); err != nil {
		return nil, err
	}
	parsers := s.pools.parsers
	if slow || bytes > smallWork {
		parsers = s.pools.slowParsers
	}
	claim := parsers.For(s.user)
	if err := claim.Wait(ctx, 1); err != nil {
		claim.Release()
		return nil, err
	}
	return claim.Release, nil
}
