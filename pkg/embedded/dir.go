// Package embedded owns the data directory and the private PostgreSQL and sshd
// that run under it, from the system's own binaries. It must not know what is
// stored in the one or who logs in to the other, and imports nothing of OwlMux.
//
//	DIR/lock          held by the one server that uses DIR
//	DIR/postgres/     the cluster, and its Unix socket
//	DIR/postgres.new/ the cluster, until it is created and filled
//	DIR/sshd/         host key, configuration and authorized key
package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const lockFile = "lock"

// ErrInUse says that another process has a data directory's lock.
var ErrInUse = errors.New("another server is using the data directory")

// Dir is a data directory that this process alone uses.
type Dir struct {
	path string
	lock *flock.Flock
	// cluster is nil until it has been checked.
	cluster *cluster
}

// OpenDir creates the directory if need be, closes it to other users and takes
// its lock. No child inherits the lock, so it ends exactly when we do.
func OpenDir(path string) (*Dir, error) {
	if err := CheckSystem(); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("find the data directory: %w", err)
	}
	if err := makePrivate(path); err != nil {
		return nil, fmt.Errorf("cannot use %s as the data directory: %w; choose another with --data", path, err)
	}
	lock := flock.New(filepath.Join(path, lockFile))
	held, err := lock.TryLock()
	// It may have met no user, but a command that asks whether there is one.
	for deadline := time.Now().Add(time.Second); err == nil && !held && !InUse(path) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
		held, err = lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data directory: %w; choose one on a writable local disk with --data", err)
	}
	if !held {
		return nil, fmt.Errorf("%w %s, or a backup or restore is; stop it, or choose another with --data", ErrInUse, path)
	}
	return &Dir{path: path, lock: lock}, nil
}

// Path is the directory's absolute path.
func (d *Dir) Path() string { return d.path }

// Close releases the lock. Stop what was started in the directory first.
func (d *Dir) Close() error { return d.lock.Close() }

func makePrivate(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if err := checkPrivate(info); err != nil {
		return err
	}
	return os.Chmod(path, 0o700)
}

func checkPrivate(info fs.FileInfo) error {
	if uid := owner(info).Uid; int(uid) != os.Geteuid() {
		return fmt.Errorf("it belongs to another account (%s)", AccountName(uid))
	}
	if info.Mode()&fs.ModeSticky != 0 {
		return fmt.Errorf("it is shared with other users (mode %v)", info.Mode())
	}
	return nil
}

// WriteFile replaces a file whole, and so that it survives a power cut.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, data, mode, renameio.WithTempDir(dir), renameio.WithStaticPermissions(mode)); err != nil {
		return err
	}
	return SyncDir(dir)
}

// SyncDir makes a directory's new entries survive a power cut.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
