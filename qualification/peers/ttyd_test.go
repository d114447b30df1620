package peers

import (
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/owlmux/owlmux/qualification/browser"
	"github.com/owlmux/owlmux/qualification/rig"
)

type ttyd struct {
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
	return &ttyd{process, ttydPort.FindStringSubmatch(process.Output())[1]}
}

func startTtydOverSSH(b *testing.B, tmux *rig.Tmux, r route) (*ttyd, *rig.Link) {
	sshd := rig.NewSSHD(b)
	link := r.link(b, sshd.Addr(), r.machine)
	host, options := rig.SSHOptions(b, sshd, link.Addr)
	return startTtyd(b, slices.Concat([]string{"ssh", "-t"}, options, []string{host}, attachCommand(tmux))), link
}

func (t *ttyd) address() string { return "127.0.0.1:" + t.port }

func (t *ttyd) open(p *browser.Page, url string) { p.Navigate(url) }
