package main

import (
	"context"
	"log"
	"os"
	"os/signal"

	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	st, err := store.Open(store.Options{Dir: "state"})
	check(err)
	defer st.Close()
	_, err = st.ApplyFile([]store.Feed{{Name: "blog", URL: os.Getenv("FEED"), Backfill: 1, AllowPrivate: true}}, nil)
	check(err)
	p, err := poller.New(st, poller.Options{})
	check(err)

	polled := make(chan error)
	go func() { polled <- p.Run(ctx) }()
	check(readEvents(ctx, st))
	check(<-polled)
}

func readEvents(ctx context.Context, st *store.Store) error {
	var last int64
	// The guide's second block goes here.
	return nil
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
