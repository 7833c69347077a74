package backend

import (
	"context"

	"github.com/feedlatch/feedlatch/store/model"
)

// The weight of a write stands for the time that it takes the writer. It is counted in bytes.
const (
	rowWeight   = 1 << 10
	lightWeight = 32 << 10 // a write up to this takes no turn
	groupWeight = 8 << 20  // of the other writes in one commit, besides one of any weight
)

// SubmitInTurn is [Writer.Submit] for a write that one user can make large, and
// returns its result. Large writes take turns by user, so that the commits which
// everybody else waits for stay short. owner is called only for a large one.
func (w *Writer[Op]) SubmitInTurn(weight int64, owner func() (userID int64, _ error), op Op) error {
	if weight > lightWeight {
		userID, err := owner()
		if err != nil {
			return err
		}
		claim := w.large.For(userID)
		defer claim.Release()
		if err := claim.Wait(context.Background(), weight); err != nil {
			return err
		}
	}
	return <-w.Submit(op)
}

// RoutingWeight returns the weight of saving a routing.
func RoutingWeight(r model.Routing) int64 {
	rows := len(r.Undecided) + len(r.Amendments)
	for _, route := range r.Routes {
		rows += len(route.Events)
	}
	return int64(rows) * rowWeight
}

// PollWeight returns the weight of recording a poll whose events have these encoded bodies.
func PollWeight(p model.Poll, bodies [][]byte) int64 {
	weight := len(p.Entries)
	for _, body := range bodies {
		weight += len(body) + rowWeight
	}
	return int64(weight)
}
