//go:build qualify

package matrix

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/pkg/shellword"
	"github.com/owlmux/owlmux/qualification/browser"
	"github.com/owlmux/owlmux/qualification/rig"
)

const tinyproxyConfig = `Listen %s
Port 3128
Timeout 60
LogLevel Warning
BasicAuth alice secret
ConnectPort 8443
`

// farHost is Debian under its own systemd, whose only way out is a proxy. Its server is behind nginx, under a path.
type farHost struct {
	*testing.T
	root   *rig.Debian
	server *rig.Server
	// site is nginx's address, and exports is how a shell there learns of the proxy and the CA.
	site, exports string
}

func newFarHost(t *testing.T) farHost {
	// What the server hands out must run on another system.
	bin := rig.TempDir(t)
	build := exec.Command("go", "build", "-ldflags=-w", "-o", bin, "github.com/owlmux/owlmux/cmd/...")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	rig.Check(t, build.Run())

	h := farHost{T: t, root: rig.NewDebian(t)}
	h.root.Install("openssh-server", "tmux", "curl")
	h.root.Put(rig.AuthorityFile(t), "/home/alice/ca.pem")
	near, far := h.root.Link()
	h.site = far + ":8443"

	config := filepath.Join(rig.TempDir(t), "tinyproxy.conf")
	rig.Check(t, os.WriteFile(config, fmt.Appendf(nil, tinyproxyConfig, near), 0o600))
	rig.Start(t, nil, rig.SystemProgram("tinyproxy"), "-d", "-c", config)
	rig.WaitListening(t, near+":3128")
	h.exports = rig.Manual(t, "docs/machines.md", "Proxies and private CAs", "sh", "proxy.example.com", near, "/etc/ssl/example-ca.pem", "/home/alice/ca.pem")[0]

	serve := rig.Manual(t, "docs/https.md", "Behind nginx", "sh", "owl.example.com", h.site)[0]
	h.server = rig.NewServerBy(t, "/", serve, "PATH="+bin+":"+os.Getenv("PATH"))
	rig.StartNginx(t, h.site, rig.Manual(t, "docs/https.md", "Behind nginx", "nginx", "listen 443", "listen "+h.site, "127.0.0.1:8080", h.server.API.URL.Host,
		"/etc/letsencrypt/live/owl.example.com", filepath.Dir(rig.NewCertificate(t, time.Hour, far).ChainFile))[0])
	return h
}

func (h farHost) url() string { return "https://" + h.site + "/owl" }

func (h farHost) run(name string, test func(farHost)) {
	if !h.Run(name, func(t *testing.T) { test(farHost{t, h.root.In(t), h.server.In(t), h.site, h.exports}) }) {
		h.FailNow()
	}
}

// alice runs a script in a shell of hers that knows the way out.
func (h farHost) alice(script string) string {
	h.Helper()
	return h.root.User(h.exports + script)
}

func (h farHost) says(output string, phrases ...string) {
	h.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			h.Fatalf("%q is not in:\n%s", phrase, output)
		}
	}
}

const unattended = ` --confirm-ready --expected-host-key-sha256 "$(ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub)"`

func (h farHost) status(flags string) (status relay.Status) {
	h.Helper()
	rig.Check(h, json.Unmarshal([]byte(h.root.User("owlmux-relay status --json "+flags+" 2>/dev/null || true")), &status))
	return status
}

func (h farHost) add(name string) catalog.Invitation {
	return rig.Must(h.server.API.AddMachine(h.Context(), catalog.Spec{Name: name, User: rig.DebianUser}))(h)
}

func (h farHost) reenroll(name string) catalog.Invitation {
	return rig.Must(h.server.API.Reenroll(h.Context(), name, catalog.Login{}))(h)
}

func TestAMachineThatCanOnlyDialOut(t *testing.T) {
	t.Parallel()
	h := newFarHost(t)
	_, err := h.root.Try(rig.DebianUser, "curl -fsS --cacert ca.pem "+h.url()+"/health")
	h.says(fmt.Sprint(err), "Couldn't connect to server")

	h.run("the pasted line and an idle tab", farHost.pasteAndIdle)
	panes := func() string { return h.root.User("tmux list-panes -a -F '#{pid} #{pane_pid} #{pane_dead}'") }
	before := panes()
	h.run("the account's service", farHost.userService)
	h.run("by hand", farHost.byHand)
	h.run("the system's service", farHost.systemService)
	h.run("an account that never logs in", farHost.withoutLogin)
	rig.WantEqual(t, "the session, after every stop and restart", panes(), before)
}

