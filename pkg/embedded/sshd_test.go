package embedded

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/crypto/ssh"
)

func startSSHD(t *testing.T, dir *Dir) *SSHD {
	t.Helper()
	s, err := dir.StartSSHD(zerolog.New(zerolog.NewTestWriter(t)))
	check(t, err)
	t.Cleanup(func() { check(t, s.Stop()) })
	return s
}

func authorizeNewKey(t *testing.T, s *SSHD, options string) ssh.Signer {
	t.Helper()
	_, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	key := must(ssh.NewSignerFromKey(private))
	check(t, s.Authorize(options+" "+string(ssh.MarshalAuthorizedKey(key.PublicKey()))))
	return key
}

func dial(addr, account string, hostKey ssh.PublicKey, key ssh.Signer) (*ssh.Client, error) {
	return ssh.Dial("tcp", addr, &ssh.ClientConfig{
		User: account, Auth: []ssh.AuthMethod{ssh.PublicKeys(key)}, HostKeyCallback: ssh.FixedHostKey(hostKey),
	})
}

func login(t *testing.T, addr string, hostKey ssh.PublicKey, key ssh.Signer) *ssh.Client {
	t.Helper()
	began := time.Now()
	client, err := dial(addr, must(user.Current()).Username, hostKey, key)
	check(t, err)
	t.Logf("logged in after %v", time.Since(began))
	t.Cleanup(func() { client.Close() })
	return client
}

func run(t *testing.T, client *ssh.Client, command string) string {
	t.Helper()
	out, err := must(client.NewSession()).Output(command)
	check(t, err)
	return string(out)
}

func TestSSHDAdmitsOneKeyAndOneAccount(t *testing.T) {
	dir := openDir(t, awkwardPath(t))
	s := startSSHD(t, dir)
	old := authorizeNewKey(t, s, "")
	login(t, s.Addr(), s.HostKey(), old)
	key := authorizeNewKey(t, s, `restrict,from="127.0.0.1"`)
	wantError(t, s.Authorize("nonsense"), "exactly one line")
	wantError(t, s.Authorize(strings.Repeat(string(ssh.MarshalAuthorizedKey(old.PublicKey())), 2)), "exactly one line")

	_, err := dial(s.Addr(), must(user.Current()).Username, s.HostKey(), old)
	wantError(t, err, "unable to authenticate")
	_, err = dial(s.Addr(), "daemon", s.HostKey(), key)
	wantError(t, err, "unable to authenticate")

	// Both keys outlast a restart.
	check(t, s.Stop())
	login(t, startSSHD(t, dir).Addr(), s.HostKey(), key)
}

func TestSSHDOffersSFTPButNoForwarding(t *testing.T) {
	s := startSSHD(t, openDir(t, t.TempDir()))
	client := login(t, s.Addr(), s.HostKey(), authorizeNewKey(t, s, ""))
	_, err := client.Dial("tcp", s.Addr())
	wantError(t, err, "administratively prohibited")
	_, err = client.Listen("tcp", "127.0.0.1:0")
	wantError(t, err, "denied")

	session := must(client.NewSession())
	in, out := must(session.StdinPipe()), must(session.StdoutPipe())
	check(t, session.RequestSubsystem("sftp"))
	const initPacket, versionPacket = 1, 2
	must(in.Write([]byte{0, 0, 0, 5, initPacket, 0, 0, 0, 3}))
	reply := make([]byte, 5)
	if _, err := io.ReadFull(out, reply); err != nil || reply[4] != versionPacket {
		t.Fatalf("sftp answered %v, %v", reply, err)
	}
}

