package embedded

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// PostgreSQL gets its directory as descriptor 3, already locked, and every
// process it forks inherits that. One mechanism then does three jobs:
//
//   - its account needs no right to the directories above;
//   - the socket's path is short and plain, wherever the directory is;
//   - the lock is free exactly when the last of those processes is gone, which
//     the pid in a stale postmaster.pid can never prove.
const inheritedDir = "/proc/self/fd/3"

// claim opens and locks a cluster's directory, once every process that an
// earlier start left there has gone.
func claim(ctx context.Context, path string) (*os.File, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	for {
		err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		switch waited := time.Since(began); {
		case err == nil:
			return dir, nil
		case !errors.Is(err, unix.EWOULDBLOCK):
			err = fmt.Errorf("lock the directory: %w; choose one on a local disk with --data", err)
		case waited > leftoverLimit:
			err = errors.New("processes of an earlier PostgreSQL still use it; end them, then start again")
		case waited > leftoverGrace:
			killLeftovers(dir)
			fallthrough
		default:
			err = pause(ctx)
		}
		if err != nil {
			dir.Close()
			return nil, err
		}
	}
}

// killLeftovers kills the processes that hold dir's lock as descriptor 3, which
// proves that we started them. Such a one is usually an orphaned backend, too
// busy with a query to notice. The write-ahead log makes this safe.
func killLeftovers(dir *os.File) {
	defer lookAsOwner(dir)()
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		// The handle comes before the proof, so a reused pid cannot be hit.
		process, err := os.FindProcess(pid)
		if err != nil {
			continue
		}
		proc := filepath.Join("/proc", entry.Name())
		if leadsTo(proc+"/fd/3", dir) {
			if info, _ := os.ReadFile(proc + "/fdinfo/3"); bytes.Contains(info, []byte("FLOCK")) {
				_ = process.Kill()
			}
		}
		_ = process.Release()
	}
}

// clearStaleLocks removes PostgreSQL's own lock files from a claimed directory.
// It would refuse to start if their pid had passed to another process.
func clearStaleLocks(dir *os.File) error {
	// A server started by hand holds no claim, yet its files are not stale.
	pid, _ := readPidFile(dir.Name())
	if isPostgresIn(pid, dir) {
		return fmt.Errorf("a PostgreSQL that was started by hand (pid %d) is using it; stop that one first", pid)
	}
	for _, name := range []string{"postmaster.pid", ".s.PGSQL." + postgresPort + ".lock"} {
		if err := os.Remove(filepath.Join(dir.Name(), name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func isPostgresIn(pid int, dir *os.File) bool {
	proc := "/proc/" + strconv.Itoa(pid)
	if name, _ := os.ReadFile(proc + "/comm"); string(name) != "postgres\n" && string(name) != "postmaster\n" {
		return false
	}
	defer lookAsOwner(dir)()
	return leadsTo(proc+"/cwd", dir)
}

// readPidFile reads postmaster.pid, whose eighth line is the server's status.
func readPidFile(cluster string) (pid int, ready bool) {
	text, _ := os.ReadFile(filepath.Join(cluster, "postmaster.pid"))
	lines := strings.Split(string(text), "\n")
	pid, _ = strconv.Atoi(strings.TrimPrefix(lines[0], "-")) // negative in single-user mode
	return pid, len(lines) >= 8 && strings.TrimSpace(lines[7]) == "ready"
}

func leadsTo(link string, dir *os.File) bool {
	a, errA := os.Stat(link)
	b, errB := dir.Stat()
	return errA == nil && errB == nil && os.SameFile(a, b)
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pollInterval):
		return nil
	}
}
