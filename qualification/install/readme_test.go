//go:build qualify

package install

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

// With -short, this does only the set-up of `make test`, and a few of its tests.
func TestTheREADMEsTwoCommandsInACleanDebian(t *testing.T) {
	readme := strings.Join(rig.Manual(t, "README.md", "OwlMux", "sh"), "")
	command := func(name string) string {
		line := regexp.MustCompile(`(?m)^` + name + `\b[^#\n]*`).FindString(readme)
		wantText(t, line, name)
		return line
	}
	d := rig.NewDebian(t, "--bind-ro", run(t, "", "go env GOROOT")+":/usr/local/go").Online()
	d.Install("make", "git")
	d.Put(clone(t, t.TempDir()), home+"/owlmux")
	d.Root("ln -s /usr/local/go/bin/go /usr/local/bin && chown -R " + rig.DebianUser + ": " + home)

	// It shares this host's network, for the registries, and so cannot have the usual port.
	address, began := rig.FreeAddress(t), time.Now()
	t.Log(d.User(`cd owlmux; OWLMUX_LISTEN=` + address + ` setsid ` + command("make run") + ` >../log 2>&1 </dev/null & echo $! >../pid
		until grep -q 'is ready' ../log; do kill -0 $! || { cat ../log; false; }; sleep 0.1; done; tail -n 5 ../log`))
	own := newTerminal(t, d, "owlmux/bin/owlmux-server", "debian", rig.DebianUser)
	t.Logf("from a clone to a terminal: %.0f s", time.Since(began).Seconds())
	wantText(t, run(t, "", `curl -fsS --compressed "http://$1"`, address), "<script")
	rig.WantEqual(t, "the ports of system services", d.Root("tail -qn +2 /proc/1/net/tcp /proc/1/net/tcp6"), "")
	d.User(`kill -TERM -$(cat pid); flock .local/share/owlmux/lock true`)
	own.lives(t)

	test := command("make test")
	if testing.Short() {
		test = `make setup-test pkg/web/node_modules/.package-lock.json; export PATH=$PWD/.tools/bin:$PATH $(cat .tools/system-only)
			scripts/check-bundle
			go test -run 'TestTheJourney|TestSignInAndEditAFileInVim' ./qualification/matrix ./qualification/browser
			go test ./qualification/install`
	}
	began = time.Now()
	log := d.User("cd owlmux; " + test)
	t.Logf("%s\n%.0f s", strings.Join(regexp.MustCompile(`(?m)^(Installing|Only|ok).*`).FindAllString(log, -1), "\n"), time.Since(began).Seconds())
}
