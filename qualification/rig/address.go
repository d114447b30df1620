package rig

import (
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"testing"
)

var addressesGiven atomic.Uint32

// FreeAddress is on a loopback IP of its own, so that no other test takes the
// port before it is used, or while its process restarts.
func FreeAddress(t testing.TB) string {
	pid := os.Getpid()
	ip := fmt.Sprintf("127.%d.%d.%d", 1+pid>>8%254, pid%256, 1+addressesGiven.Add(1)%254)
	listener := Must(net.Listen("tcp", ip+":0"))(t)
	defer listener.Close()
	return listener.Addr().String()
}

// Host is an address without its port.
func Host(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}

// WaitListening waits until a TCP address takes connections.
func WaitListening(t testing.TB, address string) {
	t.Helper()
	Eventually(t, address+" listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}
