package qualification

import (
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestPlainHTTPBeyondLoopbackMustBeAskedFor(t *testing.T) {
	t.Parallel()
	const far, allow = "http://owl.invalid", "--allow-plain-http"
	serve := func(args ...string) *rig.Process {
		return rig.Run(t, nil, "", "owlmux-server", append([]string{"serve", "--data", "/dev/null/owl"}, args...)...)
	}
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "192.0.2.1:0"} {
		serve("--listen", address).Fails("--listen", "plain HTTP", "--acme", "--tls-cert", "127.0.0.1", allow)
	}
	serve("--listen", "192.0.2.1:0", "--public-url", "https://owl.invalid").Fails(allow)
	serve("--listen", "192.0.2.1:0", allow).Fails("an address of this host")
	serve("--listen", "localhost:0").Fails("/dev/null")
	serve("--listen", "127.0.0.1:0", "--public-url", far).Fails("--public-url", "https://", allow)

	tmux := rig.NewTmux(t)
	s, own := rig.NewLocalServer(t, tmux, "--public-url", far, allow)
	s.CLI("", "sessions", "list", own).Succeeds()

	// The server itself is the proxy that leads to the far name.
	env := []string{"HTTP_PROXY=" + s.URL, "OWLMUX_API_KEY=" + s.API.Key}
	rig.Run(t, env, "", "owlmux-server", "whoami", "--server", far).Fails("--server", "https://", allow)
	rig.Run(t, env, "", "owlmux-server", "whoami", "--server", far, allow).Succeeds()
	rig.Run(t, append(env, "OWLMUX_ALLOW_PLAIN_HTTP=1"), "", "owlmux-server", "whoami", "--server", far).Succeeds()

	m := s.AddMachine("m", tmux)
	m.ServerURL, m.Env = far, env[:1]
	m.Authorize()
	m.Enroll(string(m.Invitation.Token)).Fails("https://", allow)
	m.Enroll(string(m.Invitation.Token), allow).Succeeds()
	m.StartRelay()
	m.Relay.WaitFor("not encrypted")
	rig.WantEqual(t, "a warning from the server's own relay", strings.Contains(s.Output(), "not encrypted"), false)
}
