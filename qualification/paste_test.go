package qualification

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/qualification/rig"
)

// processesWith lists the processes that have text in a file of theirs, such as "cmdline".
func processesWith(t *testing.T, file, text string) (found []string) {
	for _, path := range rig.Must(filepath.Glob("/proc/[0-9]*/" + file))(t) {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), text) {
			found = append(found, path)
		}
	}
	return found
}

func TestPastedLine(t *testing.T) {
	t.Parallel()
	s := rig.NewServer(t)
	m := s.AddMachine("m", rig.NewTmux(t))
	home := filepath.Join(rig.TempDir(t), `o'brien 100%`)
	state, program := filepath.Join(home, "state"), filepath.Join(home, "bin/owlmux-relay")
	env := rig.PasteEnv(home, m.SSHDAddr)
	keys := filepath.Join(home, ".ssh/authorized_keys")
	rig.Check(t, os.MkdirAll(filepath.Dir(keys), 0o700))
	rig.Check(t, os.WriteFile(keys, []byte("# mine\n"), 0o600))
	token := string(m.Invitation.Token)
	line := rig.Manual(t, "docs/machines.md", "Enrolling", "sh", "https://owl.example.com", s.URL, "owl_5f0c91ab_k3vq7zmw2xh6rt4ydn5cjp2bsa", token)[0]
	rig.WantEqual(t, "the line", m.Invitation.Command+"\n", line)

	// None of these may install anything, or use up the token.
	ran := filepath.Join(home, "ran")
	upstream := httputil.NewSingleHostReverseProxy(s.API.URL)
	tamperer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, ".gz") {
			upstream.ServeHTTP(w, r)
			return
		}
		other := gzip.NewWriter(w)
		_, _ = io.WriteString(other, "#!/bin/sh\n: >~/ran\n")
		_ = other.Close()
	}))
	defer tamperer.Close()
	rig.Script(t, env, "", strings.ReplaceAll(line, s.URL, tamperer.URL)).Fails("does not have the SHA-256", "still good")
	rig.Script(t, env, "", strings.Replace(line, "sh -s "+s.URL, "sh", 1)).Fails("copy the whole line")
	mac := rig.TempDir(t)
	rig.Script(t, nil, "", fmt.Sprintf(`printf '#!/bin/sh\n[ "$1" = -m ] && echo arm64 || echo Darwin\n' >%[1]s/uname; chmod +x %[1]s/uname`, mac)).Succeeds()
	rig.Script(t, env, "", "PATH="+mac+":$PATH; "+line).Fails("no relay for darwin on arm64", "make relays", "still good")
	_, err := os.Stat(ran)
	rig.WantEqual(t, "what was downloaded has run", err == nil, false)
	rig.WantEqual(t, "files installed", len(rig.Must(os.ReadDir(filepath.Dir(program)))(t)), 0)
	rig.WantEqual(t, "state", s.Machine("m").State, catalog.Pending)

	term := rig.NewTerminal(t, env, "bash --norc")
	pasted := time.Now()
	term.Enter(m.Invitation.Command)
	term.WaitFor(m.Invitation.AuthorizedKey)
	term.WaitFor("Press Enter")
	rig.WantEqual(t, "the token in arguments", fmt.Sprint(processesWith(t, "cmdline", token)), "[]")
	m.Authorize()
	term.Enter("")
	s.WaitOnline("m", 0)
	t.Logf("online %v after the paste", time.Since(pasted))
	term.WaitFor("relay connected")
	rig.WantEqual(t, "the token in environments", fmt.Sprint(processesWith(t, "environ", token)), "[]")
	rig.WantEqual(t, "authorized_keys", string(rig.Must(os.ReadFile(keys))(t)), "# mine\n")

	// Re-enrollment, with flags that pass through. The earlier relays still run.
	for _, shell := range []string{"dash", "zsh -f", "fish --no-config"} {
		epoch := s.Machine("m").Epoch
		command := rig.Must(s.API.Reenroll(t.Context(), "m", catalog.Login{}))(t).Command
		term := rig.NewTerminal(t, env, shell)
		term.Enter(command + " --confirm-ready --expected-host-key-sha256 " + ssh.FingerprintSHA256(m.SSHD.HostKey()))
		term.WaitFor("relay connected")
		s.WaitOnline("m", epoch)
	}

	// With no token, it replaces a program that differs, even while that runs.
	before := rig.Must(relay.ReadStatus(state))(t)
	rig.Script(t, env, "", `cd ~/bin; cp owlmux-relay old; echo >>old; mv old owlmux-relay`).Succeeds()
	old := rig.Start(t, nil, program, "run", "--state", state)
	old.WaitFor("Another connection holds")
	upgrade := rig.NewTerminal(t, env, "dash")
	upgrade.Enter(strings.TrimSpace(rig.Manual(t, "docs/machines.md", "Upgrading a relay", "sh", "https://owl.example.com", s.URL)[0]) + "/")
	upgrade.WaitFor("Another connection holds")
	rig.Script(t, env, "", "cmp ~/bin/owlmux-relay "+filepath.Join(rig.BinDir(), "owlmux-relay")).Succeeds()
	rig.WantEqual(t, "the running relay", rig.Must(relay.ReadStatus(state))(t), before)
	rig.WantEqual(t, "the old program has exited", old.Exited(), false)
}
