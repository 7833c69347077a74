package admin

import (
	"net/url"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/poller"
)

// pushState says in a word and a sentence whether a feed's hub pushes.
func pushState(p poller.Push) (state, detail string) {
	hub, err := url.Parse(p.Hub)
	switch {
	case p.Hub == "" || err != nil:
		return wire.PushOff, ""
	case p.Active:
		return wire.PushActive, "Subscribed at " + hub.Host + "."
	case p.Error != "":
		return wire.PushFailing, "Not subscribed at " + hub.Host + ", so posts come by the schedule: " + p.Error
	}
	return wire.PushPending, "Subscribing at " + hub.Host + "."
}
