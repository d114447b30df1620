package workspace_test

import (
	"fmt"
	"net"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/target"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
)

// newMachine reaches tmux through a link that a test can hold or cut.
func newMachine(t *testing.T, tmux *rig.Tmux) (*workspace.Machine, *rig.Proxy) {
	address, login := rig.NewLogin(t)
	link := rig.NewProxy(t, "tcp", address)
	shell := target.New(func() (net.Conn, error) { return net.Dial("tcp", link.Addr) }, login)
	return workspace.New(t.Context(), tmuxhost.New(shell, tmuxhost.Config{Binary: tmux.Binary, Socket: tmux.Socket}, &tmuxhost.Gates{})), link
}

// guest keeps what an attachment is told of people and control.
type guest struct {
	*workspace.Attachment
	greeted  chan struct{}
	mu       sync.Mutex
	people   []workspace.People
	controls []workspace.Control
}

func visit(t *testing.T, m *workspace.Machine, session tmuxhost.Session, visitor workspace.Visitor) *guest {
	g := &guest{Attachment: rig.Must(m.Attach(session.Identity, visitor))(t), greeted: make(chan struct{})}
	greet := sync.OnceFunc(func() { close(g.greeted) })
	go func() {
		defer greet()
		for update, err := g.Next(); err == nil; update, err = g.Next() {
			g.mu.Lock()
			if update.People != nil {
				g.people = append(g.people, *update.People)
				greet()
			}
			if update.Control != "" {
				g.controls = append(g.controls, update.Control)
			}
			g.mu.Unlock()
		}
	}()
	return g
}

func (g *guest) told() ([]workspace.People, []workspace.Control) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.people, g.controls
}

func (g *guest) waitFor(t *testing.T, holds func(workspace.People) bool) {
	t.Helper()
	var all []workspace.People
	if !rig.HoldsInTime(func() bool { all, _ = g.told(); return len(all) > 0 && holds(all[len(all)-1]) }) {
		t.Fatalf("it was told of these people: %+v", all)
	}
}

func (g *guest) sees(t *testing.T, writer string, watching ...workspace.Watcher) {
	t.Helper()
	g.waitFor(t, func(got workspace.People) bool {
		return reflect.DeepEqual(got, workspace.People{Watching: watching, Writer: writer})
	})
}

func TestPeople(t *testing.T) {
	tmux := rig.NewTmux(t)
	tmux.NewShell("a")
	tmux.NewShell("b")
	m, _ := newMachine(t, tmux)
	sessions := rig.Must(m.Sessions(t.Context()))(t)
	here, elsewhere := sessions[0], sessions[1]
	type one = workspace.Watcher

	ann := visit(t, m, here, workspace.Visitor{Name: "ann"})
	ann.sees(t, "", one{Name: "ann", You: true, Count: 1})
	again := visit(t, m, here, workspace.Visitor{Name: "ann"})
	// A link can have any name, and still does not pass for a key.
	link := visit(t, m, here, workspace.Visitor{Name: "ann", Link: true})
	bob := visit(t, m, elsewhere, workspace.Visitor{Name: "bob"})
	link.sees(t, "", one{Name: "ann", Count: 2}, one{Name: "ann", Link: true, You: true, Count: 1})

	rig.Check(t, bob.Take(projection.Size{}, false))
	again.End(nil)
	ann.sees(t, "bob", one{Name: "ann", You: true, Count: 1}, one{Name: "ann", Link: true, Count: 1})
	link.sees(t, "", one{Name: "ann", Count: 1}, one{Name: "ann", Link: true, You: true, Count: 1})

	rig.Check(t, ann.Take(projection.Size{}, true))
	bob.sees(t, "ann", one{Name: "bob", You: true, Count: 1})
	link.sees(t, "ann", one{Name: "ann", Control: true, Count: 1}, one{Name: "ann", Link: true, You: true, Count: 1})
	if _, controls := link.told(); !slices.Equal(controls, []workspace.Control{workspace.Held}) {
		t.Errorf("a link was told that control is %v", controls)
	}

	t.Run("a crowd costs a few frames each", func(t *testing.T) {
		crowd, began := make([]*guest, 1000), time.Now()
		for i := range crowd {
			crowd[i] = visit(t, m, here, workspace.Visitor{Name: fmt.Sprint("guest ", i)})
			// Each arrival is apart from the next, as over a network.
			<-crowd[i].greeted
		}
		frames := 0
		for i, g := range crowd {
			g.waitFor(t, func(got workspace.People) bool {
				listed := slices.Contains(got.Watching, one{Name: fmt.Sprint("guest ", i), You: true, Count: 1})
				return listed && len(got.Watching) <= 22 && len(got.Watching)+got.More == len(crowd)+2
			})
			all, _ := g.told()
			frames += len(all)
		}
		// However slow the machine is, all but the first and last few come at 500 a second or fewer.
		allowed := 3*len(crowd) + int(time.Since(began)/(2*time.Millisecond))
		if t.Logf("%d frames", frames); frames > allowed {
			t.Errorf("%d arrivals cost %d frames, more than %d", len(crowd), frames, allowed)
		}
	})
}
