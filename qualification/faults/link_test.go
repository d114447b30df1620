package faults

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// pair returns the two ends of a connection, made through a link that has the given watcher.
func pair(t *testing.T, see watcher) (l *link, near, far net.Conn) {
	listener := rig.Must(net.Listen("tcp", rig.FreeAddress(t)))(t)
	defer listener.Close()
	l = newLink(t, listener.Addr().String(), func(*flow) watcher { return see })
	l.accept()
	near = rig.Must(net.Dial("tcp", l.addr))(t)
	say(t, near, "hello")
	far = rig.Must(listener.Accept())(t)
	hear(t, far, "hello")
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	return l, near, far
}

func say(t *testing.T, conn net.Conn, text string) { rig.Must(io.WriteString(conn, text))(t) }

func hear(t *testing.T, conn net.Conn, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if rig.Must(io.ReadFull(conn, got))(t); string(got) != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestAWriteIsTimedByTheKernelHoweverLateItIsRead(t *testing.T) {
	seen := make(chan chunk)
	_, _, far := pair(t, func(c chunk) {
		if c.direction == reply && c.end == nil {
			seen <- c
			<-seen
		}
	})
	say(t, far, "first")
	<-seen
	// The kernel turns stamping on a moment after it is first asked to.
	rig.Eventually(t, "a chunk has the time of its write", func() bool {
		before := time.Now()
		say(t, far, "while the reader is kept busy")
		after := time.Now()
		seen <- chunk{}
		written := (<-seen).written
		return !written.Before(before) && !written.After(after)
	})
	close(seen)
}

func TestAOneWayPartitionKeepsOneDirectionUntilItHeals(t *testing.T) {
	l, near, far := pair(t, func(chunk) {})
	if l.impose(rule{hold: [2]bool{true, true}})() {
		t.Fatal("a rule that met no traffic took effect")
	}

	heal := l.impose(rule{hold: [2]bool{reply: true}})
	say(t, far, "kept")
	say(t, near, "passes")
	hear(t, far, "passes")
	rig.Eventually(t, "the reply is kept back", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.rules[0].hits > 0
	})
	rig.Check(t, near.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	if n, _ := near.Read(make([]byte, 1)); n > 0 {
		t.Fatal("the reply passed")
	}
	rig.Check(t, near.SetReadDeadline(time.Time{}))
	heal()
	hear(t, near, "kept")
}
