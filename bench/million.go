package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"sync"
	"time"
)

const (
	feedsPerHost = 10

	// timedTurns is for how many feeds the promised time is read. Reading all
	// would take a minute. These fall all over the turn, about a dozen at each tick.
	timedTurns = 50_000

	// grace is how long after the turn a poll is still waited for.
	grace = 30 * time.Second
)

// million restarts a daemon with a million feeds, and watches a whole turn of its schedule.
func (b *bench) million(ctx context.Context) ([]row, error) {
	hosts := b.size(100_000)
	log.Println("setting up", comma(feedsPerHost*hosts), "feeds on", comma(hosts), "hosts")
	r, lastPoll, err := b.newCopiedRig(ctx, feedsPerHost*hosts, hosts, b.size(1000))
	if err != nil {
		return nil, err
	}
	defer r.close()
	r.expect(0, r.publish(r.withNews(), 1))

	// A poll shortly before a turn stands for that turn.
	select {
	case <-time.After(time.Until(lastPoll.Add(min(b.every/10, time.Minute)))):
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	log.Println("watching their schedule for", b.every)
	r.trace()
	began := time.Now()
	if err := r.restart(ctx, b.every); err != nil {
		return nil, err
	}
	peak := sync.OnceValue(r.watchMemory())
	defer peak()
	if err := r.pollEach(ctx, 0); err != nil { // which waits until all feeds are loaded
		return nil, err
	}
	name := comma(r.feeds()) + " feeds: "
	ready := atMost(name+"ready after a restart", per(time.Since(began), 1), 15)
	log.Println(ready.name, ready.ours)

	rows, err := r.watchTurn(ctx, name, b.every)
	disk, diskErr := r.diskSize()
	if err == nil {
		err = diskErr
	}
	rows = append([]row{ready}, rows...)
	return append(rows, atMost(name+"peak anonymous memory", peak(), 1000), plain(name+"on disk", disk)), err
}

// withNews returns one feed in newsEvery, on all hosts alike. It leaves out the
// first, whose poll shows when the daemon is ready.
func (f *farm) withNews() (feeds []int) {
	for feed := range f.feeds() {
		if (feed+feed/len(f.origins))%newsEvery == 1 {
			feeds = append(feeds, feed)
		}
	}
	return feeds
}

// watchTurn returns when every feed has been polled since the trace began, or
// should have been. Lateness is as in onSchedule.
func (r *rig) watchTurn(ctx context.Context, name string, every time.Duration) (rows []row, _ error) {
	ends := time.Now().Add(every)
	turns, err := r.turns(ctx, timedTurns, 0, every)
	if err != nil {
		return nil, err
	}
	before := r.tally()
	var unpolled []int
	spent, err := measure(r.cpu, func() error {
		select {
		case <-time.After(max(time.Until(ends), time.Until(turns[len(turns)-1].due))):
		case <-r.ended: // which await reports
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		return r.await(ctx, time.Second, func() error {
			if unpolled = r.untraced(); len(unpolled) > 0 && time.Since(ends) < grace {
				return fmt.Errorf("%d feeds have not been polled", len(unpolled))
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	replies := r.tally().since(before)
	notModified, polls := replies.notModified, replies.polls()
	rows = []row{
		atMost(name+"not polled in a whole turn", count(len(unpolled)), 0),
		plain(name+"polls answered 304", 100*percent(notModified)/percent(max(polls, 1))),
		plain(name+"CPU for each poll", per(spent.CPU, max(polls, 1))),
	}
	if len(unpolled) > 0 {
		feed, err := r.call(ctx, http.MethodGet, "/v1/feeds/"+feedName(unpolled[0]), nil)
		return rows, errors.Join(fmt.Errorf("this feed was not polled: %s", feed), err)
	}
	var latest time.Duration
	for _, t := range turns {
		late, err := r.lateness(ctx, t)
		if err != nil {
			return rows, err
		}
		latest = max(latest, late)
	}
	rows = append(rows, atMost(name+"latest of "+comma(len(turns))+" timed polls", per(latest, 1), 1))
	return rows, r.delivered(ctx, 0)
}
