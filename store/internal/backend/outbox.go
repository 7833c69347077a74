package backend

import (
	"github.com/feedlatch/feedlatch/internal/private"
	"github.com/feedlatch/feedlatch/store/model"
)

// FanOut implements store.Store.FanOut.
func (s Shared) FanOut(through int64, routes []model.Route) error {
	return s.SaveRouting(0, through, private.Routing{Routes: routes})
}

// Finish implements store.Store.Finish.
func (s Shared) Finish(r model.Result) <-chan error { return s.FinishAt("", r) }
