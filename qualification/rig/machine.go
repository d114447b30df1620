package rig

import (
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/target"
)

// NewSSHD starts a real sshd for this account, with a new host key and nothing authorized.
// edits are old and new texts of its configuration, in turn.
func NewSSHD(t testing.TB, edits ...string) *embedded.SSHD {
	dir := Must(embedded.OpenDir(TempDir(t)))(t)
	sshd := Must(dir.StartSSHD(zerolog.Nop()))(t)
	// The real account's start-up files stay out: pyenv's, for one, makes logins wait on each other for up to a minute.
	config := filepath.Join(dir.Path(), "sshd", "sshd_config")
	text := strings.Replace(string(Must(os.ReadFile(config))(t)), strconv.Quote("HOME="+os.Getenv("HOME")), strconv.Quote("HOME="+TempDir(t)), 1)
	Check(t, os.WriteFile(config, []byte(strings.NewReplacer(edits...).Replace(text)), 0o600))
	t.Cleanup(func() {
		_ = sshd.Stop()
		_ = dir.Close()
	})
	return sshd
}

// NewLogin starts an sshd, and returns its address and a login that it accepts.
func NewLogin(t testing.TB) (address string, login target.Login) {
	sshd := NewSSHD(t)
	_, private, _ := ed25519.GenerateKey(nil)
	key := Must(ssh.NewSignerFromKey(private))(t)
	Check(t, sshd.Authorize(string(ssh.MarshalAuthorizedKey(key.PublicKey()))))
	return sshd.Addr(), target.Login{Account: Account(t), Key: key, HostKey: sshd.HostKey()}
}

// SSHOptions lets OpenSSH's own clients in to sshd at address, in place of any other key.
func SSHOptions(t testing.TB, sshd *embedded.SSHD, address string) (host string, options []string) {
	keyFile := filepath.Join(TempDir(t), "key")
	public, private, _ := ed25519.GenerateKey(nil)
	Check(t, os.WriteFile(keyFile, pem.EncodeToMemory(Must(ssh.MarshalPrivateKey(private, ""))(t)), 0o600))
	Check(t, sshd.Authorize(string(ssh.MarshalAuthorizedKey(Must(ssh.NewPublicKey(public))(t)))))
	host, port, _ := net.SplitHostPort(address)
	return host, []string{"-F", "none", "-i", keyFile, "-o", "Port=" + port, "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=" + os.DevNull}
}

// Account is the account that tests run as.
func Account(t testing.TB) string { return Must(user.Current())(t).Username }

// Machine is a host apart from the server: an sshd, a tmux and the real relay.
type Machine struct {
	Name string
	Tmux *Tmux
	SSHD *embedded.SSHD
	// Home, if set before Connect, is the account's in place of the real one.
	Home *Home
	// Env is added to the relay's environment.
	Env []string
	// SSHDAddr, ServerURL and State are what the relay is enrolled with.
	SSHDAddr, ServerURL, State string
	Invitation                 catalog.Invitation
	Relay                      *Process

	t      testing.TB
	server *Server
}

// AddMachine runs "machines add" and no more. Flags in args override the rig's.
func (s *Server) AddMachine(name string, tmux *Tmux, args ...string) *Machine {
	s.t.Helper()
	m := &Machine{t: s.t, server: s, Name: name, Tmux: tmux, SSHD: NewSSHD(s.t), ServerURL: s.URL, State: TempDir(s.t)}
	m.SSHDAddr = m.SSHD.Addr()
	add := []string{"machines", "add", name, "--user", Account(s.t), "--tmux-socket", tmux.Socket, "--tmux", tmux.Binary}
	Check(s.t, json.Unmarshal([]byte(s.CLI("", append(add, args...)...).Succeeds()), &m.Invitation))
	return m
}

// NewMachine adds a Machine and brings it online.
func (s *Server) NewMachine(name string, tmux *Tmux, args ...string) *Machine {
	s.t.Helper()
	m := s.AddMachine(name, tmux, args...)
	m.Connect()
	return m
}

// Connect authorizes the key, enrolls, and starts the relay.
func (m *Machine) Connect() {
	m.t.Helper()
	m.Authorize()
	m.Enroll(string(m.Invitation.Token)).Succeeds()
	m.StartRelay()
}

// Authorize gives sshd the Machine's key.
func (m *Machine) Authorize() {
	m.t.Helper()
	line := m.Invitation.AuthorizedKey
	if m.Home != nil {
		line = m.Home.keyOption() + "," + line
	}
	Check(m.t, m.SSHD.Authorize(line))
}

// EnrollArgs are the arguments of an attended enrollment.
func (m *Machine) EnrollArgs() []string {
	return []string{"enroll", "--server", m.ServerURL, "--state", m.State, "--sshd", m.SSHDAddr}
}

// Enroll runs an unattended enrollment. Flags in args override the rig's.
func (m *Machine) Enroll(token string, args ...string) *Process {
	m.t.Helper()
	unattended := append(m.EnrollArgs(), "--confirm-ready", "--expected-host-key-sha256", ssh.FingerprintSHA256(m.SSHD.HostKey()))
	return Run(m.t, m.Env, token, "owlmux-relay", append(unattended, args...)...)
}

// StartRelay runs the relay and waits until it is connected.
func (m *Machine) StartRelay() {
	m.t.Helper()
	m.Relay = Start(m.t, m.Env, "owlmux-relay", "run", "--state", m.State, "--log-level", "debug")
	m.Relay.WaitFor("relay connected")
}
