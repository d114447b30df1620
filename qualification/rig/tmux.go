package rig

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Shell is what a test's panes run: quick, and with the prompt "$ ".
const Shell = `exec env PS1='$ ' HISTFILE=/dev/null bash --noprofile --norc`

// Tmux is a private tmux server. OWLMUX_TEST_TMUX chooses the binary.
type Tmux struct {
	// Dir is a TMUX_TMPDIR that leads to Socket, and the panes' working directory.
	Dir            string
	Binary, Socket string
	t              testing.TB
}

// NewTmux starts no server until a session is created.
func NewTmux(t testing.TB) *Tmux { return NewTmuxOf(t, cmp.Or(os.Getenv(tmuxVariable), "tmux")) }

// NewTmuxOf is NewTmux with this binary.
func NewTmuxOf(t testing.TB, binary string) *Tmux {
	m := &Tmux{t: t, Dir: TempDir(t), Binary: Must(exec.LookPath(binary))(t)}
	m.Socket = filepath.Join(m.Dir, fmt.Sprintf("tmux-%d", os.Getuid()), "default")
	Check(t, os.Mkdir(filepath.Dir(m.Socket), 0o700))
	t.Cleanup(m.Kill)
	return m
}

// In returns the same server, for a subtest.
func (m *Tmux) In(t testing.TB) *Tmux {
	same := *m
	same.t = t
	return &same
}

// Kill ends the server, if one runs. It asks tmux nothing, since a test may have
// left it stuck, or given it hooks and aliases.
func (m *Tmux) Kill() {
	pid := m.PID()
	if pid == 0 {
		return
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
	Eventually(m.t, "tmux has gone", func() bool { return m.PID() != pid })
}

// PID is the process that listens on the socket, or 0.
func (m *Tmux) PID() int {
	socket := Must(syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0))(m.t)
	defer syscall.Close(socket)
	if syscall.Connect(socket, &syscall.SockaddrUnix{Name: m.Socket}) != nil {
		return 0
	}
	return int(Must(syscall.GetsockoptUcred(socket, syscall.SOL_SOCKET, syscall.SO_PEERCRED))(m.t).Pid)
}

// Command prepares a tmux process.
func (m *Tmux) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(m.Binary, append([]string{"-u", "-S", m.Socket, "-f", os.DevNull}, args...)...)
	cmd.Env, cmd.Dir = Environment("TERM=xterm-256color", "SHELL=/bin/sh"), m.Dir
	return cmd
}

// Try runs a tmux command, and returns its output without the last newlines.
func (m *Tmux) Try(args ...string) (string, error) {
	out, err := m.Command(args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("tmux %q: %w: %s", args, err, out)
	}
	return strings.TrimRight(string(out), "\n"), err
}

// Run is Try for a command that must work.
func (m *Tmux) Run(args ...string) string {
	m.t.Helper()
	return Must(m.Try(args...))(m.t)
}

// NewSession runs command in a new 80×24 session, and returns its pane's id.
func (m *Tmux) NewSession(name, command string) string {
	m.t.Helper()
	return m.Run("start-server", ";", "set", "-g", "default-command", Shell, ";", "set", "-g", "status", "off", ";",
		"new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "80", "-y", "24", "-s", name, command)
}

// NewShell is NewSession for a shell, and waits for its prompt.
func (m *Tmux) NewShell(name string) string {
	m.t.Helper()
	pane := m.NewSession(name, Shell)
	m.WaitFor(pane, "$")
	return pane
}

// NewRecorder starts a session whose program keeps every byte it is sent, after
// printing prelude with printf. received returns them so far.
func (m *Tmux) NewRecorder(name, prelude string) (pane string, received func() string) {
	m.t.Helper()
	file := filepath.Join(TempDir(m.t), "received")
	pane = m.NewSession(name, fmt.Sprintf(`stty raw -echo; : >%[1]s; printf '%[2]srecording'; exec cat >>%[1]s`, file, prelude))
	m.WaitFor(pane, "recording")
	return pane, func() string { return string(Must(os.ReadFile(file))(m.t)) }
}

// Format expands a format for a target.
func (m *Tmux) Format(target, format string) string {
	m.t.Helper()
	return m.Run("display-message", "-p", "-t", target, format)
}

// WindowSize is the size of a target's window, such as "80x24".
func (m *Tmux) WindowSize(target string) string {
	m.t.Helper()
	return m.Format(target, "#{window_width}x#{window_height}")
}

// Screen is a pane's visible text.
func (m *Tmux) Screen(target string) string {
	m.t.Helper()
	return m.Run("capture-pane", "-p", "-t", target)
}

// WaitFor waits until a pane shows text.
func (m *Tmux) WaitFor(target, text string) {
	m.t.Helper()
	if !HoldsInTime(func() bool { return strings.Contains(m.Screen(target), text) }) {
		m.t.Fatalf("pane %s never showed %q:\n%s", target, text, m.Screen(target))
	}
}

// Clients counts the attached clients.
func (m *Tmux) Clients() int {
	m.t.Helper()
	return len(strings.Fields(m.Run("list-clients", "-F", "x")))
}

// AttachNative attaches an ordinary client of this size, from inside another private tmux.
func (m *Tmux) AttachNative(session string, cols, rows int) (outer *Tmux) {
	m.t.Helper()
	before := m.Clients()
	outer = NewTmux(m.t)
	pane := outer.NewSession("outer", fmt.Sprintf("read go; exec env -u TMUX %s -u -S %s attach -t %s", m.Binary, m.Socket, session))
	outer.Run("resize-window", "-t", pane, "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows), ";", "send-keys", "-t", pane, "Enter")
	Eventually(m.t, "the native client attaches", func() bool { return m.Clients() > before })
	return outer
}
