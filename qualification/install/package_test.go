//go:build qualify

package install

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

const home = "/home/" + rig.DebianUser

// terminal is a session in a root, which commands reach through one of the units.
type terminal struct {
	d       *rig.Debian
	command string // owlmux-server, with sudo for the system's unit
	machine string
	account string
	shell   string // its process id
}

func newTerminal(t *testing.T, d *rig.Debian, command, machine, account string) terminal {
	d.User(command + " sessions new " + machine + " work")
	term := terminal{d, command, machine, account, ""}
	term.shell = term.tmux(t, "#{pane_pid}")
	term.answers(t)
	return term
}

func (term terminal) tmux(t *testing.T, format string) string {
	t.Helper()
	return rig.Must(term.d.Try(term.account, "tmux display -p -t work '"+format+"'"))(t)
}

func (term terminal) lives(t *testing.T) {
	t.Helper()
	rig.WantEqual(t, term.machine+"'s shell", term.tmux(t, "#{pane_pid}"), term.shell)
}

// answers requires that the same shell as ever runs what is typed through OwlMux.
func (term terminal) answers(t *testing.T) {
	t.Helper()
	d, mark := term.d.In(t), time.Now().UnixNano()
	eventually(t, d, term.command+" sessions list "+term.machine)
	d.User(fmt.Sprintf(`echo 'echo %d-$$' | %s pane send %s work`, mark, term.command, term.machine))
	eventually(t, d, fmt.Sprintf("%s pane capture %s work | grep %d-%s", term.command, term.machine, mark, term.shell))
}

func eventually(t *testing.T, d *rig.Debian, script string) {
	t.Helper()
	var err error
	rig.HoldsInTime(func() bool { _, err = d.Try(rig.DebianUser, script); return err == nil })
	rig.Check(t, err)
}

// startCA runs Pebble in the root, for owl.example.com, and has the root trust it. The root can reach no other CA.
func startCA(t *testing.T, d *rig.Debian) (setting string) {
	own := rig.NewCertificate(t, time.Hour, "127.0.0.1")
	d.Put(own.ChainFile, "/srv/chain.pem")
	d.Put(own.KeyFile, "/srv/key.pem")
	d.Put(rig.AuthorityFile(t), "/usr/local/share/ca-certificates/tests.crt")
	d.Root(`echo 127.0.0.1 owl.example.com >>/etc/hosts
		echo '{"pebble": {"listenAddress": "127.0.0.1:14000", "managementListenAddress": "127.0.0.1:15000",
			"certificate": "/srv/chain.pem", "privateKey": "/srv/key.pem", "httpPort": 80, "tlsPort": 443}}' >/srv/pebble.json
		systemd-run --setenv PEBBLE_VA_NOSLEEP=1 --setenv PEBBLE_WFE_NONCEREJECT=0 pebble -config /srv/pebble.json
		curl -fsS --retry 30 --retry-delay 1 --retry-connrefused --cacert /usr/local/share/ca-certificates/tests.crt \
			-o /usr/local/share/ca-certificates/pebble.crt https://127.0.0.1:15000/roots/0
		update-ca-certificates`)
	return "OWLMUX_ACME_DIRECTORY=https://127.0.0.1:14000/dir"
}

// authorize does the user's part of an invitation, and returns the flags that enroll with no questions.
func authorize(t *testing.T, d *rig.Debian, account, reply string) (command, token, flags string) {
	var invitation struct {
		Command, Token string
		Key            string `json:"authorized_key"`
	}
	rig.Check(t, json.Unmarshal([]byte(reply), &invitation))
	rig.Must(d.Try(account, "mkdir -m 700 .ssh && echo '"+invitation.Key+"' >.ssh/authorized_keys"))(t)
	return invitation.Command, invitation.Token,
		" --confirm-ready --expected-host-key-sha256 " + d.Root("ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub | cut -d' ' -f2")
}

