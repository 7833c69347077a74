package feed

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/source"
)

func (f *xmlFeed) hints() (h source.Hints) {
	minutes, err := strconv.ParseUint(f.head.first("ttl").text(), 10, 24)
	if err == nil {
		h.TTL = time.Duration(minutes) * time.Minute
	}
	for link := range f.head.all("link", "atom:link") {
		relations := strings.Fields(strings.ToLower(link.attr("rel")))
		if slices.Contains(relations, "hub") {
			h.Hub = cmp.Or(h.Hub, link.address("href"))
		}
		if slices.Contains(relations, "self") {
			h.Self = cmp.Or(h.Self, link.address("href"))
		}
	}
	return h
}
