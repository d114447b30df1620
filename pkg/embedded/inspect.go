package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// ErrTooLarge says that a cluster is not worth copying.
var ErrTooLarge = errors.New("it is too large to copy for a look")

// InUse reports whether a process has a data directory's lock. It creates nothing, and holds the lock only for an instant.
func InUse(dataDir string) bool {
	lock := flock.New(filepath.Join(dataDir, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Inspect fails where [OpenDir] would, and changes nothing. It returns the bytes that are free on that disk.
func Inspect(dataDir string) (free uint64, err error) {
	nearest := dataDir
	info, err := os.Stat(nearest)
	if err == nil {
		err = checkPrivate(info)
	}
	for errors.Is(err, fs.ErrNotExist) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
		_, err = os.Stat(nearest)
	}
	if err == nil {
		err = unix.Faccessat(unix.AT_FDCWD, nearest+"/.", unix.R_OK|unix.W_OK|unix.X_OK, unix.AT_EACCESS)
	}
	var disk unix.Statfs_t
	if err == nil {
		err = unix.Statfs(nearest, &disk)
	}
	if err != nil {
		return 0, fmt.Errorf("cannot use %s as the data directory: %w; make it a directory of the server's account with mode 700, or choose another with --data", dataDir, err)
	}
	return disk.Bavail * uint64(disk.Bsize), nil
}

// CheckPrograms fails unless a PostgreSQL is installed that can run a data directory's cluster, or create one.
func CheckPrograms(ctx context.Context, dataDir string) error {
	if HasPostgres(dataDir) {
		return (&Dir{path: dataDir}).CheckPostgres(ctx)
	}
	if _, err := planCluster(ctx, PostgresDir(dataDir)); err != nil {
		return fmt.Errorf("cannot create the private database in %s: %w", PostgresDir(dataDir), err)
	}
	return nil
}

// CopyPostgres copies a stopped cluster of at most limit bytes into another data directory, so
// that it can be started and looked at while the original stays as it is.
func CopyPostgres(ctx context.Context, dataDir, to string, limit int64) error {
	from, err := filepath.EvalSymlinks(PostgresDir(dataDir))
	if err != nil {
		return err
	}
	return filepath.Walk(from, func(path string, info fs.FileInfo, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		copied := PostgresDir(to) + path[len(from):]
		switch limit -= info.Size(); {
		// Through a link, the copy would write to the original.
		case limit < 0, info.Mode().Type() == fs.ModeSymlink:
			return ErrTooLarge
		case info.IsDir():
			err = os.Mkdir(copied, info.Mode().Perm())
		case info.Mode().IsRegular():
			err = copyFile(path, copied, info.Mode().Perm())
		default:
			return nil // the socket, after a crash
		}
		if err == nil && os.Geteuid() == 0 {
			err = os.Chown(copied, int(owner(info).Uid), int(owner(info).Gid))
		}
		return err
	})
}

func copyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
