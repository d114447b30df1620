package peers

import (
	"bytes"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/qualification/browser"
	"github.com/owlmux/owlmux/qualification/rig"
)

type ttyd struct {
	b       *testing.B
	process *rig.Process
	port    string
}

var ttydPort = regexp.MustCompile(`Listening on port: (\d+)`)

func program(b *testing.B, name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		b.Fatalf("%v: run `make bench`, which installs it", err)
	}
	return path
}

func attachCommand(tmux *rig.Tmux) []string {
	return []string{tmux.Binary, "-u", "-S", tmux.Socket, "attach", "-t", session}
}

func startTtyd(b *testing.B, command []string) *ttyd {
	// Its default, WebGL, would be emulated on the CPU here and slow it down.
	options := []string{"--interface", "127.0.0.1", "--port", "0", "--writable", "-t", "rendererType=dom"}
	process := rig.Start(b, nil, program(b, "ttyd"), append(options, command...)...)
	process.WaitFor("Listening on port")
	return &ttyd{b, process, ttydPort.FindStringSubmatch(process.Output())[1]}
}

func startTtydOverSSH(b *testing.B, tmux *rig.Tmux, r route) (*ttyd, *rig.Link) {
	sshd := rig.NewSSHD(b)
	link := r.link(b, sshd.Addr(), r.machine)
	host, options := rig.SSHOptions(b, sshd, link.Addr)
	return startTtyd(b, slices.Concat([]string{"ssh", "-t"}, options, []string{host}, attachCommand(tmux))), link
}

func (t *ttyd) address() string { return "127.0.0.1:" + t.port }

func (t *ttyd) open(p *browser.Page, url string) { p.Navigate(url) }

// leave detaches. The page then offers to reconnect, which spares ttyd a page load.
func (t *ttyd) leave(p *browser.Page) (choose func()) {
	p.Press('b', kb.ModifierCtrl)
	p.Type("d")
	p.WaitText("to Reconnect")
	return func() { p.Type("\n") }
}

// watch asks for the compression that Chromium does.
func (t *ttyd) watch(url string) viewer {
	ctx, options := t.b.Context(), websocket.DialOptions{Subprotocols: []string{"tty"}, CompressionMode: websocket.CompressionContextTakeover}
	ws, _, err := websocket.Dial(ctx, url+"/ws", &options)
	rig.Check(t.b, err)
	ws.SetReadLimit(-1)
	rig.Check(t.b, ws.Write(ctx, websocket.MessageBinary, fmt.Appendf(nil, `{"columns":%d,"rows":%d}`, cols, rows)))

	const twoScreens = 2 * cols * rows
	var mu sync.Mutex
	var latest []byte
	go func() {
		for _, frame, err := ws.Read(ctx); err == nil; _, frame, err = ws.Read(ctx) {
			if output, ok := bytes.CutPrefix(frame, []byte("0")); ok {
				mu.Lock()
				latest = append(latest[max(0, len(latest)-twoScreens):], output...)
				mu.Unlock()
			}
		}
	}()
	v := viewer{close: func() { _ = ws.CloseNow() }, await: func(text string) {
		rig.Eventually(t.b, "ttyd has sent "+text, func() bool {
			mu.Lock()
			defer mu.Unlock()
			return bytes.Contains(latest, []byte(text))
		})
	}}
	t.b.Cleanup(v.close)
	v.await("$")
	return v
}

func (t *ttyd) pid() int { return t.process.PID() }
