package embedded

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/crypto/ssh"
)

const (
	maxSSHConnections = 64 // further ones wait their turn
	hangUpLimit       = time.Second
	acceptRetry       = 100 * time.Millisecond
)

// Ordinary users seldom have these on PATH.
var sshdPaths = []string{"/usr/sbin/sshd", "/usr/local/sbin/sshd"}

// SSHD is a private OpenSSH server on loopback, for the current account alone.
//
// The listener is ours, and each connection gets its own `sshd -i`. So no port
// can collide, and nothing is left listening however we end.
type SSHD struct {
	program  string
	files    sshdFiles
	hostKey  ssh.PublicKey
	listener *net.TCPListener
	log      zerolog.Logger
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

// StartSSHD starts listening, on a different port each time. The host key and
// the authorized key are kept from one start to the next.
func (d *Dir) StartSSHD(log zerolog.Logger) (_ *SSHD, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot start the private sshd: %w", err)
		}
	}()
	s := &SSHD{files: sshdFiles(filepath.Join(d.path, "sshd")), log: log.With().Str("program", "sshd").Logger()}
	if s.program, err = findSSHD(); err != nil {
		return nil, err
	}
	if s.hostKey, err = s.files.prepare(); err != nil {
		return nil, err
	}
	if out, err := s.command("-t").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s -t: %w: %s; fix that, or run without --local", s.program, err, strings.TrimSpace(string(out)))
	}
	if s.listener, err = net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	for range maxSSHConnections {
		s.running.Go(func() { s.accept(ctx) })
	}
	return s, nil
}

// Addr is the address to dial, as 127.0.0.1:port.
func (s *SSHD) Addr() string { return s.listener.Addr().String() }

// HostKey is the server's Ed25519 host key.
func (s *SSHD) HostKey() ssh.PublicKey { return s.hostKey }

// Authorize makes these authorized_keys lines the only ones, for every later login.
func (s *SSHD) Authorize(authorizedKeysLines ...string) error {
	var text []byte
	for _, line := range authorizedKeysLines {
		line = strings.TrimSpace(line)
		if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line)); err != nil || strings.ContainsAny(line, "\r\n") {
			return errors.New("cannot authorize the key: give exactly one line in the authorized_keys format")
		}
		text = append(text, line+"\n"...)
	}
	if err := s.files.write(authorizedKeysFile, text); err != nil {
		return fmt.Errorf("cannot authorize the key: %w", err)
	}
	return nil
}

// Stop closes the listener and every connection. What a session left running,
// such as a tmux server, lives on. It may be called again.
func (s *SSHD) Stop() error {
	s.cancel()
	err := s.listener.Close()
	s.running.Wait()
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}

// accept serves one connection after another, until Stop.
func (s *SSHD) accept(ctx context.Context) {
	for {
		conn, err := s.listener.AcceptTCP()
		if err == nil {
			err = s.serve(ctx, conn)
		}
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			s.log.Error().Err(err).Msg("cannot serve an SSH connection")
			time.Sleep(acceptRetry)
		}
	}
}

func (s *SSHD) serve(ctx context.Context, conn *net.TCPConn) error {
	defer conn.Close()
	socket, err := conn.File()
	if err != nil {
		return err
	}
	defer socket.Close()
	cmd := s.command("-i", "-e")
	cmd.Stdin, cmd.Stdout = socket, socket
	sshd, err := startChild(cmd, syscall.SIGTERM, func(line string) { s.log.Debug().Msg(line) })
	if err != nil {
		return err
	}
	select {
	case <-sshd.done:
	case <-ctx.Done():
	}
	// Unlike a signal, a shutdown reaches every sshd process on the socket.
	_ = conn.CloseWrite()
	_ = conn.CloseRead()
	_ = sshd.stop(syscall.SIGTERM, hangUpLimit) // it fails on any disconnect
	return nil
}

// command prepares sshd to run with nothing of our environment.
func (s *SSHD) command(args ...string) *exec.Cmd {
	if os.Geteuid() == 0 {
		// Root's sshd needs this empty directory, which Debian has only while
		// the system's own runs. If it stays missing, sshd says so.
		_ = os.Mkdir("/run/sshd", 0o755)
	}
	cmd := exec.Command(s.program, append(args, "-f", s.files.path(configFile))...)
	cmd.Dir = "/"
	cmd.Env = []string{}
	return cmd
}

func findSSHD() (string, error) {
	for _, name := range append([]string{"sshd"}, sshdPaths...) {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("sshd is not installed; install the package openssh-server, or run without --local")
}