func (h farHost) pasteAndIdle() {
	page := browser.OpenSite(h.T, h.url(), browser.Desktop)
	page.EnterKey(h.server.API.Key)
	page.Click("Add Machine")
	page.Fill("Name", "far")
	page.Fill("Account", rig.DebianUser)
	page.Click("Continue")
	page.Click("Copy command")
	page.WaitFor("button", "Copied command")

	h.alice("tmux -L terminal new-session -d")
	var screen string
	enter := func(line, until string) {
		h.root.User("tmux -L terminal send-keys -l -- " + shellword.Quote(line) + "\\; send-keys Enter")
		rig.HoldsInTime(func() bool {
			screen = h.root.User("tmux -L terminal capture-pane -p -J -S -")
			return strings.Contains(screen, until)
		})
		h.says(screen, until)
	}
	line, pasted := page.Clipboard(), time.Now()
	enter(line, "Press Enter")
	h.root.User("test ! -e .ssh/authorized_keys; mkdir -m 700 -p .ssh; echo " +
		shellword.Quote(regexp.MustCompile(`restrict.* owlmux`).FindString(screen)) + " >.ssh/authorized_keys")
	enter(" ", "Connected to "+h.url())
	h.server.WaitOnline("far", 0)
	h.Logf("online %v after the paste:\n%s", time.Since(pasted), screen)

	// This root has no polkit, so an account cannot make itself linger.
	h.root.User(regexp.MustCompile(`sudo loginctl .*`).FindString(screen) + "\ntest -e /var/lib/systemd/linger/alice; tmux -L terminal kill-server")

	page.Click("Done")
	rig.Must(h.server.API.NewSession(h.Context(), "far", api.NewSession{Name: "work"}))(h)
	page.OpenSession("work")
	page.TakeControl()
	links := func() string {
		open := rig.Must(h.server.API.Attachments(h.Context()))(h)
		rig.WantEqual(h, "attachments", len(open), 1)
		return fmt.Sprint(open[0].ID, h.server.Machine("far").Epoch)
	}
	before, idleSince := links(), time.Now()
	// nginx cuts three silent connections in turn, at a minute each.
	for range 3 {
		silent := rig.Must(net.Dial("tcp", h.site))(h)
		_, _ = io.Copy(io.Discard, silent)
		_ = silent.Close()
	}
	idle := time.Since(idleSince)
	rig.WantEqual(h, "three minutes have passed", idle > 179*time.Second, true)
	rig.WantEqual(h, "the attachment and the epoch", links(), before)
	page.Type("echo $((6*7))nd\n")
	pane := h.server.Session("far", "work").Pane.String()
	page.Wait(func() error {
		if screen := page.Screen(pane); !strings.Contains(screen, "42nd") {
			return fmt.Errorf("the tab shows:\n%s", screen)
		}
		return nil
	})
	h.Logf("the tab is live after %v idle", idle)
}

func (h farHost) userService() {
	h.root.User(`! grep -r secret .config/systemd && ! systemctl --user show owlmux-relay | grep secret || exit 1
		test "$(stat -c %a .local/state/owlmux-relay/environment.json)" = 600`)
	restartedBy := func(what string, do func()) {
		before := h.status("").PID
		do()
		rig.Eventually(h, "a new relay is connected after "+what, func() bool {
			now := h.status("")
			return now.State == relay.Connected && now.PID != before
		})
	}
	restartedBy("a restart", func() { h.root.User("systemctl --user restart owlmux-relay") })
	restartedBy("kill -9", func() { h.root.User("systemctl --user kill --signal KILL owlmux-relay") })
	restartedBy("its manager's start, as at boot", func() { h.root.Root("systemctl restart user@$(id -u alice)") })
	restartedBy("an install from a shell without the proxy", func() { h.root.User("owlmux-relay service install") })
	restartedBy("re-enrollment", func() { h.alice(h.reenroll("far").Command + unattended) })
	restartedBy("an upgrade", func() {
		h.alice(rig.Manual(h, "docs/machines.md", "Upgrading a relay", "sh", "https://owl.example.com", h.url())[0])
	})
	h.root.User("systemctl --user stop owlmux-relay")
	rig.WantEqual(h, "the state", h.status("").State, relay.NotRunning)

	h.says(h.alice(rig.Manual(h, "docs/machines.md", "The service", "sh")[0]), "Connected to", "Removed the service")
	rig.WantEqual(h, "the state", h.status("").State, relay.NotRunning)
	rig.WantEqual(h, "what is left", h.root.User("find .config/systemd .local/state/owlmux-relay -name '*.service' -o -name '*.json'"), ".local/state/owlmux-relay/relay.json")
}

