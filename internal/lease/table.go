package lease

import (
	"context"
	"time"
)

// A Table is one node's view of the leases in a database. They expire by the database's clock.
type Table interface {
	// Census counts the nodes and the free slots of a kind of work, and changes nothing.
	Census(ctx context.Context, kind Kind) (Census, error)

	// Renew does what r asks, and prolongs all of this node's other leases of the
	// kind by a term. After an error it may have done so or not.
	Renew(ctx context.Context, kind Kind, r Request) (Holding, error)

	// Nodes returns the nodes that are members or have a lease, the longest serving first.
	Nodes() ([]Node, error)

	// Alone runs f while no other node is in a call of Alone.
	Alone(f func() error) error
}

// A Census says who shares a kind of work. A member is a node that wants a share.
type Census struct {
	Members int
	Place   int // of this node among them, the longest serving first; -1 if it is none
	Free    int // slots
}

// A Request is what a node asks for with a renewal.
type Request struct {
	Member   bool          // it wants a share for the next term
	GiveBack map[int]int64 // epochs, by slot
	Take     int           // at most so many free slots, each under a new epoch
}

// A Holding is all the leases of a kind that a node has.
type Holding struct {
	Term   time.Duration
	Epochs map[int]int64 // by slot
}

// A Node is a process that shares the work.
type Node struct {
	Name      string // its host and process id
	Version   string
	StartedAt time.Time
	RenewedAt time.Time
	IsSelf    bool
	Slots     map[Kind]int // how many it has
}
