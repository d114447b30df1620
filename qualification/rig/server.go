package rig

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/target"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
)

// ShortLease makes a test of losing the lease quick, yet holds on a busy machine.
var ShortLease = []string{"--lease-ttl", "6s", "--lease-margin", "1s"}

// Server is "owlmux-server serve", with a data directory of its own.
type Server struct {
	*Process
	Data, URL string
	API       api.Client
	// In a [Cluster], Peer is the other nodes' way to this one, and DB its way to the database.
	Name     string
	Peer, DB *Proxy

	t    testing.TB
	env  []string
	args []string
	// script, if set, runs the server in place of args.
	script string
}

// NewServer starts a server, with a private database unless args name one.
func NewServer(t testing.TB, args ...string) *Server { return newServer(t, dataDir(t), nil, args) }

// NewLocalServer starts a server whose own Machine is tmux, and returns that Machine's name too.
func NewLocalServer(t testing.TB, tmux *Tmux, args ...string) (*Server, string) {
	return NewLocalServerIn(t, dataDir(t), tmux, args...)
}

// NewLocalServerIn is [NewLocalServer] in a given data directory, such as an empty one.
func NewLocalServerIn(t testing.TB, data string, tmux *Tmux, args ...string) (*Server, string) {
	env := []string{"HOME=" + TempDir(t), "TMUX_TMPDIR=" + tmux.Dir, "PATH=" + sshdWithoutHome(t) + ":" + filepath.Dir(tmux.Binary) + ":" + os.Getenv("PATH")}
	s := newServer(t, data, env, append([]string{"--local"}, args...))
	return s, Must(s.API.Machines(context.Background()))(t)[0].Name
}

// NewServerIn is [NewServer] in a given data directory, with more in its environment.
func NewServerIn(t testing.TB, data string, env ...string) *Server {
	return newServer(t, data, env, nil)
}

// SetEnv changes the environment of the next start.
func (s *Server) SetEnv(env ...string) { s.env = slices.Concat(s.env, env) }

func newServer(t testing.TB, data string, env, args []string) *Server {
	s := &Server{t: t, env: env, args: args, Data: data, URL: "http://127.0.0.1:0"}
	s.Start()
	return s
}

// NewServerBy starts a server with a command line of the manual's. Variables name its data directory and address.
func NewServerBy(t testing.TB, dir, command string, env ...string) *Server {
	s := &Server{t: t, env: env, script: "cd " + target.Quote(dir) + "; exec " + command, Data: dataDir(t), URL: "http://127.0.0.1:0"}
	s.Start()
	return s
}

// Locally returns the same server, as this host's commands reach it.
func (s *Server) Locally() *Server {
	return s.At(strings.TrimSpace(string(Must(os.ReadFile(filepath.Join(s.Data, "address")))(s.t))))
}

// At returns the same server, as reached through another URL.
func (s *Server) At(address string) *Server {
	same := *s
	same.URL, same.API.URL = address, Must(url.Parse(address))(s.t)
	return &same
}

// In returns the same server, for a subtest.
func (s *Server) In(t testing.TB) *Server {
	same := *s
	same.t = t
	return &same
}

var (
	listening     = regexp.MustCompile(`"listen":"([^"]+)"`)
	peerListening = regexp.MustCompile(`"peer_listen":"([^"]+)"`)
)

// Start starts the server, at the same address as before, and waits until it is ready.
func (s *Server) Start() {
	s.t.Helper()
	_, address, _ := strings.Cut(s.URL, "://")
	if s.script == "" {
		args := []string{"serve", "--data", s.Data, "--listen", address, "--log-level", "debug"}
		s.Process = Start(s.t, s.env, "owlmux-server", append(args, s.args...)...)
	} else {
		env := []string{pathWithBinaries(), "OWLMUX_DATA=" + s.Data, "OWLMUX_LISTEN=" + address}
		s.Process = Start(s.t, append(env, s.env...), "/bin/sh", "-ec", s.script)
	}
	if s.URL = "http://" + s.Listening(); strings.Contains(s.Output(), `"tls":true`) {
		s.URL = "https://" + s.Listening()
	}
	if s.Peer != nil {
		s.Peer.Redirect(s.PeerListening())
	}
	s.API.URL = Must(url.Parse(s.URL))(s.t)
	if !slices.Contains(s.env, "OWLMUX_API_KEY="+s.API.Key) {
		s.API.Key = strings.TrimSpace(string(Must(os.ReadFile(filepath.Join(s.Data, "api-key")))(s.t)))
	}
}

// Listening waits until a server is ready, and returns its address.
func (p *Process) Listening() string {
	p.t.Helper()
	p.WaitFor(`"listen":"`)
	return listening.FindStringSubmatch(p.Output())[1]
}

// PeerListening is the address behind Peer.
func (s *Server) PeerListening() string { return peerListening.FindStringSubmatch(s.Output())[1] }

// CLI runs an operator's command, which finds the server through its data directory if it uses one.
func (s *Server) CLI(stdin string, args ...string) *Process {
	s.t.Helper()
	return Run(s.t, s.cliEnv(), stdin, "owlmux-server", args...)
}

// StartCLI is CLI without waiting.
func (s *Server) StartCLI(args ...string) *Process {
	s.t.Helper()
	return Start(s.t, s.cliEnv(), "owlmux-server", args...)
}

func (s *Server) cliEnv() []string {
	if s.Peer != nil {
		return []string{"OWLMUX_SERVER=" + s.URL, "OWLMUX_API_KEY=" + s.API.Key}
	}
	return []string{"OWLMUX_DATA=" + s.Data}
}

// Machine returns a Machine as listed, or the zero value if it or the server is missing.
func (s *Server) Machine(name string) catalog.Machine {
	machines, _ := s.API.Machines(context.Background())
	if i := slices.IndexFunc(machines, func(m catalog.Machine) bool { return m.Name == name }); i >= 0 {
		return machines[i]
	}
	return catalog.Machine{}
}

// WaitOnline waits until a Machine is online under an epoch above the given one.
func (s *Server) WaitOnline(name string, afterEpoch int64) {
	s.t.Helper()
	Eventually(s.t, name+" is online", func() bool { m := s.Machine(name); return m.Online && m.Epoch > afterEpoch })
}

// Session finds a session by name.
func (s *Server) Session(machine, name string) tmuxhost.Session {
	s.t.Helper()
	sessions := Must(s.API.Sessions(context.Background(), machine))(s.t)
	i := slices.IndexFunc(sessions, func(session tmuxhost.Session) bool { return session.Name == name })
	if i < 0 {
		s.t.Fatalf("no session %q in %v", name, sessions)
	}
	return sessions[i]
}
