package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/rs/zerolog"
)

const (
	postgresUser = "owlmux"
	postgresPort = "5432" // only names the socket

	// clientDefaults are spelled out, or pgx would take them from PG* variables.
	clientDefaults = "sslmode=disable&sslnegotiation=postgres&channel_binding=disable&require_auth=none" +
		"&target_session_attrs=any&timezone=UTC&options="

	// fastShutdown ends every session, and leaves nothing to recover.
	fastShutdown = syscall.SIGINT
)

const (
	pollInterval  = 5 * time.Millisecond
	leftoverGrace = 2 * time.Second  // for an earlier start's processes to end by themselves
	leftoverLimit = 15 * time.Second // for them to be gone, once killed
	shutdownLimit = 10 * time.Second
	firstRestart  = 100 * time.Millisecond
	lastRestart   = 5 * time.Second
)

// postgresSettings go on the command line, where no file can override them.
var postgresSettings = []string{
	"listen_addresses=",
	"port=" + postgresPort,
	"unix_socket_directories=" + inheritedDir,
	"unix_socket_permissions=0700",
	"fsync=on",
	"synchronous_commit=on",
	// systemd empties a user's share of /dev/shm when they log out.
	"dynamic_shared_memory_type=mmap",

	// Even the first line of an ERROR can quote a value, so only the client
	// hears of those: in this setting's order, LOG ranks above ERROR.
	"log_min_messages=log",
	"log_min_error_statement=panic",
	"log_error_verbosity=terse",
	"log_statement=none",
	"log_parameter_max_length=0",
	"log_parameter_max_length_on_error=0",
	"log_checkpoints=off",
	"log_destination=stderr",
	"logging_collector=off",
	"log_line_prefix=",
}

// Postgres is a private PostgreSQL server, restarted whenever it ends unasked.
type Postgres struct {
	cluster  *cluster
	settings []string
	log      zerolog.Logger
	url      string
	stop     func() error
}

// StartPostgres runs the cluster in the data directory, creating it first if
// need be, and returns once it accepts connections. ctx bounds only that wait.
func (d *Dir) StartPostgres(ctx context.Context, log zerolog.Logger) (p *Postgres, err error) {
	if !HasPostgres(d.path) {
		err = d.createCluster(ctx, func(*cluster) error { return nil })
	}
	if err == nil {
		err = d.CheckPostgres(ctx)
	}
	if err != nil {
		return nil, err
	}
	return d.cluster.start(ctx, log)
}

// BuildPostgres creates the cluster, which appears in the data directory only once fill has succeeded.
func (d *Dir) BuildPostgres(ctx context.Context, log zerolog.Logger, fill func(*Postgres) error) error {
	return d.createCluster(ctx, func(draft *cluster) error {
		// A table that is filled in the transaction that emptied it is then written once, and not also to the log.
		p, err := draft.start(ctx, log, "wal_level=minimal", "max_wal_senders=0")
		if err != nil {
			return err
		}
		return errors.Join(fill(p), p.Stop())
	})
}

// ReachPostgres returns a way to the cluster that another process runs. The URL is valid in this one until release.
func ReachPostgres(dataDir string) (url string, release func() error, err error) {
	return reach(PostgresDir(dataDir))
}

// reach opens our own short way to a cluster's socket. It holds no lock.
func reach(cluster string) (url string, release func() error, err error) {
	dir, err := os.Open(cluster)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("postgres://%s@/postgres?host=/proc/self/fd/%d&port=%s&%s", postgresUser, dir.Fd(), postgresPort, clientDefaults), dir.Close, nil
}

func (c *cluster) start(ctx context.Context, log zerolog.Logger, settings ...string) (*Postgres, error) {
	url, release, err := reach(c.path)
	if err != nil {
		return nil, err
	}
	p := &Postgres{cluster: c, settings: slices.Concat(postgresSettings, settings), url: url, log: log.With().Str("program", "postgres").Logger()}
	server, err := p.launch(ctx)
	if err != nil {
		_ = release()
		return nil, fmt.Errorf("cannot start the private PostgreSQL in %s: %w", c.path, err)
	}

	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	result := make(chan error, 1)
	go func() { result <- p.supervise(running, server) }()
	p.stop = sync.OnceValue(func() error {
		cancel()
		return errors.Join(<-result, release())
	})
	return p, nil
}

// URL is a connection string for pgx, valid in this process until Stop.
func (p *Postgres) URL() string { return p.url }

// Stop shuts the server down and waits for it. It may be called again.
func (p *Postgres) Stop() error { return p.stop() }

func (p *Postgres) supervise(ctx context.Context, server *child) error {
	for {
		select {
		case <-server.done:
		case <-ctx.Done():
			if err := server.stop(fastShutdown, shutdownLimit); err != nil {
				return fmt.Errorf("PostgreSQL did not stop cleanly, and will recover at the next start: %w", err)
			}
			return nil
		}
		p.log.Warn().Err(server.err).Msg("PostgreSQL ended; restarting it")
		if server = p.relaunch(ctx); server == nil {
			return nil
		}
		p.log.Info().Msg("PostgreSQL is back")
	}
}

// relaunch tries until it succeeds, or returns nil once ctx has ended.
func (p *Postgres) relaunch(ctx context.Context) *child {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = firstRestart, lastRestart
	server, _ := backoff.Retry(ctx, func() (*child, error) { return p.launch(ctx) },
		backoff.WithBackOff(delays), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) {
			p.log.Error().Err(err).Msg("cannot restart PostgreSQL; trying again")
		}))
	return server
}

// launch starts one server process and waits until it is ready.
func (p *Postgres) launch(ctx context.Context) (*child, error) {
	dir, err := claim(ctx, p.cluster.path)
	if err != nil {
		return nil, err
	}
	defer dir.Close() // from here on, the server's processes alone hold the claim
	if err := clearStaleLocks(dir); err != nil {
		return nil, err
	}
	args := []string{"-D", inheritedDir}
	for _, setting := range p.settings {
		args = append(args, "-c", setting)
	}
	cmd := p.cluster.command(context.WithoutCancel(ctx), "postgres", args...)
	cmd.ExtraFiles = []*os.File{dir}
	server, err := startChild(cmd, fastShutdown, p.logLine)
	if err != nil {
		return nil, err
	}
	for {
		if _, ready := readPidFile(p.cluster.path); ready {
			return server, nil
		}
		select {
		case <-server.done:
			return nil, fmt.Errorf("it ended while starting (%s is that directory): %w", inheritedDir, cmp.Or(server.err, errShutDown))
		case <-ctx.Done():
			_ = server.stop(fastShutdown, shutdownLimit)
			return nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

var errShutDown = errors.New("something told it to shut down")

func (p *Postgres) logLine(line string) {
	level := zerolog.WarnLevel
	if strings.HasPrefix(line, "LOG:") || strings.HasSuffix(line, "due to administrator command") {
		level = zerolog.DebugLevel
	}
	p.log.WithLevel(level).Msg(line)
}
