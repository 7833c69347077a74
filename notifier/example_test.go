package notifier_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"

	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/poller"
	"github.com/feedlatch/feedlatch/store"
)

// A program embeds feedlatch by running a poller and a notifier on one store.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	blog := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<rss><channel><item><title>Tide tables for April</title></item></channel></rss>`)
	}))
	defer blog.Close()
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var event struct {
			Type string
			Data struct{ Item struct{ Title string } }
		}
		check(json.NewDecoder(r.Body).Decode(&event))
		fmt.Println(event.Type, event.Data.Item.Title)
		stop()
	}))
	defer receiver.Close()

	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	st, err := store.Open(store.Options{Dir: dir})
	check(err)
	defer st.Close()

	// ApplyFile keeps what is already stored, so it can run at every start.
	_, err = st.ApplyFile(
		[]store.Feed{{Name: "blog", URL: blog.URL, Backfill: 1, AllowPrivate: true}},
		[]store.Webhook{{Name: "ci", URL: receiver.URL, AllFeeds: true, Secret: notifier.NewSecret("item"), AllowPrivate: true}},
	)
	check(err)

	quiet := slog.New(slog.DiscardHandler)
	p, pollerErr := poller.New(st, poller.Options{Schedule: "@every 5m", Logger: quiet})
	n, notifierErr := notifier.New(st, notifier.Options{Logger: quiet})
	check(errors.Join(pollerErr, notifierErr))

	var running sync.WaitGroup
	running.Go(func() { check(p.Run(ctx)) })
	running.Go(func() { check(n.Run(ctx)) })
	running.Wait()
	// Output: item.created Tide tables for April
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
