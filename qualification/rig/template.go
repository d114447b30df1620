package rig

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/pkg/embedded"
)

// emptyDatabase is an archive of a data directory's private PostgreSQL, with no schema yet.
var emptyDatabase = sync.OnceValues(func() ([]byte, error) {
	path, err := os.MkdirTemp("", "owl")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(path)
	dir, err := embedded.OpenDir(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	postgres, err := dir.StartPostgres(context.Background(), zerolog.Nop())
	if err == nil {
		err = postgres.Stop()
	}
	if err != nil {
		return nil, err
	}
	return exec.Command("tar", "-C", path, "-c", "postgres").Output()
})

// dataDir is a new data directory that spares its test the wait for initdb.
func dataDir(t testing.TB) string {
	path := TempDir(t)
	unpack := exec.Command("tar", "-C", path, "-xp")
	unpack.Stdin = bytes.NewReader(Must(emptyDatabase())(t))
	Check(t, unpack.Run())
	return path
}
