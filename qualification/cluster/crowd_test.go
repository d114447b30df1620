package cluster

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"
	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"

	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/qualification/rig"
)

// crowd is many real relays in this process. Their Machines are written straight
// into the database.
type crowd struct {
	t    testing.TB
	size int
	stop func()
	// targets are dialled in turn, as by a load balancer with no health checks.
	targets atomic.Pointer[[]*rig.Server]
	dials   atomic.Int64
	// files makes a dial wait at this process's limit on open files, which a relay on its own never meets.
	files chan struct{}

	mu         sync.Mutex
	admissions int
	// gaps holds each time from a relay's loss of its link to its next admission.
	gaps []time.Duration
}

// newCrowd sends every relay to the first node.
func newCrowd(t testing.TB, cluster *rig.Cluster, size int) *crowd {
	return crowdOf(t, cluster, addMachines(t, cluster.DB.Pool(), "crowd-", size), noSSHD)
}

// noSSHD is for relays through which nobody logs in.
const noSSHD = "127.0.0.1:1"

var crowdKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

// addMachines writes active Machines, named with a prefix and a number, whose relays have crowdKey.
func addMachines(t testing.TB, db *pgxpool.Pool, prefix string, count int) (machines []uuid.UUID) {
	public, _ := crowdKey.Public().(ed25519.PublicKey)
	rig.Check(t, db.QueryRow(t.Context(), `
		WITH added AS (
			INSERT INTO machines (id, name, account, tmux_socket, tmux_path, credential_id, state, relay_key, host_key)
			SELECT gen_random_uuid(), $4::text || n, 'nobody', '', '', id, 'active', $2, $3 FROM credentials, generate_series(1, $1) n RETURNING id),
		routed AS (INSERT INTO routes (machine_id) SELECT id FROM added)
		SELECT array_agg(id) FROM added`, count, []byte(public), rig.Must(ssh.NewPublicKey(public))(t).Marshal(), prefix).Scan(&machines))
	return machines
}

func crowdOf(t testing.TB, cluster *rig.Cluster, machines []uuid.UUID, sshd string) *crowd {
	var limit syscall.Rlimit
	rig.Check(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	c := &crowd{t: t, size: len(machines), files: make(chan struct{}, min(limit.Cur, 1<<20)*9/10)}
	c.sendTo(cluster.Nodes[0])
	state := relay.State{Server: "http://owl.invalid", SSHD: sshd, Seed: crowdKey.Seed()}
	state.Deployment = rig.Must(cluster.Nodes[0].API.Deployment(t.Context()))(t).ID

	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	c.stop = func() { stop(); running.Wait() }
	t.Cleanup(c.stop)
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
	select {
	case c.files <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// From a single address, the kernel's search for a free port would cost more than the relay.
	dial := int(c.dials.Add(1))
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 1, byte(1+dial%250))}, Control: choosePortLate}
	conn, err := dialer.DialContext(ctx, network, targets[dial%len(targets)].API.URL.Host)
	if err != nil {
		<-c.files
		return nil, err
	}
	return crowdConn{conn, sync.OnceFunc(func() { <-c.files })}, nil
}

func choosePortLate(_, _ string, socket syscall.RawConn) error {
	return socket.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_BIND_ADDRESS_NO_PORT, 1) })
}

type crowdConn struct {
	net.Conn
	closed func()
}

func (c crowdConn) Close() error {
	defer c.closed()
	return c.Conn.Close()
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

func TestLastNodeStopsWithoutReleasingItsMachinesOneByOne(t *testing.T) {
	c := rig.NewCluster(t, 1)
	node, crowd := c.Nodes[0], newCrowd(t, c, 160)
	crowd.waitAllAt(node)
	lock := rig.Must(c.DB.Pool().Begin(t.Context()))(t)
	defer func() { _ = lock.Rollback(context.Background()) }()
	rig.Must(lock.Exec(t.Context(), `SELECT FROM routes FOR UPDATE`))(t)
	node.Signal(syscall.SIGTERM)
	node.Succeeds()
	var held int
	rig.Check(t, lock.QueryRow(t.Context(), `SELECT count(*) FROM routes WHERE lease_left(owner) IS NOT NULL`).Scan(&held))
	rig.WantEqual(t, "Machines that another node would wait for", held, 0)
}

// newReachableCrowd is a crowd whose Machines all lead to one tmux. It returns the ways to their sshds, each of which serves 50.
func newReachableCrowd(t testing.TB, c *rig.Cluster, size int) (ways []*rig.Proxy) {
	node, db, tmux := c.Nodes[0], c.DB.Pool(), rig.NewTmux(t)
	tmux.NewShell("work")
	for machines := range slices.Chunk(addMachines(t, db, "crowd-", size), 50) {
		sshd := rig.NewSSHD(t)
		rig.Check(t, sshd.Authorize(rig.Must(node.API.Credentials(t.Context()))(t)[0].AuthorizedKey))
		rig.Must(db.Exec(t.Context(), `UPDATE machines SET account = $2, tmux_socket = $3, tmux_path = $4, host_key = $5 WHERE id = ANY ($1)`,
			machines, rig.Account(t), tmux.Socket, tmux.Binary, sshd.HostKey().Marshal()))(t)
		ways = append(ways, rig.NewProxy(t, "tcp", sshd.Addr()))
		crowdOf(t, c, machines, ways[len(ways)-1].Addr)
	}
	rig.Eventually(t, "the node owns them all", func() bool { return node.Node(node.Name).Machines == size })
	return ways
}

func TestOverviewLogsInToNoMoreMachinesThanItsLimit(t *testing.T) {
	c := rig.NewCluster(t, 1)
	node := c.Nodes[0]
	addMachines(t, c.DB.Pool(), "away-", 3)
	var logins atomic.Int64
	newReachableCrowd(t, c, 3)[0].Tap(func() rig.Tap {
		logins.Add(1)
		return func(bool, []byte) {}
	})
	for _, want := range []struct {
		limit, machines string
		logins          int64
	}{{"2", "[{crowd-1} {crowd-2}]", 2}, {"4", "[{away-1} {crowd-1} {crowd-2} {crowd-3}]", 3}} {
		overview := node.CLI("", "overview", "--json", "--limit", want.limit)
		var read []struct{ Machine string }
		rig.Check(t, json.Unmarshal([]byte(overview.Succeeds()), &read))
		overview.WaitFor(want.limit + " of 6 Machines")
		rig.WantEqual(t, "the Machines read", fmt.Sprint(read), want.machines)
		rig.WantEqual(t, "logins", logins.Load(), want.logins)
	}
}
