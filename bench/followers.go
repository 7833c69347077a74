package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// followerTurn is the schedule of the feed that many users follow.
const followerTurn = 4 * time.Second

// followers has many users follow one feed on its schedule, each with a paused webhook.
func (b *bench) followers(ctx context.Context) ([]row, error) {
	users := b.size(1000)
	r, err := b.newRig(ctx, setup{1, 1, nil})
	if err != nil {
		return nil, err
	}
	defer r.close()
	if _, err := r.call(ctx, http.MethodDelete, "/v1/feeds/"+feedName(0), nil); err != nil { // admin's shares with no user's
		return nil, err
	}
	if err := inParallel(users, min(callers, users), func(user int) error { return r.addFollower(ctx, user) }); err != nil {
		return nil, err
	}
	if err := r.restart(ctx, followerTurn); err != nil {
		return nil, err
	}
	// The first turn leaves out the feeds that were polled just before it.
	err = r.await(ctx, 50*time.Millisecond, func() error {
		polls, err := r.metrics(ctx, unchangedSeries)
		if err == nil && int(polls[0]) < users {
			return fmt.Errorf("there have been only %.0f polls", polls[0])
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	// Each round starts just after a turn, and takes the next.
	r.trace()
	var requests []count
	var waits, costs []seconds
	for round := 1; round <= b.rounds; round++ {
		began, before := time.Now(), r.tally()
		r.publish(r.all(), 1)
		spent, err := measure(r.cpu, func() error { return r.awaitMetric(ctx, pendingSeries, round*users) })
		if err != nil {
			return nil, err
		}
		queued, after := time.Now(), r.tally()
		replied, err := r.firstReply(0, began)
		if err != nil {
			return nil, err
		}
		requests = append(requests, count(after.since(before).polls()))
		waits = append(waits, per(queued.Sub(replied), 1))
		costs = append(costs, per(spent.CPU, users))
	}
	name := comma(users) + " followers: "
	return []row{
		atMost(name+"requests in a turn", median(requests), 1),
		atMost(name+"from the reply until all have the post queued", median(waits), 2),
		plain(name+"CPU for each", median(costs)),
	}, nil
}

// addFollower adds a user who has the farm's first feed, and has polled it.
func (r *rig) addFollower(ctx context.Context, user int) error {
	name := "user-" + strconv.Itoa(user)
	if err := r.post(ctx, "/v1/users", wire.UserInput{Name: name}); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	as := *r
	as.header = http.Header{wire.UserHeader: {name}}
	if err := as.post(ctx, "/v1/webhooks", wire.WebhookInput{Webhook: model.Webhook{URL: r.hookURL(user), Standing: model.Standing{Paused: true}}}); err != nil {
		return err
	}
	return as.post(ctx, "/v1/feeds", wire.FeedInput{Feed: model.Feed{Name: feedName(0), URL: r.url(0)}})
}
