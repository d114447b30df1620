package transfer_test

import (
	"net"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/owlmux/owlmux/pkg/target"
	"github.com/owlmux/owlmux/pkg/transfer"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestWhatIsKeptWarmGoesWithALostConnection(t *testing.T) {
	address, login := rig.NewLogin(t)
	link := rig.NewProxy(t, "tcp", address)
	var held atomic.Int32
	host := target.New(func() (net.Conn, error) {
		conn := &struct{ net.Conn }{rig.Must(net.Dial("tcp", link.Addr))(t)}
		held.Add(1)
		runtime.AddCleanup(conn, func(int) { held.Add(-1) }, 0)
		return conn, nil
	}, login)
	rig.Must(host.Run(t.Context(), "true"))(t)
	rig.Check(t, transfer.NewAccount(host).Warm(t.Context()))
	rig.WantEqual(t, "connections", held.Load(), 2)
	link.Cut()
	rig.Eventually(t, "both are freed", func() bool { runtime.GC(); return held.Load() == 0 })
}
