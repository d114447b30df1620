package rig

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var binDir string

// Main builds both binaries, with the race detector if the tests have it, and runs the tests.
func Main(m *testing.M) {
	os.Exit(func() int {
		var err error
		if binDir, err = os.MkdirTemp("", "owlbin"); err != nil {
			panic(err)
		}
		defer os.RemoveAll(binDir)
		if err := Build(binDir, "github.com/owlmux/owlmux/cmd/..."); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		trustAuthority()
		return m.Run()
	}())
}

// Build runs "go build" into dir, with the race detector if the tests have it.
func Build(dir string, args ...string) error {
	build := exec.Command("go", "build", "-ldflags=-w", "-o", dir)
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		build.Args = append(build.Args, "-race")
	}
	build.Args = append(build.Args, args...)
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build: %w\n%s", err, out)
	}
	return nil
}

// BinDir holds the built binaries.
func BinDir() string { return binDir }

// Environment is what a test's programs get: nothing of the user's tmux or OwlMux.
func Environment(extra ...string) []string {
	return append([]string{"PATH=" + os.Getenv("PATH"), "HOME=/nonexistent", "LANG=C.UTF-8", "GORACE=atexit_sleep_ms=0"}, extra...)
}

// Process is one of the built binaries, in a session of its own.
type Process struct {
	Stdin  io.WriteCloser
	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}

	mu             sync.Mutex
	stdout, stderr bytes.Buffer
}

type lockedWriter struct {
	mu *sync.Mutex
	w  io.Writer
}

func (l lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}

// Start runs owlmux-server, owlmux-relay or an absolute path. A race or a panic in it fails the test.
func Start(t testing.TB, env []string, program string, args ...string) *Process {
	t.Helper()
	if !filepath.IsAbs(program) {
		program = filepath.Join(binDir, program)
	}
	p := &Process{t: t, cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.cmd.Env = Environment(env...)
	p.cmd.Stdout, p.cmd.Stderr = lockedWriter{&p.mu, &p.stdout}, lockedWriter{&p.mu, &p.stderr}
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	p.Stdin = Must(p.cmd.StdinPipe())(t)
	Check(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Signal(syscall.SIGCONT)
		p.Signal(syscall.SIGTERM)
		if !HoldsInTime(p.Exited) {
			p.Signal(syscall.SIGQUIT)
			<-p.exited
			t.Errorf("%s did not stop", program)
		}
		for _, sign := range []string{"DATA RACE", "panic", "internal error"} {
			if strings.Contains(p.Output(), sign) {
				t.Errorf("%s logged %q", program, sign)
			}
		}
		if t.Failed() {
			t.Logf("%s %s:\n%.20000s", program, strings.Join(args, " "), p.Output())
		}
	})
	return p
}

// Run runs a binary to its end, with the given standard input.
func Run(t testing.TB, env []string, stdin, program string, args ...string) *Process {
	t.Helper()
	p := Start(t, env, program, args...)
	_, _ = io.WriteString(p.Stdin, stdin)
	_ = p.Stdin.Close()
	p.Wait()
	return p
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Mebibytes is a field of the process's status, such as VmRSS.
func (p *Process) Mebibytes(field string) float64 {
	status := Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID())))(p.t)
	return Must(strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64))(p.t) / 1024
}

// Signal signals the process, if it still runs.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill is kill -9, and waits.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	p.Wait()
}

// Interrupt is Ctrl-C, which a terminal sends to the whole process group. It returns the exit status.
func (p *Process) Interrupt() int {
	Check(p.t, syscall.Kill(-p.PID(), syscall.SIGINT))
	return p.Wait()
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns the exit status.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatalf("%s did not exit", p.cmd)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Stdout is the standard output so far.
func (p *Process) Stdout() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stdout.String()
}

// Output is all that the process has printed so far.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stdout.String() + p.stderr.String()
}

// WaitFor waits until the process has printed text.
func (p *Process) WaitFor(text string) {
	p.t.Helper()
	HoldsInTime(func() bool { return p.Exited() || strings.Contains(p.Output(), text) })
	if !strings.Contains(p.Output(), text) {
		p.t.Fatalf("%s never printed %q", p.cmd, text)
	}
}

// Succeeds requires status 0, and returns the standard output.
func (p *Process) Succeeds() string {
	p.t.Helper()
	if status := p.Wait(); status != 0 {
		p.t.Fatalf("%s exited with %d:\n%s", p.cmd, status, p.Output())
	}
	return p.Stdout()
}

// Fails requires a failure whose message holds each of the phrases.
func (p *Process) Fails(phrases ...string) {
	p.t.Helper()
	if p.Wait() == 0 {
		p.t.Fatalf("%s succeeded:\n%s", p.cmd, p.Output())
	}
	for _, phrase := range phrases {
		if !strings.Contains(p.Output(), phrase) {
			p.t.Fatalf("%s did not say %q:\n%s", p.cmd, phrase, p.Output())
		}
	}
}
