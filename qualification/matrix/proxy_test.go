package matrix

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/security"

	"github.com/owlmux/owlmux/qualification/browser"
	"github.com/owlmux/owlmux/qualification/rig"
)

// underAPath does what nginx's "location /owl/ { proxy_pass http://NODE/; }" does,
// and cuts idle sockets four times as soon.
const underAPath = `
defaults
	mode http
	timeout connect 5s
	timeout client 15s
	timeout server 70s
	timeout tunnel 15s
frontend site
	bind unix@%[1]s/socket ssl crt %[1]s/site.pem
	http-request deny deny_status 404 unless { path_beg /owl/ }
	default_backend owl
backend owl
	http-request replace-path ^/owl(/.*) \1
	http-request set-header Host %[2]s
	server node %[2]s
`

func TestTheJourneyBehindAProxy(t *testing.T) {
	t.Parallel()
	dir := rig.TempDir(t)
	site := rig.NewProxy(t, "unix", filepath.Join(dir, "socket"))
	url := "https://" + site.Addr + "/owl/"
	server := rig.NewServer(t, "--public-url", url)
	certificate := startHAProxy(t, dir, fmt.Sprintf(underAPath, dir, server.API.URL.Host))

	machine := addMachine(server, "box", rig.NewTmux(t), newHome(t, "dash"))
	machine.ServerURL, machine.Env = url, []string{"SSL_CERT_FILE=" + certificate}
	machine.Connect()
	epoch := server.Machine("box").Epoch

	page := browser.Open(t, "about:blank", browser.Desktop)
	browser.Call(page, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	page.Navigate(url)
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

// startHAProxy returns the file of the site's certificate, which is for 127.0.0.1.
func startHAProxy(t *testing.T, dir, config string) (certificate string) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	pair := lender.TLS.Certificates[0]
	certificate = filepath.Join(dir, "site.pem")
	rig.Check(t, os.WriteFile(certificate, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: rig.Must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))(t)})...), 0o600))
	rig.Check(t, os.WriteFile(filepath.Join(dir, "haproxy.cfg"), []byte(config), 0o600))

	program, err := exec.LookPath("haproxy")
	if err != nil {
		program = "/usr/sbin/haproxy" // not on an ordinary account's PATH
	}
	rig.Start(t, nil, program, "-db", "-f", filepath.Join(dir, "haproxy.cfg"))
	rig.Eventually(t, "HAProxy listens", func() bool {
		_, err := os.Stat(filepath.Join(dir, "socket"))
		return err == nil
	})
	return certificate
}
