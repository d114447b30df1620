package team

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/qualification/rig"
)

// flooded is two nodes. The first owns the Machine "m", whose session "echo" echoes, and takes the flood.
type flooded struct {
	a, b    *rig.Server
	machine *rig.Machine
	pane    string

	t testing.TB
}

func newFlooded(t testing.TB) *flooded {
	rig.Check(t, rig.Build(rig.BinDir(), "./flood"))
	nodes, tmux := rig.NewCluster(t, 2, "--trusted-proxy", "127.0.0.1").Nodes, rig.NewTmux(t)
	f := &flooded{t: t, a: nodes[0], b: nodes[1], pane: tmux.NewSession("echo", "stty raw -echo; echo ready; exec cat")}
	tmux.WaitFor(f.pane, "ready")
	f.machine = f.a.NewMachine("m", tmux)
	return f
}

// flood keeps so many wrong credentials under way at each entrance, and so many
// connections open to each listener. One that is closed comes back after pause.
func (f *flooded) flood(guessers, public, peer int, pause time.Duration) *rig.Process {
	peerPort := regexp.MustCompile(`"peer_listen":"[^"]+:(\d+)"`).FindStringSubmatch(f.a.Output())[1]
	args := fmt.Sprintf("--port %s --peer-port %s --deployment %s --machine %s --guessers %d --public %d --peer %d --pause %s",
		f.a.API.URL.Port(), peerPort, rig.Must(f.a.API.Deployment(f.t.Context()))(f.t).ID, f.machine.Invitation.ID, guessers, public, peer, pause)
	return rig.Start(f.t, nil, "flood", strings.Fields(args)...)
}

// newKey goes through the other node, so the flooded one has never seen it.
func (f *flooded) newKey(name string) string {
	return rig.Must(f.b.API.AddKey(f.t.Context(), access.KeySpec{Name: &name, Role: new(access.Operator)}))(f.t).Secret
}

// echo types a key, and waits until it is back.
func (f *flooded) echo(tab *rig.Tab) {
	var seen int
	tab.Look(func(v *rig.View) { seen = strings.Count(v.Latest(f.pane), "~") })
	tab.Type(f.pane, "~")
	tab.Wait("the key is echoed", func(v *rig.View) bool { return strings.Count(v.Latest(f.pane), "~") > seen })
}