func TestSessionsGetOnlyTheChosenVariables(t *testing.T) {
	const odd = `/a b/"c"\'d' #%h ${HOME}`
	t.Setenv("PATH", os.Getenv("PATH")+":/marker")
	t.Setenv("TMUX_TMPDIR", odd)
	t.Setenv("LC_TIME", "C")
	t.Setenv("LC_BROKEN", "x\nhush")
	t.Setenv("OWLMUX_SECRET", "hush")
	t.Setenv("OTHER", "hush")
	s := startSSHD(t, openDir(t, t.TempDir()))
	env := run(t, login(t, s.Addr(), s.HostKey(), authorizeNewKey(t, s, "")), "env")
	for _, want := range []string{":/marker", "TMUX_TMPDIR=" + odd + "\n", "LC_TIME=C\n", "HOME=/\n"} {
		if !strings.Contains(env, want) {
			t.Errorf("the session lacks %q", want)
		}
	}
	if strings.Contains(env, "hush") {
		t.Error("the session got more of our environment than it should")
	}
}

// startTmux starts a tmux server through client, and returns its pid.
func startTmux(t *testing.T, client *ssh.Client) int {
	t.Helper()
	socket := filepath.Join(t.TempDir(), "s")
	t.Cleanup(func() { _ = exec.Command("tmux", "-S", socket, "kill-server").Run() })
	out := run(t, client, fmt.Sprintf("tmux -S '%s' -f /dev/null new-session -d -P -F '#{pid}' cat", socket))
	return must(strconv.Atoi(strings.TrimSpace(out)))
}

func wantClosed(t *testing.T, addr string) {
	t.Helper()
	if conn, err := net.Dial("tcp", addr); err == nil {
		conn.Close()
		t.Fatal("something still listens")
	}
}

func TestTmuxSurvivesStop(t *testing.T) {
	s := startSSHD(t, openDir(t, t.TempDir()))
	client := login(t, s.Addr(), s.HostKey(), authorizeNewKey(t, s, ""))
	tmux := startTmux(t, client)
	sshd := must(strconv.Atoi(strings.TrimSpace(run(t, client, "exec sh -c 'echo $PPID'"))))
	check(t, s.Stop())
	_ = client.Wait()
	eventually(t, "sshd has ended", func() bool { return !alive(sshd) })
	wantClosed(t, s.Addr())
	if !alive(tmux) {
		t.Fatal("tmux ended with sshd")
	}
}

func TestTmuxSurvivesUs(t *testing.T) {
	dir := openDir(t, t.TempDir())
	s := startSSHD(t, dir)
	key := authorizeNewKey(t, s, "")
	check(t, s.Stop())
	check(t, dir.Close())

	h := startHost(t, dir.Path(), "sshd")
	addr := h.line(t)
	client := login(t, addr, s.HostKey(), key)
	tmux := startTmux(t, client)
	ours := descriptors(h.cmd.Process.Pid)
	for target := range descriptors(tmux) {
		if ours[target] {
			t.Errorf("tmux inherited %s", target)
		}
	}
	if bytes.Contains(must(os.ReadFile(fmt.Sprintf("/proc/%d/environ", tmux))), []byte("EMBEDDED_TEST")) {
		t.Error("tmux inherited our environment")
	}

	h.ctrlC(t)
	run(t, client, "true")
	h.kill()
	wantClosed(t, addr)
	client.Close()
	openDir(t, dir.Path())
	if !alive(tmux) {
		t.Fatal("tmux ended with us")
	}
}

// descriptors lists the files, pipes and sockets that a process has open.
func descriptors(pid int) map[string]bool {
	targets := map[string]bool{}
	for _, link := range must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))) {
		if target, err := os.Readlink(link); err == nil && target != os.DevNull && !strings.HasPrefix(target, "anon_inode:") {
			targets[target] = true
		}
	}
	return targets
}

func TestSSHDExplainsWhyItCannotStart(t *testing.T) {
	_, err := openDir(t, filepath.Join(t.TempDir(), "a*")).StartSSHD(zerolog.Nop())
	wantError(t, err, "choose another with --data")

	dir := openDir(t, t.TempDir())
	s := startSSHD(t, dir)
	check(t, s.Stop())
	check(t, s.files.write(hostKeyFile, nil))
	_, err = dir.StartSSHD(zerolog.Nop())
	wantError(t, err, "is damaged")

	t.Setenv("PATH", t.TempDir())
	replace(t, &sshdPaths, nil)
	_, err = dir.StartSSHD(zerolog.Nop())
	wantError(t, err, "install the package openssh-server")
}
