package route

import (
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// routes collects routes, and joins the entries that a format sends together.
type routes struct {
	model.Routing
	open map[batchKey]openBatch
}

// A batchKey is what the entries of a batch have in common.
type batchKey struct {
	webhook, feed, poll int64
	kind                model.EventType
}

type openBatch struct {
	index int // in routes.Routes
	bytes int
}

func (rs *routes) add(s *subscriber, e *model.Event) {
	if s.batch > 1 && format.IsEntryEvent(e.Type) {
		if rs.open == nil {
			rs.open = map[batchKey]openBatch{}
		}
		key, size := batchKey{s.ID, e.FeedID, e.Poll, e.Type}, format.Size([]model.Event{*e})
		b, found := rs.open[key]
		if found && len(rs.Routes[b.index].Events) < s.batch && b.bytes+size <= format.MaxSize {
			rs.Routes[b.index].Events = append(rs.Routes[b.index].Events, e)
			rs.open[key] = openBatch{b.index, b.bytes + size}
			return
		}
		rs.open[key] = openBatch{len(rs.Routes), size}
	}
	rs.Routes = append(rs.Routes, model.Route{Webhook: s.ID, Events: []*model.Event{e}})
}
