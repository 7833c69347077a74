package daemon

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/feedlatch/feedlatch/internal/lease"
)

var (
	nodesDesc = prometheus.NewDesc("feedlatch_nodes", "Nodes that share the database.", nil, nil)
	ownedDesc = prometheus.NewDesc("feedlatch_owned_slots", "Slots whose lease this node has.", []string{"kind"}, nil)
	freeDesc  = prometheus.NewDesc("feedlatch_free_slots", "Slots whose work no node does.", []string{"kind"}, nil)
)

// collectNodes gives nothing unless the database is shared and can be reached.
func (d *Daemon) collectNodes(out chan<- prometheus.Metric) {
	table := d.store.Leases()
	if table == nil {
		return
	}
	nodes, err := table.Nodes()
	if err != nil {
		return
	}
	out <- prometheus.MustNewConstMetric(nodesDesc, prometheus.GaugeValue, float64(len(nodes)))
	for _, kind := range lease.Kinds {
		owned, free := 0, kind.Slots()
		for _, n := range nodes {
			free -= n.Slots[kind]
			if n.IsSelf {
				owned = n.Slots[kind]
			}
		}
		out <- prometheus.MustNewConstMetric(ownedDesc, prometheus.GaugeValue, float64(owned), string(kind))
		out <- prometheus.MustNewConstMetric(freeDesc, prometheus.GaugeValue, float64(free), string(kind))
	}
}
