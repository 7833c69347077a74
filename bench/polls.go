package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"sync/atomic"
)

// A pollKind is what the polls of a round find.
type pollKind int

const (
	notModified pollKind = iota
	sameBody
	newEntry
)

// polls measures each kind of poll over connections that stay open. A poll then
// costs as little as it can, so what feedlatch adds to it shows most.
func (b *bench) polls(ctx context.Context) (rows []row, _ error) {
	p, err := b.startPair(ctx, setup{serve: farmSetup{feeds: b.size(2000)}})
	if err != nil {
		return nil, err
	}
	for _, c := range []struct {
		name string
		kind pollKind
	}{
		{"Warm HTTP: 304, CPU", notModified},
		{"Warm HTTP: new post, CPU", newEntry},
		{"Warm HTTP: unchanged body, CPU", sameBody}, // last, since the daemon forgets the ETags
	} {
		r, err := p.compare(ctx, c.name, b.rounds, c.kind)
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// https measures polls that each open a connection to a host of their own.
func (b *bench) https(ctx context.Context) (rows []row, _ error) {
	hosts, rootFile := b.size(500), filepath.Join(b.dir, "root.pem")
	chains, err := issueCertificates(hosts, rootFile)
	if err != nil {
		return nil, err
	}
	servers := &tlsServers{chains: chains}
	p, err := b.startPair(ctx, setup{
		serve: farmSetup{feeds: hosts, hosts: hosts, tls: &tls.Config{GetConfigForClient: servers.configFor}},
		env:   []string{"SSL_CERT_FILE=" + rootFile},
	})
	if err != nil {
		return nil, err
	}
	for _, c := range []struct {
		name   string
		kind   pollKind
		resume bool
	}{
		{"New HTTPS, session resumed: 304, CPU", notModified, true},
		{"New HTTPS, session resumed: new post, CPU", newEntry, true},
		{"New HTTPS: 304, CPU", notModified, false},
		{"New HTTPS: new post, CPU", newEntry, false},
	} {
		servers.resume.Store(c.resume)
		servers.handshakes.Store(0)
		r, err := p.compare(ctx, c.name, b.rounds, c.kind)
		if err != nil {
			return nil, err
		}
		want := 2 * (1 + b.rounds) * hosts
		if c.resume {
			want = b.rounds * hosts // The floor resumes nothing, and nor does the first round.
		}
		if got := int(servers.handshakes.Load()); got < want {
			return nil, fmt.Errorf("%s: %d such handshakes, in place of %d", c.name, got, want)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// tlsServers is the TLS side of a farm's hosts.
type tlsServers struct {
	chains     map[netip.Addr]tls.Certificate
	resume     atomic.Bool
	handshakes atomic.Int64 // while resume is set, only the resumed ones
}

// configFor has two hosts in three speak HTTP/2.
func (s *tlsServers) configFor(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	host := hello.Conn.LocalAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
	config := &tls.Config{
		Certificates:           []tls.Certificate{s.chains[host]},
		SessionTicketsDisabled: !s.resume.Load(),
		VerifyConnection:       s.count,
	}
	if host.As4()[3]%3 != 0 {
		config.NextProtos = []string{"h2", "http/1.1"}
	}
	return config, nil
}

func (s *tlsServers) count(state tls.ConnectionState) error {
	if state.DidResume == s.resume.Load() {
		s.handshakes.Add(1)
	}
	return nil
}

// A pair is a daemon and the floor, with farms that are alike.
type pair struct {
	daemon    *daemon
	floor     *floor
	floorFarm *farm
}

func (b *bench) startPair(ctx context.Context, s setup) (p pair, err error) {
	if p.daemon, err = b.startDaemon(ctx, s); err != nil {
		return p, err
	}
	if p.floorFarm, err = b.startFarm(s.serve); err != nil {
		return p, err
	}
	p.floor, err = b.startFloor(ctx, s.env)
	return p, err
}

// compare returns a row with the CPU time of one poll.
func (p pair) compare(ctx context.Context, name string, rounds int, kind pollKind) (row, error) {
	daemon := func() (seconds, error) { return p.daemon.round(ctx, kind) }
	floor := func() (seconds, error) {
		return p.floorFarm.round(kind, func(gets []get) (seconds, error) {
			if kind == newEntry {
				return p.floor.run(job{Gets: gets, Hook: p.floorFarm.receiverURL, Concurrency: hookConcurrency})
			}
			return p.floor.run(job{Gets: gets})
		})
	}
	return compare(name, rounds, daemon, floor)
}

// round polls every feed once, and returns the CPU time for each, up to the log of its delivery.
func (d *daemon) round(ctx context.Context, kind pollKind) (seconds, error) {
	return d.farm.round(kind, func([]get) (seconds, error) {
		return measure(d.cpu, func() error {
			if err := d.pollAll(ctx); err != nil || kind != newEntry {
				return err
			}
			return d.awaitDelivered(ctx)
		})
	})
}

// round prepares the feeds for a kind of poll, and returns the CPU time that
// pollAll spends on each. It fails if the replies or deliveries are of another kind.
func (f *farm) round(kind pollKind, pollAll func([]get) (seconds, error)) (seconds, error) {
	f.set(farmOptions{noETags: kind == sameBody})
	gets, before := f.requests(), f.tally()
	if kind == newEntry {
		f.publishAll()
	}
	cpu, err := pollAll(gets)
	if err != nil {
		return 0, err
	}
	after := f.tally()
	wanted, other := after.documents-before.documents, after.notModified-before.notModified
	if kind == notModified {
		wanted, other = other, wanted
	}
	// A few others are normal: once a day, feedlatch fetches each feed without its ETag.
	if wanted+other < f.feeds || other > 2+f.feeds/100 {
		return 0, fmt.Errorf("%d feeds gave %d replies of the expected kind, and %d others", f.feeds, wanted, other)
	}
	return cpu / seconds(f.feeds), f.check()
}
