package cluster

import (
	"context"
	"crypto/ed25519"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/rs/zerolog"
	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/qualification/rig"
)

// crowd is many real relays in this process. Their Machines are written straight
// into the database, and nobody logs in to them.
type crowd struct {
	t    testing.TB
	size int
	// targets are dialled in turn, as by a load balancer with no health checks.
	targets atomic.Pointer[[]*rig.Server]
	dials   atomic.Int64

	mu         sync.Mutex
	admissions int
	// gaps holds each time from a relay's loss of its link to its next admission.
	gaps []time.Duration
}

// newCrowd sends every relay to the first node.
func newCrowd(t testing.TB, cluster *rig.Cluster, size int) *crowd {
	c := &crowd{t: t, size: size}
	c.sendTo(cluster.Nodes[0])
	pool := cluster.DB.Pool()
	public, key, _ := ed25519.GenerateKey(nil)
	state := relay.State{Server: "http://owl.invalid", SSHD: "127.0.0.1:1", Seed: key.Seed()}
	rig.Check(t, pool.QueryRow(t.Context(), `SELECT id FROM deployment`).Scan(&state.Deployment))
	var machines []uuid.UUID
	rig.Check(t, pool.QueryRow(t.Context(), `
		WITH added AS (
			INSERT INTO machines (id, name, account, tmux_socket, tmux_path, credential_id, state, relay_key, host_key)
			SELECT gen_random_uuid(), 'crowd-' || n, 'nobody', '', '', id, 'active', $2, $3 FROM credentials, generate_series(1, $1) n RETURNING id),
		routed AS (INSERT INTO routes (machine_id) SELECT id FROM added)
		SELECT array_agg(id) FROM added`, size, []byte(public), rig.Must(ssh.NewPublicKey(public))(t).Marshal()).Scan(&machines))

	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	t.Cleanup(func() { stop(); running.Wait() })
	for _, state.Machine = range machines {
		var lostAt atomic.Pointer[time.Time]
		runner := relay.Runner{State: state, Transport: &http.Transport{DialContext: c.dial, DisableKeepAlives: true}, Connected: func() { c.admitted(lostAt.Swap(nil)) }}
		log := zerolog.New(writerFunc(func() { lostAt.CompareAndSwap(nil, new(time.Now())) })).Level(zerolog.WarnLevel)
		running.Go(func() { _ = runner.Run(ctx, log) })
	}
	return c
}

type writerFunc func()

func (w writerFunc) Write(p []byte) (int, error) { w(); return len(p), nil }

func (c *crowd) sendTo(nodes ...*rig.Server) { c.targets.Store(&nodes) }

func (c *crowd) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	targets := *c.targets.Load()
	return new(net.Dialer).DialContext(ctx, network, targets[int(c.dials.Add(1))%len(targets)].API.URL.Host)
}

func (c *crowd) admitted(lostAt *time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.admissions++; lostAt != nil {
		c.gaps = append(c.gaps, time.Since(*lostAt))
	}
}

// waitAllAt waits until those nodes own every Machine, and returns the gaps since it last did.
func (c *crowd) waitAllAt(nodes ...*rig.Server) (gaps []time.Duration) {
	c.t.Helper()
	rig.Eventually(c.t, "every relay is admitted", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.admissions < c.size {
			return false
		}
		gaps, c.gaps, c.admissions = c.gaps, nil, 0
		return true
	})
	rig.Eventually(c.t, "the nodes own every Machine", func() bool {
		owned := 0
		for _, node := range nodes {
			owned += node.Node(node.Name).Machines
		}
		return owned == c.size
	})
	slices.Sort(gaps)
	return gaps
}

func TestDrainOfACrowdShowsProgressAndLosesNoMachine(t *testing.T) {
	c := rig.NewCluster(t, 3)
	crowd := newCrowd(t, c, rig.Rounds(320))
	crowd.waitAllAt(c.Nodes[0])
	crowd.sendTo(c.Nodes...)
	drain := c.Nodes[1].CLI("", "drain", "a")
	drain.Succeeds()
	drain.WaitFor("a: Machines left: ")
	rig.WantEqual(t, "Machines at the drained node", c.Nodes[2].Node("a").Machines, 0)
	crowd.waitAllAt(c.Nodes[1:]...)
}
