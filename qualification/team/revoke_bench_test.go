package team

import (
	"crypto/rand"
	mathrand "math/rand/v2"
	"net"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/qualification/rig"
)

// From the request at one node to the end of the last stream at the other, with the default lease.
func BenchmarkRevocation(b *testing.B) {
	o := newOffice(b)
	o.a.CLI("", "limits", "--per-key", "10000", "--per-machine", "10000").Succeeds()
	revoke := func(name string, tabs int, fault func() (mend func())) {
		rig.Sample(b, name, func() time.Duration {
			o.b.WaitOnline("m", 0)
			rig.Eventually(b, "the owner serves", func() bool { _, err := o.a.API.Sessions(b.Context(), "m"); return err == nil })
			holder := rand.Text()
			key := issue(b, o.b, holder, access.Operator)
			open := make([]*rig.Tab, tabs)
			for i := range open {
				open[i] = o.watch(b, o.a, key)
			}
			// It falls anywhere between two of the owner's askings.
			<-time.After(mathrand.N(2 * time.Second))
			defer fault()()
			start := time.Now()
			go func() { _, _ = o.b.API.RevokeKey(b.Context(), holder) }()
			for _, tab := range open {
				tab.Wait("it ends", func(v *rig.View) bool { return v.End != nil })
			}
			return time.Since(start)
		})
	}
	none := func() func() { return func() {} }
	revoke("notified", 1, none)
	revoke("notified, 250 tabs", 250, none)
	revoke("notification dropped", 1, o.a.Peer.Silence)
	revoke("owner without database", 1, o.a.DB.Silence)
}

// ssh and scp through the proxy at the owner, beside the same straight to sshd.
func BenchmarkProxy(b *testing.B) {
	c, m, _ := newProxied(b)
	u := newSSHUser(b, m, c.Nodes[0], c.Nodes[0].API.Key)
	host, port, _ := net.SplitHostPort(m.SSHD.Addr())
	for _, way := range []struct {
		name    string
		options []string
	}{{"proxy", nil}, {"direct", []string{"-oProxyCommand=none", "-oHostKeyAlias=m", "-oHostName=" + host, "-oPort=" + port}}} {
		rig.Measure(b, "ssh true, "+way.name, nil, func() { u.run("ssh", append(way.options, "m", "true")...) })
	}
}

// What access costs a request.
func BenchmarkAccess(b *testing.B) {
	o := newOffice(b)
	key, ctx := issue(b, o.a, "ann", access.Operator, "m"), b.Context()
	for name, secret := range map[string]string{"the Deployment's key": o.a.API.Key, "a named key": key} {
		rig.Measure(b, "list Machines, "+name, nil, func() { rig.Must(holding(o.a, secret).Machines(ctx))(b) })
		o.watch(b, o.a, secret)
		rig.Measure(b, "attach, "+name, nil, func() { o.watch(b, o.a, secret).Close() })
	}
}
