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

// A cluster is a PostgreSQL data directory, and the programs that can run it.
type cluster struct {
	path string
	programs
}

// openCluster returns the cluster at path, creating it if there is none. One
// that cannot be run is left untouched.
func openCluster(ctx context.Context, path string) (*cluster, error) {
	text, err := os.ReadFile(filepath.Join(path, "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		return createCluster(ctx, path)
	}
	if err != nil {
		return nil, err
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || major <= 0 {
		return nil, errors.New("its file PG_VERSION is damaged; restore the directory from a backup")
	}
	account, err := clusterAccount(path)
	if err != nil {
		return nil, err
	}
	p, err := findPrograms(ctx, major, account)
	return &cluster{path: path, programs: p}, err
}

// createCluster builds the cluster beside path and then renames it, so that an
// interrupted first start leaves only a draft, which the next one discards.
func createCluster(ctx context.Context, path string) (*cluster, error) {
	if entries, _ := os.ReadDir(path); len(entries) > 0 {
		return nil, errors.New("it holds files but no PG_VERSION; restore it from a backup, or move it away to start afresh")
	}
	account, err := newClusterAccount()
	if err != nil {
		return nil, err
	}
	p, err := findPrograms(ctx, 0, account)
	if err != nil {
		return nil, err
	}
	draft := path + ".new"
	if err := discardDraft(ctx, draft); err != nil {
		return nil, err
	}
	if err := p.initdb(ctx, draft); err != nil {
		return nil, fmt.Errorf("create the database: %w", err)
	}
	// Unlike os.Rename, this replaces an empty directory.
	if err := syscall.Rename(draft, path); err != nil {
		return nil, fmt.Errorf("move %s into place: %w", draft, err)
	}
	return &cluster{path: path, programs: p}, SyncDir(filepath.Dir(path))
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
