package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const versionFile = "PG_VERSION"

// A cluster is a PostgreSQL data directory, and the programs that can run it.
type cluster struct {
	path string
	programs
}

// PostgresDir is where a data directory keeps its cluster.
func PostgresDir(dataDir string) string { return filepath.Join(dataDir, "postgres") }

// HasPostgres reports whether a data directory holds a cluster.
func HasPostgres(dataDir string) bool {
	_, err := os.Stat(filepath.Join(PostgresDir(dataDir), versionFile))
	return err == nil
}

// CheckPostgres fails if the data directory holds a cluster that cannot be run here. It changes nothing.
func (d *Dir) CheckPostgres(ctx context.Context) (err error) {
	if d.cluster != nil || !HasPostgres(d.path) {
		return nil
	}
	if d.cluster, err = openCluster(ctx, PostgresDir(d.path)); err != nil {
		return fmt.Errorf("cannot use the private database in %s: %w", PostgresDir(d.path), err)
	}
	return nil
}

func openCluster(ctx context.Context, path string) (*cluster, error) {
	text, err := os.ReadFile(filepath.Join(path, versionFile))
	if err != nil {
		return nil, err
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || major <= 0 {
		return nil, errors.New("its file PG_VERSION is damaged; move the directory away, and restore a backup")
	}
	account, err := clusterAccount(path)
	if err != nil {
		return nil, err
	}
	p, err := programsOf(ctx, major, account)
	if err != nil {
		return nil, err
	}
	return &cluster{path: path, programs: p}, nil
}

// createCluster builds the cluster beside its place and then renames it, so that
// an interruption leaves only a draft, which the next attempt discards.
func (d *Dir) createCluster(ctx context.Context, fill func(draft *cluster) error) error {
	path := PostgresDir(d.path)
	draft, err := draftCluster(ctx, path)
	if err != nil {
		return fmt.Errorf("cannot create the private database in %s: %w", path, err)
	}
	if err := fill(draft); err != nil {
		return errors.Join(err, discardDraft(context.WithoutCancel(ctx), draft.path))
	}
	// Unlike os.Rename, this replaces an empty directory.
	if err := syscall.Rename(draft.path, path); err != nil {
		return fmt.Errorf("move %s into place: %w", draft.path, err)
	}
	d.cluster = &cluster{path: path, programs: draft.programs}
	return SyncDir(d.path)
}

func draftCluster(ctx context.Context, path string) (*cluster, error) {
	draft, err := planCluster(ctx, path)
	if err == nil {
		err = discardDraft(ctx, draft.path)
	}
	if err != nil {
		return nil, err
	}
	return draft, draft.initdb(ctx, draft.path)
}

// planCluster changes nothing.
func planCluster(ctx context.Context, path string) (*cluster, error) {
	if entries, _ := os.ReadDir(path); len(entries) > 0 {
		return nil, errors.New("it holds files but no PG_VERSION; move it away, and then restore a backup or start afresh")
	}
	account, err := newClusterAccount()
	if err != nil {
		return nil, err
	}
	draft := &cluster{path: path + ".new"}
	draft.programs, err = preferredPrograms(ctx, account)
	return draft, err
}

func discardDraft(ctx context.Context, draft string) error {
	dir, err := claim(ctx, draft)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer dir.Close()
	return os.RemoveAll(draft)
}

func (p programs) initdb(ctx context.Context, path string) error {
	if err := os.Mkdir(path, 0o700); err != nil {
		return err
	}
	if p.account != nil {
		if err := os.Chown(path, int(p.account.Uid), int(p.account.Gid)); err != nil {
			return err
		}
	}
	dir, err := claim(ctx, path)
	if err != nil {
		return err
	}
	defer dir.Close()
	// Trust is enough: whoever can reach the socket can read the files beside it.
	cmd := p.command(ctx, "initdb", "--pgdata", inheritedDir, "--username", postgresUser,
		"--encoding=UTF8", "--locale=C", "--auth-local=trust", "--auth-host=reject", "--data-checksums")
	cmd.ExtraFiles = []*os.File{dir}
	initdb, err := startChild(cmd, syscall.SIGKILL, func(string) {})
	if err != nil {
		return err
	}
	<-initdb.done
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return initdb.err
}
