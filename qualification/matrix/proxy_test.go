package matrix

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/security"

	"github.com/owlmux/owlmux/qualification/browser"
	"github.com/owlmux/owlmux/qualification/rig"
)

// underAPath strips /owl with or without its slash, and cuts idle sockets four times as soon as nginx.
const underAPath = `
defaults
	mode http
	timeout connect 5s
	timeout client 15s
	timeout server 70s
	timeout tunnel 15s
frontend site
	bind unix@%[1]s/socket ssl crt %[1]s/site.pem
	http-request deny deny_status 404 unless { path_beg /owl }
	default_backend owl
backend owl
	http-request replace-path ^/owl/?(.*) /\1
	http-request set-header Host %[2]s
	server node %[2]s
`

func TestTheJourneyBehindAProxy(t *testing.T) {
	t.Parallel()
	dir := rig.TempDir(t)
	site := rig.NewProxy(t, "unix", filepath.Join(dir, "socket"))
	url := "https://" + site.Addr + "/owl/"
	server := rig.NewServer(t, "--public-url", url)
	startHAProxy(t, dir, fmt.Sprintf(underAPath, dir, server.API.URL.Host))

	machine := addMachine(server, "box", rig.NewTmux(t), newHome(t, "dash"))
	machine.ServerURL, machine.Env = url, []string{"SSL_CERT_FILE=" + rig.AuthorityFile(t)}
	machine.Connect()
	epoch := server.Machine("box").Epoch

	page := browser.Open(t, "about:blank", browser.Desktop)
	browser.Call(page, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	page.Navigate(strings.TrimSuffix(url, "/"))
	page.EnterKey(server.API.Key)
	(&journey{T: t, Page: page, server: server, machine: machine}).run()

	page.OpenSession("keeper")
	page.TakeControl()
	// This socket is younger than the tab's and the relay's, and idle for as long as the proxy allows.
	idle := rig.Must(net.Dial("tcp", site.Addr))(t)
	defer idle.Close()
	_, _ = io.Copy(io.Discard, idle)
	if !page.Has("button", "You have control") {
		t.Fatal("the idle tab was cut")
	}
	page.Type("still here")
	page.WaitScreen(machine.Tmux, machine.Tmux.Format("keeper:", "#{pane_id}"), "still here")
	rig.WantEqual(t, "the relay's epoch", server.Machine("box").Epoch, epoch)
}

func startHAProxy(t *testing.T, dir, config string) {
	site := rig.NewCertificate(t, time.Hour, "127.0.0.1")
	rig.Check(t, os.WriteFile(filepath.Join(dir, "site.pem"), append(site.Chain, site.Key...), 0o600))
	rig.Check(t, os.WriteFile(filepath.Join(dir, "haproxy.cfg"), []byte(config), 0o600))
	rig.Start(t, nil, rig.SystemProgram("haproxy"), "-db", "-f", filepath.Join(dir, "haproxy.cfg"))
	rig.Eventually(t, "HAProxy listens", func() bool {
		_, err := os.Stat(filepath.Join(dir, "socket"))
		return err == nil
	})
}
