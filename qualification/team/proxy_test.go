package team

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

// sshUser has an SSH key of their own for the Machine "m", and reaches it only through the proxy.
type sshUser struct {
	t           testing.TB
	dir, secret string
}

func newSSHUser(t testing.TB, m *rig.Machine, through *rig.Server, secret string) sshUser {
	u := sshUser{t, rig.TempDir(t), secret}
	_, private, _ := ed25519.GenerateKey(nil)
	own := ssh.MarshalAuthorizedKey(rig.Must(ssh.NewSignerFromKey(private))(t).PublicKey())
	rig.Check(t, m.SSHD.Authorize(string(own)))
	for name, content := range map[string]string{
		"key":   string(pem.EncodeToMemory(rig.Must(ssh.MarshalPrivateKey(private, ""))(t))),
		"hosts": "m " + string(ssh.MarshalAuthorizedKey(m.SSHD.HostKey())),
		"config": fmt.Sprintf("User %s\nIdentityFile %[2]s/key\nUserKnownHostsFile %[2]s/hosts\nBatchMode yes\nExitOnForwardFailure yes\n"+
			"Host m\nProxyCommand %s/owlmux-server proxy --server %s %%h\n", rig.Account(t), u.dir, rig.BinDir(), through.URL),
	} {
		rig.Check(t, os.WriteFile(filepath.Join(u.dir, name), []byte(content), 0o600))
	}
	return u
}

func (u sshUser) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), program, append([]string{"-F", filepath.Join(u.dir, "config")}, args...)...)
	cmd.Env, cmd.Dir = rig.Environment("OWLMUX_API_KEY="+u.secret, "SHELL=/bin/sh"), u.dir
	return cmd
}

func (u sshUser) run(program string, args ...string) string {
	u.t.Helper()
	out, err := u.command(program, args...).CombinedOutput()
	if err != nil {
		u.t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return string(out)
}

// newProxied returns two nodes, of which the first owns a Machine whose sshd forwards ports.
func newProxied(t testing.TB) (c *rig.Cluster, m *rig.Machine, link *rig.Proxy) {
	c = rig.NewCluster(t, 2)
	m = c.Nodes[0].AddMachine("m", rig.NewTmux(t))
	link = rig.NewProxy(t, "tcp", c.Nodes[0].API.URL.Host)
	m.SSHD = rig.NewSSHD(t, "DisableForwarding yes", "DisableForwarding no")
	m.SSHDAddr, m.ServerURL = m.SSHD.Addr(), "http://"+link.Addr
	m.Connect()
	return c, m, link
}

func TestRealSSHThroughTheProxy(t *testing.T) {
	t.Parallel()
	c, m, link := newProxied(t)
	a, b := c.Nodes[0], c.Nodes[1]
	grant := func(name string) string {
		return rig.Must(a.API.AddKey(t.Context(), access.KeySpec{Name: &name, Role: new(access.Viewer), Proxy: new(true)}))(t).Secret
	}

	for _, node := range c.Nodes {
		t.Run("through "+node.Name, func(t *testing.T) {
			u := newSSHUser(t, m, node, grant(node.Name))
			rig.WantEqual(t, "ssh", u.run("ssh", "m", "echo hello"), "hello\n")

			content := make([]byte, 5<<20)
			_, _ = rand.Read(content)
			rig.Check(t, os.WriteFile(filepath.Join(u.dir, "sent"), content, 0o600))
			u.run("scp", "sent", "m:"+u.dir+"/there")
			u.run("scp", "m:"+u.dir+"/there", "back")
			rig.WantEqual(t, "scp, both ways", bytes.Equal(rig.Must(os.ReadFile(filepath.Join(u.dir, "back")))(t), content), true)
			ends := endings(t, a, node.Name, 3)
			rig.WantEqual(t, "audited", ends[0].Kind == "proxy" && ends[0].Out > 5<<20 && ends[1].In > 5<<20 && strings.HasPrefix(ends[2].Why, "closed/"), true)

			// The far end of the forward is the node's own health check.
			var complaint bytes.Buffer
			socket := filepath.Join(u.dir, "forward")
			forward := u.command("ssh", "-N", "-L", socket+":"+a.API.URL.Host, "m")
			forward.Stderr = &complaint
			rig.Check(t, forward.Start())
			var conn net.Conn
			rig.Eventually(t, "ssh -L listens", func() bool { conn, _ = net.Dial("unix", socket); return conn != nil })
			defer conn.Close()
			rig.Must(io.WriteString(conn, "GET /health HTTP/1.0\r\n\r\n"))(t)
			rig.WantEqual(t, "ssh -L", strings.HasSuffix(string(rig.Must(io.ReadAll(conn))(t)), "ok\n"), true)

			b.In(t).CLI("", "keys", "change", node.Name, "--no-proxy").Succeeds()
			rig.WantEqual(t, "ssh ends, and is told why", forward.Wait() != nil && strings.Contains(complaint.String(), "[revoked]"), true)
			rig.WantEqual(t, "reason", endings(t, a, node.Name, 4)[0].Why, "revoked/key_narrowed")
		})
	}

	// hold keeps a connection open, and returns once sshd has spoken or it was refused.
	hold := func(secret string) (result chan error) {
		in, _ := io.Pipe()
		banner, out := io.Pipe()
		result = make(chan error, 1)
		go func() {
			result <- holding(b, secret).Proxy(t.Context(), "m", in, out)
			_ = out.Close()
		}()
		_, _ = banner.Read(make([]byte, 4096))
		return result
	}
	t.Run("its rate, its number, and a fence", func(t *testing.T) {
		hasty := holding(b, grant("hasty"))
		var err error
		rig.Eventually(t, "it is refused", func() bool {
			err = hasty.Proxy(t.Context(), "m", strings.NewReader("SSH-1.0-old\n"), io.Discard)
			return err != nil
		})
		rig.WantProblem(t, err, problem.RateLimited)
		rig.WantEqual(t, "retry_after", problem.From(err).RetryAfter, 1)

		keys := []string{grant("one"), grant("two")}
		var held []chan error
		for i := range 32 {
			if held = append(held, hold(keys[i/16])); i == 15 {
				rig.WantProblem(t, holding(b, keys[0]).Proxy(t.Context(), "m", strings.NewReader(""), io.Discard), problem.LimitReached)
			}
		}
		rig.WantProblem(t, <-hold(grant("three")), problem.LimitReached)
		link.Steer("127.0.0.1:1")
		b.In(t).CLI("", "fence", "a").Succeeds()
		for _, result := range held {
			rig.WantEqual(t, "it ends with an error", <-result != nil, true)
		}
		rig.WantEqual(t, "reason", endings(t, b, "one", 16)[0].Why, "fence/operator")
	})
}
