package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/google/renameio/v2"
	"golang.org/x/term"

	"github.com/owlmux/owlmux/pkg/backup"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/node"
)

// standardStream is the file name for standard input or output.
const standardStream = "-"

type backupCommand struct {
	// As a path, it would lose a last slash.
	File string `arg:"" help:"The file to write, or - for standard output."`
	storage
}

func (backupCommand) Help() string {
	return `The file is encrypted with the Deployment secret, and does not hold it. That comes from OWLMUX_SECRET or the data directory, as for serve.

Examples:

  owlmux-server backup owlmux.backup
  owlmux-server backup /var/backups/owlmux.backup --data /var/lib/owlmux`
}

func (c backupCommand) Run(ctx context.Context) error {
	ctx = untilSignal(ctx)
	var contents backup.Contents
	err := c.write(func(out io.Writer) (err error) {
		contents, err = node.Backup(ctx, c.config(), out, c.Logger())
		return err
	})
	if err != nil {
		return fmt.Errorf("no backup was made: %w", cmp.Or(context.Cause(ctx), err))
	}
	place := "OWLMUX_SECRET"
	if contents.HeldSecret {
		place = node.SecretPath(c.Data)
	}
	fmt.Fprintf(os.Stderr, "Backed up %s.\nThe backup opens only with the Deployment secret, and does not hold it. That is in %s: keep a copy elsewhere.\n",
		summarize(contents), place)
	return nil
}

// write gives the file its name only once it is whole.
func (c backupCommand) write(fill func(io.Writer) error) error {
	if c.File == standardStream {
		if term.IsTerminal(int(os.Stdout.Fd())) {
			return errors.New("standard output is a terminal; redirect it, or name a file")
		}
		return fill(os.Stdout)
	}
	if strings.HasSuffix(c.File, "/") {
		return fmt.Errorf("%s is a directory's name; name a file, as in %[1]sowlmux.backup", c.File)
	}
	path := kong.ExpandPath(c.File)
	if err := requireReplaceable(path); err != nil {
		return err
	}
	dir := filepath.Dir(path)
	draft, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w; name a file in another directory", dir, errors.Unwrap(err))
	}
	defer func() { _ = draft.Cleanup() }()
	if err := fill(draft); err != nil {
		return err
	}
	if err := draft.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return embedded.SyncDir(dir)
}

// requireReplaceable lets a backup take the place of an earlier one or an empty file, and of nothing else.
func requireReplaceable(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a directory, link or device; name a file, or - for standard output", path)
	case info.Size() == 0:
		return nil
	}
	earlier, err := os.Open(path)
	if err != nil {
		return err
	}
	defer earlier.Close()
	if !backup.WrittenByUs(earlier) {
		return fmt.Errorf("%s exists and is not a backup; remove it, or name another file", path)
	}
	return nil
}

func summarize(contents backup.Contents) string {
	return fmt.Sprintf("the Deployment as of %s (Machines: %d, audit entries: %d, files of the data directory: %d)",
		contents.Time.Format(time.RFC3339), contents.Rows["machines"], contents.Rows["audit"], len(contents.Files))
}
