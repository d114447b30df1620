package embedded

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

func TestDirIsPrivateAndExclusive(t *testing.T) {
	path := t.TempDir()
	check(t, os.Chmod(path, 0o755))
	dir := openDir(t, path)
	if mode := must(os.Stat(dir.Path())).Mode().Perm(); mode != 0o700 {
		t.Errorf("mode is %v", mode)
	}
	_, err := OpenDir(path)
	wantError(t, err, "another server is using")
	check(t, dir.Close())
	openDir(t, path)
}

func TestAskingWhetherADirIsInUseKeepsNoServerOut(t *testing.T) {
	path := t.TempDir()
	asker := flock.New(filepath.Join(path, lockFile))
	check(t, asker.RLock())
	time.AfterFunc(50*time.Millisecond, func() { _ = asker.Close() })
	openDir(t, path)
}

func TestSharedDirIsRefusedAndUnchanged(t *testing.T) {
	path := t.TempDir()
	check(t, os.Chmod(path, 0o777|os.ModeSticky))
	_, err := OpenDir(path)
	wantError(t, err, "shared with other users")
	if mode := must(os.Stat(path)).Mode().Perm(); mode != 0o777 {
		t.Errorf("mode became %v", mode)
	}
}
