package wire

import "fmt"

// A Node is one of the processes that share a PostgreSQL database.
type Node struct {
	Name      string `json:"name"` // its host and process id
	Version   string `json:"version"`
	Self      bool   `json:"self"` // it gave this reply
	StartedAt Time   `json:"startedAt"`
	RenewedAt Time   `json:"renewedAt"` // when it last renewed its leases

	Sites   int  `json:"sites"` // how many of the 256 slots of sites it polls
	Lanes   int  `json:"lanes"` // how many of the 256 slots of webhooks it sends to
	FanOut  bool `json:"fanOut"`
	Pruning bool `json:"pruning"`
}

// Work says in words what the node has.
func (n Node) Work() string {
	percent := func(slots int) int { return (slots*100 + 128) / 256 }
	work := fmt.Sprintf("%d%% of sites, %d%% of webhooks", percent(n.Sites), percent(n.Lanes))
	if n.FanOut {
		work += ", fan-out"
	}
	if n.Pruning {
		work += ", pruning"
	}
	return work
}
