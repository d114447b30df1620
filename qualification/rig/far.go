package rig

import (
	"net"
	"testing"
	"time"
)

// Distance is what a link costs each way. A zero Rate, in bytes a second, is no limit.
type Distance struct {
	Delay time.Duration
	Rate  int
}

// NewFarLink returns a loopback address that leads to address, as over that
// distance. Like a home router, it queues all that it is given.
func NewFarLink(t testing.TB, address string, distance Distance) string {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", address)
			if err != nil {
				_ = near.Close()
				continue
			}
			go distance.carry(far, near)
			go distance.carry(near, far)
		}
	}()
	return listener.Addr().String()
}

func (d Distance) carry(to, from net.Conn) {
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
	var busyUntil time.Time
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if now := time.Now(); busyUntil.Before(now) {
			busyUntil = now
		}
		if d.Rate > 0 {
			busyUntil = busyUntil.Add(time.Duration(n) * time.Second / time.Duration(d.Rate))
		}
		packets <- packet{append([]byte(nil), buffer[:n]...), busyUntil.Add(d.Delay)}
	}
}
