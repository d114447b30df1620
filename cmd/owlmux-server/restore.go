package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/owlmux/owlmux/pkg/backup"
	"github.com/owlmux/owlmux/pkg/node"
)

type restoreCommand struct {
	File string `arg:"" type:"path" help:"The backup, or - for standard input."`
	storage
}

func (restoreCommand) Help() string {
	return `It needs the Deployment secret that the backup was made under: from OWLMUX_SECRET, or the data directory, or else it asks. ` +
		`Stop every node first. It replaces nothing, and can be repeated if it is interrupted.

Examples:

  owlmux-server restore owlmux.backup
  owlmux-server restore owlmux.backup --database-url postgres://owlmux@db.example.com/owlmux`
}

func (c restoreCommand) Run(ctx context.Context) error {
	config := c.config()
	from, err := c.restore(ctx, &config)
	if err != nil {
		return fmt.Errorf("cannot restore %s: %w", c.File, err)
	}
	fmt.Printf("Restored %s.\n", summarize(from.Contents))
	if from.HeldSecret {
		fmt.Printf("The secret is in %s.\n", node.SecretPath(c.Data))
	} else {
		fmt.Println("Start the server with this secret in OWLMUX_SECRET, as before.")
	}
	if from.Files[node.APIKeyFile] == nil {
		fmt.Println("The API key is not in the backup. Start the server with it in OWLMUX_API_KEY, as before.")
	}
	fmt.Println("Serve it at the address that the relays dial, and repeat every revocation made since the backup.")
	return nil
}

// restore leaves the secret that opened the backup in config.
func (c restoreCommand) restore(ctx context.Context, config *node.Config) (from *backup.Backup, err error) {
	file, err := openRereadable(c.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := backup.Recognize(file); err != nil {
		return nil, err
	}
	if from, config.Secret, err = c.unlock(file, config.Secret); err != nil {
		return nil, err
	}
	ctx = untilSignal(ctx)
	if err = node.Restore(ctx, *config, from, c.Logger()); err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w; run this again before you start the server", context.Cause(ctx))
	}
	return from, err
}

// openRereadable copies a stream into a file without a name, since a backup is checked before it is loaded.
func openRereadable(path string) (_ *os.File, err error) {
	stream := os.Stdin
	if path != standardStream {
		if stream, err = os.Open(path); err != nil {
			return nil, err
		}
		// Reading a directory then says what it is.
		if info, err := stream.Stat(); err == nil && (info.Mode().IsRegular() || info.IsDir()) {
			return stream, nil
		}
		defer stream.Close()
	}
	if term.IsTerminal(int(stream.Fd())) {
		return nil, errors.New("that is a terminal; pipe the backup in, or name its file")
	}
	file, err := os.CreateTemp("", "owlmux-restore")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a directory with room for the backup, or name its file", err)
	}
	if err = os.Remove(file.Name()); err == nil {
		_, err = io.Copy(file, stream)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// unlock opens the backup with the given secret, or without one with the data directory's or one that is typed.
func (c restoreCommand) unlock(file *os.File, secret string) (from *backup.Backup, _ string, err error) {
	const where = "the Deployment secret from when the backup was made, which was in OWLMUX_SECRET or in the file `secret` of the data directory"
	if secret == "" {
		if secret, err = node.StoredSecret(c.Data); err != nil {
			return nil, "", err
		}
		if from, err = backup.Open(file, secret); !errors.Is(err, backup.ErrWrongSecret) {
			return from, secret, err
		}
		terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
		if err != nil {
			return nil, "", fmt.Errorf("it needs %s; put that in OWLMUX_SECRET, or run this on a terminal to be asked", where)
		}
		defer terminal.Close()
		_, _ = fmt.Fprintf(terminal, "This needs %s.\n", where)
		if secret, err = askHidden(terminal, "Secret: "); err != nil {
			return nil, "", err
		}
	}
	if from, err = backup.Open(file, secret); errors.Is(err, backup.ErrWrongSecret) {
		err = fmt.Errorf("%w; it needs %s", err, where)
	}
	return from, secret, err
}

// askHidden reads a line without echo. Ctrl-C reaches it as a key, so the terminal is always put back.
func askHidden(terminal *os.File, question string) (string, error) {
	before, err := term.MakeRaw(int(terminal.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(terminal.Fd()), before) }()
	line, err := term.NewTerminal(terminal, "").ReadPassword(question)
	if errors.Is(err, io.EOF) {
		err = errors.New("no secret was given")
	}
	return strings.TrimSpace(line), err
}
