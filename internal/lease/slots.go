package lease

import (
	"math/bits"
	"slices"
)

// A Kind is a kind of work.
type Kind string

// The kinds of work.
const (
	Sites   Kind = "sites"   // polling, by the site of the feed
	Lanes   Kind = "lanes"   // sending, by webhook
	FanOut  Kind = "fan_out" // by user
	Pruning Kind = "pruning" // one slot
)

// Kinds lists every kind.
var Kinds = []Kind{Sites, Lanes, FanOut, Pruning}

// Slots returns how many slots the kind has in a shared database.
func (k Kind) Slots() int {
	if k == Pruning {
		return 1
	}
	return 256
}

// SlotsIn returns how many slots the kind has in t, which may be nil.
func (k Kind) SlotsIn(t Table) int {
	if t == nil {
		return 1
	}
	return k.Slots()
}

// SlotOf returns which of so many slots a key belongs to. Consecutive keys are
// spread evenly, by the golden ratio. Nodes of different releases must agree on it.
func SlotOf(key uint64, slots int) int {
	slot, _ := bits.Mul64(key*0x9E3779B97F4A7C15, uint64(slots))
	return int(slot)
}

// share returns how many slots the node at a place among the members should
// have, which is none for a place below zero. The longest serving come first
// and get the remainder, so a single slot stays where it is when a node joins.
func share(slots, members, place int) int {
	if place < 0 {
		return 0
	}
	if place < slots%members {
		return slots/members + 1
	}
	return slots / members
}

// balance returns how many slots a node that works on active should take, and
// which it should give back.
func balance(slots int, c Census, active []int) (take int, surplus []int) {
	due := share(slots, c.Members, c.Place)
	if len(active) > due {
		return 0, slices.Sorted(slices.Values(active))[due:]
	}
	return min(due-len(active), c.Free), nil
}
