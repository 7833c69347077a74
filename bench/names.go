package main

import (
	"fmt"
	"net"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

const (
	nameServerAddress = "127.0.0.53"

	// nameTTL has passed, in seconds, by a feed's next turn.
	nameTTL = 300

	hostPattern = "feeds.site%d.test"
)

// hostName puts each host on a site of its own.
func hostName(host int) string { return fmt.Sprintf(hostPattern, host) }

func hostNumber(name string) (host int, ok bool) {
	_, err := fmt.Sscanf(name, hostPattern, &host)
	return host, err == nil
}

// serveNames gives each host a loopback address, until conn is closed.
func serveNames(conn net.PacketConn) {
	packet := make([]byte, 1500)
	for {
		n, from, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:n]) != nil || len(query.Questions) != 1 {
			continue
		}
		if reply, err := answer(query).Pack(); err == nil {
			time.AfterFunc(roundTrip, func() { _, _ = conn.WriteTo(reply, from) }) // A loss fails the poll.
		}
	}
}

func answer(query dnsmessage.Message) *dnsmessage.Message {
	reply := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, RecursionAvailable: true},
		Questions: query.Questions,
	}
	question := query.Questions[0]
	host, known := hostNumber(question.Name.String())
	switch {
	case !known:
		reply.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class, TTL: nameTTL},
			Body:   &dnsmessage.AResource{A: [4]byte{127, byte(2 + host>>16), byte(host >> 8), byte(host)}},
		}}
	}
	return reply
}
