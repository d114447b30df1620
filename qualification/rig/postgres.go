package rig

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/pkg/embedded"
)

// Postgres is a database that a server reaches by URL, through a proxy.
type Postgres struct {
	*Proxy
	URL string

	t      testing.TB
	dir    *embedded.Dir
	server *embedded.Postgres
}

// NewPostgres starts an empty database.
func NewPostgres(t testing.TB) *Postgres {
	p := &Postgres{t: t, dir: Must(embedded.OpenDir(dataDir(t)))(t)}
	p.Start()
	t.Cleanup(func() {
		_ = p.server.Stop()
		_ = p.dir.Close()
	})
	p.Proxy = NewProxy(t, "unix", filepath.Join(p.dir.Path(), "postgres", ".s.PGSQL.5432"))
	p.URL = "postgres://owlmux@" + p.Addr + "/postgres?sslmode=disable"
	return p
}

// Start starts it again after Stop or Kill.
func (p *Postgres) Start() {
	p.server = Must(p.dir.StartPostgres(context.Background(), zerolog.Nop()))(p.t)
}

// Stop shuts it down cleanly.
func (p *Postgres) Stop() { Check(p.t, p.server.Stop()) }

// Kill is kill -9, after which it stays down.
func (p *Postgres) Kill() {
	KillPostgres(p.t, p.dir.Path())
	_ = p.server.Stop()
}

// Pool connects directly, past any fault in the proxy.
func (p *Postgres) Pool() *pgxpool.Pool {
	// The server's own URL names a file descriptor, which a restart can change.
	direct := "postgres://owlmux@/postgres?sslmode=disable&port=5432&host=" + filepath.Join(p.dir.Path(), "postgres")
	pool := Must(pgxpool.New(context.Background(), direct))(p.t)
	p.t.Cleanup(pool.Close)
	return pool
}

// NewDatabase creates another in the same server, and connects to it directly.
func (p *Postgres) NewDatabase() *pgxpool.Pool {
	first, name := p.Pool(), "d"+strings.ToLower(rand.Text())
	Must(first.Exec(context.Background(), `CREATE DATABASE `+name))(p.t)
	pool := Must(pgxpool.New(context.Background(), strings.Replace(first.Config().ConnString(), "/postgres?", "/"+name+"?", 1)))(p.t)
	p.t.Cleanup(pool.Close)
	return pool
}

// KillPostgres sends kill -9 to the private PostgreSQL of a data directory.
func KillPostgres(t testing.TB, dataDir string) {
	pid, _, _ := strings.Cut(string(Must(os.ReadFile(filepath.Join(dataDir, "postgres", "postmaster.pid")))(t)), "\n")
	Check(t, syscall.Kill(Must(strconv.Atoi(pid))(t), syscall.SIGKILL))
}

// Dump runs pg_dump on the private PostgreSQL of a data directory.
func Dump(t testing.TB, dataDir string) string {
	dump := exec.Command("pg_dump", "-h", filepath.Join(dataDir, "postgres"), "-p", "5432", "-U", "owlmux", "postgres")
	dump.Env = Environment()
	return string(Must(dump.Output())(t))
}
