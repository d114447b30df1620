package peers

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/browser"
	"github.com/owlmux/owlmux/qualification/rig"
)

type zellij struct{ listen, token string }

func startZellij(b *testing.B, dir string) *zellij {
	home, binary := rig.NewHome(b, "sh"), program(b, "zellij")
	// Its web server exits without a configuration file, and these two would cover the shell.
	home.Write(".config/zellij/config.kdl", "show_startup_tips false\nshow_release_notes false\n")
	home.Write("shell", "#!/bin/sh\ncd "+dir+"\n"+rig.Shell+"\n")
	shell := filepath.Join(home.Dir, "shell")
	rig.Check(b, os.Chmod(shell, 0o700))
	env := []string{"HOME=" + home.Dir, "TMPDIR=" + home.Dir, "ZELLIJ_SOCKET_DIR=" + home.Dir + "/sockets", "SHELL=" + shell, "TERM=xterm-256color"}

	free := rig.Must(net.Listen("tcp", "127.0.0.1:0"))(b)
	rig.Check(b, free.Close())
	_, port, _ := net.SplitHostPort(free.Addr().String())
	words := strings.Fields(rig.Run(b, env, "", binary, "web", "--create-token").Succeeds())
	// A session is a daemon, which outlives the web server.
	b.Cleanup(func() { rig.Run(b, env, "", binary, "kill-session", session) })
	rig.Start(b, env, binary, "web", "--ip", "127.0.0.1", "--port", port).WaitFor("Web Server started")
	return &zellij{free.Addr().String(), words[len(words)-1]}
}

func (z *zellij) address() string { return z.listen }

func (z *zellij) open(p *browser.Page, url string) {
	p.Navigate(url + "/" + session)
	waitUntil(p, `document.activeElement.type === "password"`)
	p.Insert(z.token)
	p.Type("\n")
}
