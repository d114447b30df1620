package rig

import (
	"bytes"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const (
	// routerQueue is how much a full bottleneck holds, in time, as a home router does.
	routerQueue = 250 * time.Millisecond
	segment     = 1448
)

// Distance is what a link costs each way. A zero Rate, in bytes a second, is no limit.
type Distance struct {
	Delay time.Duration
	Rate  int
}

// Link is a loopback address that leads to another, as over a distance. Its
// connections share one queue each way, and a full queue holds their senders back.
// It loses nothing, and has no slow start.
type Link struct {
	Addr     string
	up, down lane
}

// NewFarLink is the address of a new [Link].
func NewFarLink(t testing.TB, address string, distance Distance) string {
	return NewLink(t, address, distance).Addr
}

// NewLink leads to address until the test ends.
func NewLink(t testing.TB, address string, distance Distance) *Link {
	listener := Must((&net.ListenConfig{Control: distance.narrow}).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })
	l := &Link{Addr: listener.Addr().String(), up: lane{Distance: distance}, down: lane{Distance: distance}}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := (&net.Dialer{Control: distance.narrow}).Dial("tcp", address)
			if err != nil {
				_ = near.Close()
				continue
			}
			// Each end may send once TCP's handshake would have reached it.
			go l.up.carry(far, near, 2*distance.Delay)
			go l.down.carry(near, far, 3*distance.Delay)
		}
	}()
	return l
}

// Bytes is the TCP payload so far, both ways together.
func (l *Link) Bytes() int64 { return l.up.bytes.Load() + l.down.bytes.Load() }

// narrow gives a socket Ethernet's segments and a small window. With loopback's,
// the kernel would hide megabytes before the bottleneck.
func (d Distance) narrow(_, _ string, socket syscall.RawConn) (err error) {
	if d.Rate == 0 {
		return nil
	}
	failed := socket.Control(func(fd uintptr) {
		err = errors.Join(
			syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, segment),
			syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 16<<10))
	})
	return errors.Join(failed, err)
}

// lane is one direction of a link.
type lane struct {
	Distance
	bytes atomic.Int64

	mu        sync.Mutex
	busyUntil time.Time
}

// enqueue returns when n more bytes will have left the queue.
func (l *lane) enqueue(n int) time.Time {
	l.bytes.Add(int64(n))
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); l.busyUntil.Before(now) {
		l.busyUntil = now
	}
	if l.Rate > 0 {
		l.busyUntil = l.busyUntil.Add(time.Duration(n) * time.Second / time.Duration(l.Rate))
	}
	return l.busyUntil
}

func (l *lane) carry(to, from net.Conn, handshake time.Duration) {
	type packet struct {
		bytes []byte
		due   time.Time
	}
	packets := make(chan packet, 4096)
	go func() {
		defer to.Close()
		for p := range packets {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.bytes)
		}
	}()
	defer close(packets)
	size := 32 << 10
	if l.Rate > 0 {
		size = min(size, max(segment, l.Rate/1000))
	}
	time.Sleep(handshake)
	for buffer := make([]byte, size); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		left := l.enqueue(n)
		packets <- packet{bytes.Clone(buffer[:n]), left.Add(l.Delay)}
		time.Sleep(time.Until(left) - routerQueue)
	}
}