func TestThePackagesFromInstallToPurge(t *testing.T) {
	install := rig.Manual(t, "docs/install.md", "Install the server", "sh", "apt install", "apt install -y", "amd64", runtime.GOARCH)[0]
	installRelay := strings.ReplaceAll(install, "owlmux-server", "owlmux-relay")
	d := rig.NewDebian(t)
	d.Put(built(t)+"/dist", home+"/dist")

	// The server's half is timed on a root that has nothing else.
	began := time.Now()
	wantText(t, d.Online().User(install), "sudo systemctl enable --now owlmux-server")
	installing := time.Since(began)
	rig.WantEqual(t, "Debian's own clusters", d.Root("pg_lsclusters --no-header"), "")
	rig.WantEqual(t, "what stays in PostgreSQL's settings", d.Root("ls /etc/postgresql-common/createcluster.d"), "")
	rig.WantEqual(t, "the listening ports", d.Root("tail -qn +2 /proc/net/tcp /proc/net/tcp6"), "")

	// The same root is also the Machines, and the CA.
	d.Install("openssh-server", "tmux", "curl", "pebble", "procps")
	d.Root("for account in bob carol; do useradd -m -s /bin/bash $account && loginctl enable-linger $account; done")
	d.Root("echo " + startCA(t, d) + " >>/etc/owlmux/server.env")

	began = time.Now()
	key := d.User(rig.Manual(t, "docs/install.md", "Start it", "sh")[0])
	key = key[strings.LastIndex(key, "\n")+1:]
	signIn := "curl -fsS -H 'Authorization: Bearer " + key + "' https://owl.example.com/api/v1/machines"
	eventually(t, d, signIn)
	line, _, flags := authorize(t, d, "bob", d.User(rig.Manual(t, "docs/install.md", "Add a Machine", "sh")[0]))
	rig.Must(d.Try("bob", line+flags))(t)
	pasted := newTerminal(t, d, "sudo owlmux-server", "buildbox", "bob")
	t.Logf("from nothing to a terminal over HTTPS: %.1f s to install, and %.1f s more", installing.Seconds(), time.Since(began).Seconds())
	t.Log(d.Root("systemd-analyze security owlmux-server | grep -v '^✓'"))
	wantText(t, d.User("curl -fsS https://owl.example.com/install.sh"), "relay-linux-amd64", "relay-linux-arm64", "relay-darwin-amd64", "relay-darwin-arm64")

	wantText(t, d.Online().User(installRelay), "owlmux-relay service install")
	_, token, flags := authorize(t, d, "carol", d.User("sudo owlmux-server machines add packaged --user carol"))
	rig.Must(d.Try("carol", "echo "+token+" | owlmux-relay enroll --server https://owl.example.com"+flags+" && owlmux-relay service install"))(t)
	packaged := newTerminal(t, d, "sudo owlmux-server", "packaged", "carol")

	refusal, _ := d.Try(rig.DebianUser, "owlmux-server machines list")
	wantText(t, refusal, "needs sudo")
	const secret = "a-secret-that-no-shell-may-ever-see"
	d.User("mkdir -p .config/owlmux && echo OWLMUX_SECRET=" + secret + " >.config/owlmux/server.env")
	serveOwn := rig.Manual(t, "docs/install.md", "Serve only your own tmux", "sh")[0]
	d.User(serveOwn)
	own := newTerminal(t, d, "owlmux-server", "debian", rig.DebianUser)
	all := func(t *testing.T, check func(terminal, *testing.T)) {
		for _, term := range []terminal{pasted, packaged, own} {
			check(term, t)
		}
	}

	t.Run("a tmux started through the user unit inherits nothing", func(t *testing.T) {
		d, proc := d.In(t), "/proc/"+own.tmux(t, "#{pid}")
		wantText(t, d.Root("cat "+proc+"/cgroup"), "owlmux-local.service")
		rig.WantEqual(t, "its variables of ours", d.Root("grep -zE 'OWLMUX|NOTIFY|"+secret+"' "+proc+"/environ || true"), "")
		wantText(t, d.Root("grep Umask "+proc+"/status"), "0022")
		const confinement = "grep -E '^(NoNewPrivs|Seccomp|CapBnd|CapAmb)' %s/status; readlink %[1]s/ns/*"
		rig.WantEqual(t, "its confinement", d.Root(fmt.Sprintf(confinement, proc)), d.Root(fmt.Sprintf(confinement, "/proc/$(pgrep -u alice -x systemd)")))
	})

	t.Run("sessions outlive each unit", func(t *testing.T) {
		d := d.In(t)
		for _, unit := range []string{"sudo systemctl %s owlmux-server", "systemctl --user %s owlmux-local"} {
			d.User(fmt.Sprintf(unit, "stop"))
			all(t, terminal.lives)
			for _, verb := range []string{"start", "restart", "kill --kill-who=main --signal KILL"} {
				d.User(fmt.Sprintf(unit, verb))
				all(t, terminal.answers)
			}
		}
	})

	t.Run("a stop drains before PostgreSQL hears of it", func(t *testing.T) {
		d := d.In(t)
		log := d.Root(`id=$(systemctl show --value -p InvocationID owlmux-server); systemctl stop owlmux-server; journalctl --sync
			journalctl -o cat _SYSTEMD_INVOCATION_ID=$id`)
		wantText(t, log, "draining")
		if strings.Contains(log, "PostgreSQL ended") || strings.Contains(log, "cannot give up the lease") {
			t.Error(log)
		}
		wantText(t, d.Root("/usr/lib/postgresql/*/bin/pg_controldata /var/lib/owlmux/postgres | grep 'cluster state'"), "shut down")
		d.Root("systemctl start owlmux-server")
	})

	t.Run("root's commands take the service's settings, and only for the service", func(t *testing.T) {
		d := d.In(t)
		d.Root(`cp /etc/owlmux/server.env /root; printf 'OWLMUX_LOCAL=true\r\nOWLMUX_API_KEY="%s $#"\r\n' ` + secret + ` >>/etc/owlmux/server.env
			systemctl restart owlmux-server; owlmux-server whoami; owlmux-server whoami --data /var/lib/owlmux/`)
		rig.WantEqual(t, "the Machines, of which none is --local", d.Root(`owlmux-server machines list --json | grep -c '"online"'`), "2")
		refusal, _ := d.Try("root", "owlmux-server whoami --server http://127.0.0.1:8080")
		wantText(t, refusal, "set OWLMUX_API_KEY")
		d.Root("owlmux-server whoami --data " + home + "/.local/share/owlmux")
		d.Root("cp /root/server.env /etc/owlmux; systemctl restart owlmux-server; owlmux-server backup /root/owlmux.backup")
		all(t, terminal.answers)
		t.Log(d.Root("owlmux-server doctor"))

		refusal, _ = d.Try("root", `cd /var/lib/owlmux; install -m 600 api-key /root/key; mv api-key kept; trap 'mv kept api-key' EXIT
			ln -s /root/key api-key; owlmux-server whoami`)
		wantText(t, refusal, "set OWLMUX_API_KEY")
	})

	t.Run("an upgrade restarts what ran", func(t *testing.T) {
		d, later := d.In(t), t.TempDir()
		version := run(t, built(t), `git clone --quiet . "$1" && cd "$1" && `+commit+" && make packages >/dev/null && scripts/version", later)
		d.Root("rm -r " + home + "/dist")
		d.Put(later+"/dist", home+"/dist")
		const relayOf = "pgrep -u %s -x owlmux-relay"
		bobs := d.Root(fmt.Sprintf(relayOf, "bob"))
		d.Online().User(install + installRelay)
		for _, process := range []string{"pgrep -u owlmux -x owlmux-server", "pgrep -u alice -x owlmux-server", fmt.Sprintf(relayOf, "carol")} {
			eventually(t, d, "sudo /proc/$("+process+")/exe --version | grep -F "+version)
		}
		rig.WantEqual(t, "the relay that is not the package's", d.Root(fmt.Sprintf(relayOf, "bob")), bobs)
		all(t, terminal.answers)

		d.User("sudo systemctl stop owlmux-server; sudo dpkg -i dist/owlmux-server_*_" + runtime.GOARCH + ".deb")
		rig.WantEqual(t, "a unit that was stopped", d.Root("systemctl is-active owlmux-server || true"), "inactive")
		d.Root("systemctl start owlmux-server")
	})

	t.Run("apt keeps a PostgreSQL that nothing needs but the data", func(t *testing.T) {
		// As after a distribution upgrade, when the package postgresql has moved on to another version.
		plan := d.In(t).Root(`sed '/^Package: postgresql$/,/^$/ { /^Depends:/d }' /var/lib/dpkg/status >/tmp/status
			apt-get --simulate -o Dir::State::status=/tmp/status -o Dir::Cache::pkgcache= -o APT::AutoRemove::SuggestsImportant=false autoremove`)
		if strings.Contains(plan, "Remv postgresql") {
			t.Error(plan)
		}
	})

	purge := rig.Manual(t, "docs/install.md", "Remove", "sh", "apt purge", "apt purge -y")[0]
	for _, removal := range []struct{ name, script string }{{"a removal", strings.Replace(purge, "purge", "remove", 1)}, {"a purge", purge}} {
		t.Run(removal.name+" keeps the data", func(t *testing.T) {
			d := d.In(t)
			wantText(t, d.User(removal.script+strings.ReplaceAll(removal.script, "owlmux-server", "owlmux-relay")), "data stays in /var/lib/owlmux")
			rig.WantEqual(t, "what still runs", d.Root("ps -o user= -C owlmux-server,owlmux-relay,postgres"), "bob")
			all(t, terminal.lives)

			d.Online().User(install + installRelay)
			d.User("sudo systemctl enable --now owlmux-server\n" + serveOwn + signIn)
			rig.Must(d.Try("carol", "owlmux-relay service install"))(t)
			all(t, terminal.answers)
		})
	}
}

func TestTheArchiveServesWithoutAPackage(t *testing.T) {
	d := rig.NewDebian(t)
	d.Put(built(t)+"/dist", home+"/dist")
	d.Install("postgresql", "curl")
	d.User(rig.Manual(t, "docs/install.md", "Without a package", "sh", "amd64", runtime.GOARCH)[0])
	wantText(t, d.User("sudo systemctl enable --now owlmux-server; sudo owlmux-server nodes list"), "serving")
	wantText(t, d.User("curl -fsS http://127.0.0.1:8080/install.sh"), "relay-linux-amd64", "relay-linux-arm64", "relay-darwin-amd64", "relay-darwin-arm64")
}
