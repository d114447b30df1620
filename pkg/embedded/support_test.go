package embedded

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"
)

// TestMain lets the test binary stand in for a server that tests can kill.
func TestMain(m *testing.M) {
	if path := os.Getenv("EMBEDDED_TEST_DIR"); path != "" {
		if err := host(path, os.Getenv("EMBEDDED_TEST_PROGRAM")); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	// The real account's start-up files stay out.
	_ = os.Setenv("HOME", "/")
	goleak.VerifyTestMain(m)
}

// host runs one program and prints its address. It reports each Ctrl-C, and
// otherwise ignores it.
func host(path, program string) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	dir, err := OpenDir(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	if program == "sshd" {
		sshd, err := dir.StartSSHD(zerolog.Nop())
		if err != nil {
			return err
		}
		fmt.Println(sshd.Addr())
	} else {
		postgres, err := dir.StartPostgres(context.Background(), zerolog.Nop())
		if err != nil {
			return err
		}
		fmt.Println(postgres.URL())
	}
	for range interrupts {
		fmt.Println("interrupted")
	}
	return nil
}

type hostProcess struct {
	cmd *exec.Cmd
	out *bufio.Scanner
}

func startHost(t *testing.T, path, program string) *hostProcess {
	t.Helper()
	cmd := exec.Command(must(os.Executable()))
	cmd.Env = append(os.Environ(), "EMBEDDED_TEST_DIR="+path, "EMBEDDED_TEST_PROGRAM="+program)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	h := &hostProcess{cmd: cmd, out: bufio.NewScanner(must(cmd.StdoutPipe()))}
	check(t, cmd.Start())
	t.Cleanup(h.kill)
	return h
}

func (h *hostProcess) line(t *testing.T) string {
	t.Helper()
	if !h.out.Scan() {
		t.Fatal("the host process ended")
	}
	return h.out.Text()
}

// ctrlC signals the whole process group, as a terminal does.
func (h *hostProcess) ctrlC(t *testing.T) {
	t.Helper()
	check(t, syscall.Kill(-h.cmd.Process.Pid, syscall.SIGINT))
	h.line(t)
}

func (h *hostProcess) kill() {
	_ = h.cmd.Process.Kill()
	_ = h.cmd.Wait()
}

// awkwardPath lies under a directory closed to other users, is too long for a
// socket, and needs quoting.
func awkwardPath(t *testing.T) string {
	t.Helper()
	parent := t.TempDir()
	check(t, os.Chmod(parent, 0o700))
	return filepath.Join(parent, `a "b" 'c', 100%h #$x `+strings.Repeat("é", 60))
}

func openDir(t *testing.T, path string) *Dir {
	t.Helper()
	dir, err := OpenDir(path)
	check(t, err)
	t.Cleanup(func() { check(t, dir.Close()) })
	return dir
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v, want one with %q", err, words)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// alive is false for a zombie too, which some containers never reap.
func alive(pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return err == nil && !bytes.Contains(status, []byte("State:\tZ"))
}

func replace[T any](t *testing.T, variable *T, value T) {
	t.Helper()
	old := *variable
	*variable = value
	t.Cleanup(func() { *variable = old })
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
