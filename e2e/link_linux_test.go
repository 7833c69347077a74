package e2e

import (
	"bytes"
	"net"
	"sync"
)

// A link carries one node's connections to PostgreSQL, and can fail them.
type link struct {
	net.Listener
	server string

	monitor
	restored   chan struct{} // not nil while the link is cut
	losesReply bool          // the next COMMIT loses its reply
	lost       int
}

func newLink(t tester, server string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatalf("%v", err)
	}
	l := &link{Listener: listener, server: server}
	t.Cleanup(func() { l.Close(); l.restore() })
	go func() {
		for {
			node, err := l.Accept()
			if err != nil {
				return
			}
			go l.carry(node)
		}
	}()
	return l
}

// cut lets nothing pass, and tells neither end, as a lost network does.
func (l *link) cut() { l.update(func() { l.restored = make(chan struct{}) }) }

// restore lets all that was held up arrive late.
func (l *link) restore() {
	l.update(func() {
		if l.restored != nil {
			close(l.restored)
			l.restored = nil
		}
	})
}

// loseCommitReply ends a connection on which the server has just committed, before the node hears of that.
func (l *link) loseCommitReply() bool {
	var before int
	l.update(func() { before, l.losesReply = l.lost, true })
	return l.until(func() bool { return l.lost > before })
}

func (l *link) carry(node net.Conn) {
	defer node.Close()
	server, err := net.Dial("tcp", l.server)
	if err != nil {
		return
	}
	defer server.Close()
	var both sync.WaitGroup
	both.Go(func() { l.copy(server, node) })
	both.Go(func() { l.copy(node, server) })
	both.Wait()
}

// committed is the server's CommandComplete message for a COMMIT.
var committed = []byte("C\x00\x00\x00\x0bCOMMIT\x00")

func (l *link) copy(to, from net.Conn) {
	defer to.Close()
	defer from.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		l.mu.Lock()
		restored := l.restored
		loses := l.losesReply && bytes.Contains(buffer[:n], committed)
		l.mu.Unlock()
		if restored != nil {
			<-restored
		}
		if loses {
			l.update(func() { l.losesReply, l.lost = false, l.lost+1 })
			return
		}
		if err != nil {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
