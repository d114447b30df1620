package target

import (
	"crypto/ed25519"
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/problem"
)

func TestVisitsInALoopStayUnderPenalties(t *testing.T) {
	key, _ := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	for name, c := range map[string]struct {
		key    ssh.Signer
		charge time.Duration
		want   problem.Code
	}{"refused": {key, 5 * time.Second, problem.SSHDenied}, "proxy-only": {nil, time.Second, problem.ProxyOnly}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var trials Trials
				var penalty time.Time
				dial := func() (net.Conn, error) {
					owed := max(time.Until(penalty), 0) + c.charge
					if penalty = time.Now().Add(owed); owed > 10*time.Second {
						t.Errorf("sshd's penalty stands at %s", owed)
					}
					return refuser(key), nil
				}
				for range 20 {
					if _, err := trials.Visit(t.Context(), Login{Key: c.key, HostKey: key.PublicKey()}, dial); !problem.Is(err, c.want) {
						t.Fatalf("got %v, want %s", err, c.want)
					}
				}
			})
		})
	}
}

// refuser is an SSH server that knows no key. A real sshd cannot live on the test's clock.
func refuser(hostKey ssh.Signer) net.Conn {
	config := &ssh.ServerConfig{PublicKeyCallback: func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) { return nil, errors.New("no") }}
	config.AddHostKey(hostKey)
	client, near := net.Pipe()
	far, server := net.Pipe()
	// Both ends speak first, and a pipe alone has no buffer.
	for _, way := range [][2]net.Conn{{near, far}, {far, near}} {
		go func() {
			_, _ = io.Copy(way[0], way[1])
			_ = way[0].Close()
		}()
	}
	go func() { _, _, _, _ = ssh.NewServerConn(server, config) }()
	return client
}
