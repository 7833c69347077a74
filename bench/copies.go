package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

// Taking a million baselines would last about as long as the turn that is to be
// watched. So the daemon polls a few originals, and each other feed starts as a
// copy of one: it lists the same entries, and is stored with what that poll
// recorded. Its later posts are its own.

// copiers is how many feeds are stored at once, so that they share commits.
const copiers = 1024

// newCopiedRig returns a rig whose daemon is stopped, and when that polled last. It must be closed.
func (b *bench) newCopiedRig(ctx context.Context, feeds, hosts, originals int) (_ *rig, lastPoll time.Time, _ error) {
	f, err := newWideFarm(originals, hosts)
	if err != nil {
		return nil, lastPoll, err
	}
	r, err := b.rigFor(ctx, f, oneWebhook)
	if err != nil {
		return nil, lastPoll, err
	}
	r.stop()
	lastPoll = time.Now()
	f.addCopies(feeds)
	if err := r.storeCopies(ctx); err != nil {
		r.close()
		return nil, lastPoll, err
	}
	return r, lastPoll, nil
}

// newWideFarm returns a farm of originals, with more hosts than there could be
// listeners. They share one, which takes a port on every loopback address.
func newWideFarm(originals, hosts int) (*farm, error) {
	f, err := newFarm(originals, 0) // Its own listener is left with the webhooks.
	if err != nil {
		return nil, err
	}
	l, err := listenOnLoopback()
	if err != nil {
		f.close()
		return nil, err
	}
	f.originals = originals
	for i := range hosts {
		host := netip.AddrFrom4([4]byte{127, byte(2 + i/250/250), byte(i / 250 % 250), byte(1 + i%250)})
		f.origins = append(f.origins, "http://"+netip.AddrPortFrom(host, l.Addr().(*net.TCPAddr).AddrPort().Port()).String())
	}
	go func() { _ = f.server.Serve(l) }() // until close
	return f, nil
}

// addCopies makes the farm so many feeds large.
func (f *farm) addCopies(feeds int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.newest = append(f.newest, slices.Repeat([]int{listed}, feeds-f.originals)...)
}

// original returns the post that a feed lists in the place of p.
func (f *farm) original(p post) post {
	if f.originals > 0 && p.number <= listed {
		p.feed %= f.originals
	}
	return p
}

// appendCopy is appendDocument for a farm of copies. The hash by which the daemon
// knows an entry covers its base URL, so a copy names that of its original.
func (f *farm) appendCopy(b []byte, newest post) []byte {
	first := f.original(post{newest.feed, 1}).feed
	origin := f.origin(first)
	b = appendHead(b, origin, first, fmt.Sprintf(` xml:base="%s/"`, origin))
	for n := newest.number; n > newest.number-listed; n-- {
		b = appendItem(b, origin, f.original(post{newest.feed, n}), "")
	}
	return append(b, documentEnd...)
}

// storeCopies adds the feeds after the originals to the stopped daemon's store.
func (r *rig) storeCopies(ctx context.Context) (err error) {
	st, err := store.Open(store.Options{Dir: r.dir})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	baselines := make([]model.Poll, r.originals)
	for feed := range baselines {
		if baselines[feed], err = readBaseline(st, feedName(feed)); err != nil {
			return err
		}
	}
	return inParallel(r.feeds()-r.originals, copiers, func(i int) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		feed := r.originals + i
		return storeCopy(st, model.Feed{Name: feedName(feed), URL: r.url(feed)}, baselines[feed%r.originals])
	})
}

// readBaseline returns what a feed's one poll recorded.
func readBaseline(st *store.Store, name string) (model.Poll, error) {
	info, err := st.FeedByName(model.AdminID, name)
	if err != nil {
		return model.Poll{}, err
	}
	memory, memoryErr := st.Memory(info.ID)
	verdicts, err := st.Verdicts(info.ID)
	slices.Reverse(verdicts)
	return model.Poll{URL: info.URL, Status: info.Status, Entries: memory.Entries, Verdicts: verdicts}, errors.Join(memoryErr, err)
}

func storeCopy(st *store.Store, f model.Feed, baseline model.Poll) error {
	f, err := st.AddFeed(f, 0)
	if err != nil {
		return err
	}
	p := baseline
	p.FeedID, p.URL = f.ID, f.URL
	if p.Status.Fetch, err = moveNote(baseline.Status.Fetch, baseline.URL, f.URL); err != nil {
		return err
	}
	if err := st.RecordPoll(p); err != nil {
		return err
	}
	st.NoteUnchanged(f.ID, p.Status.LastPollAt, nil) // as most feeds' last poll is
	return nil
}

// moveNote makes the poller's note of one URL that of another. A note names its
// URL by two hashes, which are stored data, and so never change.
func moveNote(note []byte, from, to string) ([]byte, error) {
	for _, settings := range []string{"", "\x00\x00\x00false"} {
		old := storedHash(from + settings)
		if !bytes.Contains(note, old) {
			return nil, errors.New("the poller's note has a new format; bring moveNote up to date")
		}
		note = bytes.ReplaceAll(note, old, storedHash(to+settings))
	}
	return note, nil
}

func storedHash(s string) []byte {
	return binary.LittleEndian.AppendUint64(nil, xxhash.Sum64String(s))[2:]
}
