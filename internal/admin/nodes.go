package admin

import (
	"github.com/feedlatch/feedlatch/internal/lease"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// HasNodes reports whether any daemon is known to run on a shared database.
func (a *Admin) HasNodes() bool {
	nodes, _ := a.nodes()
	return len(nodes) > 0
}

// nodes lists those that share the database. A file has none.
func (a *Admin) nodes() ([]wire.Node, error) {
	table := a.store.Leases()
	if table == nil {
		return []wire.Node{}, nil
	}
	nodes, err := table.Nodes()
	return orEmpty(each(nodes, func(n lease.Node) wire.Node {
		return wire.Node{
			Name: n.Name, Version: n.Version, Self: n.IsSelf, StartedAt: wire.At(n.StartedAt), RenewedAt: wire.At(n.RenewedAt),
			Sites: n.Slots[lease.Sites], Lanes: n.Slots[lease.Lanes], FanOut: n.Slots[lease.FanOut] > 0, Pruning: n.Slots[lease.Pruning] > 0,
		}
	})), err
}
