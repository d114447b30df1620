package cluster

import (
	"net/http"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// pair is two nodes, and a Machine "m" that a owns, with a recorder in its session "work".
type pair struct {
	*rig.Cluster
	a, b     *rig.Server
	machine  *rig.Machine
	link     *rig.Proxy
	pane     string
	received func() string
}

func newPair(t testing.TB, args ...string) *pair {
	p := &pair{Cluster: rig.NewCluster(t, 2, args...)}
	p.a, p.b = p.Nodes[0], p.Nodes[1]
	tmux := rig.NewTmux(t)
	p.pane, p.received = tmux.NewRecorder("work", "")
	p.machine, p.link = p.NewMachine(p.a, "m", tmux)
	return p
}

// write attaches through a node, and takes control.
func (p *pair) write(through *rig.Server) *rig.Tab {
	tab := through.Attach("m", "work")
	tab.TakeOver(0, 0)
	return tab
}

func isReady(t testing.TB, s *rig.Server) bool {
	response := rig.Must(http.Get(s.URL + "/ready"))(t) //nolint:bodyclose // it is, on the next line
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