func (h farHost) byHand() {
	h.alice(fmt.Sprintf("echo %s >token\n", h.reenroll("far").Token) +
		rig.Manual(h, "docs/machines.md", "Enrolling unattended", "sh", "https://owl.example.com", h.url())[0])
	invitation := h.reenroll("far")
	manual := rig.Manual(h, "docs/machines.md", "Enrolling by hand", "sh", "https://owl.example.com", h.url())[0]
	rig.WantEqual(h, "the manual command", invitation.ManualCommand+"\n", manual)
	h.says(h.alice(fmt.Sprintf(`printf '%s\nyes\n' | %s`, invitation.Token, manual)), "Connected to")
}

func (h farHost) systemService() {
	// A second Machine on the host, first as the account's service and then as the system's.
	state := "--state " + shellword.Quote(`/home/alice/it's "100%h" $HOME\n: é`)
	h.says(h.alice(h.add("second").Command+unattended+" "+state), "/home/alice/.config/systemd/user/owlmux-relay-it-s-100-h-")
	h.says(h.alice("owlmux-relay service install --system "+state), "/etc/systemd/system/owlmux-relay-it-s-100-h-", "Connected to")
	rig.WantEqual(h, "the account's units", h.root.User("cd .config/systemd/user; echo *.service"), "owlmux-relay.service")
	// Pasting again keeps it the system's.
	h.says(h.alice(h.reenroll("second").Command+unattended+" "+state), "/etc/systemd/system/", "Connected to")
	h.server.CLI("", "sessions", "list", "second", "--retry-for", "1m").WaitFor("work")
	h.root.Root(fmt.Sprintf(`cd /proc/%d; grep -Eq "^Uid:\s$(id -u alice)\s" status; grep -Eq '^CapBnd:\s0+$' status
		test -e root/home/alice/ca.pem; test ! -e root/home/alice/.ssh`, h.status(state).PID))

	h.says(h.root.Root(h.exports+h.add("third").Command+unattended), "/usr/local/bin/owlmux-relay", "/etc/systemd/system/owlmux-relay.service")
	h.Log(h.root.Root("systemd-analyze security --threshold 20 owlmux-relay | tail -n 1; systemd-analyze security --threshold 20 owlmux-relay >/dev/null"))
	for _, name := range []string{"far", "second", "third"} {
		h.server.WaitOnline(name, 0)
	}
	h.root.Root("systemctl restart 'owlmux-relay*'; systemctl stop owlmux-relay; owlmux-relay service uninstall")
	h.root.User("owlmux-relay service uninstall " + state)
	rig.WantEqual(h, "the system's units", h.root.Root("find /etc/systemd/system -name 'owlmux*'"), "")
	rig.WantEqual(h, "the first Machine's relay", h.status("").State, relay.Connected)
}

func (h farHost) withoutLogin() {
	h.root.Root("useradd --create-home bob; chmod o+x /home/alice")
	bob := func(script string) string {
		return h.root.Root("cd /home/bob; sudo -u bob sh -ec " + shellword.Quote(h.exports+script))
	}
	// No manager runs for bob, and he may not start one.
	bob("(" + h.add("bob").Command + unattended + ") >log 2>&1 &")
	h.server.WaitOnline("bob", 0)
	h.says(bob("cat log"), "No service was installed", "sudo loginctl enable-linger bob", "runs here until you stop it")
	var status relay.Status
	rig.Check(h, json.Unmarshal([]byte(bob(".local/bin/owlmux-relay status --json")), &status))

	// With polkit he may.
	h.root.Install("polkitd")
	h.says(bob(fmt.Sprintf("kill %d; .local/bin/owlmux-relay service install; test -e /var/lib/systemd/linger/bob", status.PID)), "Connected to")
}
