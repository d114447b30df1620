package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/keyring"
)

const (
	maxCopy     = 512 << 20
	copyTimeout = 30 * time.Second
)

// ExamineStopped finds what would keep a node from starting, and changes nothing.
func ExamineStopped(ctx context.Context, config Config) (report doctor.Report) {
	if err := config.validate(); err != nil {
		return doctor.Report{doctor.Server.Failed(err)}
	}
	look := func() error {
		report = config.examineStorage(ctx)
		if err := config.tryEntrance(ctx); err != nil {
			fault := doctor.Server.Failed(err)
			fault.Finding = "It is not running. " + fault.Finding
			report = append(report, fault)
		}
		return nil
	}
	if !config.needsDataDir() {
		_ = look()
		return report
	}
	// Root sees what the server's account would.
	err := embedded.AsOwner(config.DataDir, look)
	if _, unseen := errors.AsType[*fs.PathError](err); unseen {
		_, err = embedded.Inspect(config.DataDir)
	}
	if err != nil {
		return doctor.Report{doctor.Data.Failed(err)}
	}
	return report
}

// tryEntrance holds each port for an instant, and reads the certificate's files. It asks no CA.
func (c Config) tryEntrance(ctx context.Context) error {
	for _, port := range [][2]string{{"--listen", c.listenAddress()}, {"--peer-listen", c.PeerListen}} {
		if port[1] == "" {
			continue
		}
		switch listener, err := new(net.ListenConfig).Listen(ctx, "tcp", port[1]); {
		case err == nil:
			_ = listener.Close()
		// A service may have the right to a low port, which this process lacks.
		case !errors.Is(err, fs.ErrPermission):
			return explainListen(err, port[0], port[1])
		}
	}
	if c.TLS.CertFile == "" {
		return nil
	}
	_, err := c.TLS.Open(c.PublicURL, nil, c.DataDir, zerolog.Nop())
	return err
}

func (c Config) examineStorage(ctx context.Context) doctor.Report {
	data := c.examineDisk()
	if data.Status == doctor.Fault {
		return doctor.Report{data}
	}
	_, err1 := c.peekSecret(c.APIKey, "OWLMUX_API_KEY", APIKeyFile)
	secret, err2 := c.peekSecret(c.Secret, "OWLMUX_SECRET", secretFile)
	for _, err := range []error{err1, err2} {
		if err != nil {
			return doctor.Report{doctor.Data.Failed(err)}
		}
	}
	if c.DatabaseURL == "" {
		return doctor.Report{data, c.examinePrivate(ctx, secret)}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*connectTimeout)
	defer cancel()
	pool, err := connect(ctx, c.DatabaseURL, c.Timing)
	if cause := errors.Unwrap(err); cause != nil {
		return doctor.Report{data, c.databaseAway(cause)}
	} else if err != nil {
		return doctor.Report{data, doctor.Database.Failed(err)}
	}
	defer pool.Close()
	report := c.examineDatabase(ctx, pool)
	if report.FirstFault(doctor.Database) == nil {
		if err := c.checkContent(ctx, pool, secret); err != nil {
			report[0] = doctor.Database.Failed(err)
		}
	}
	return append(report, data)
}

// peekSecret is [loadSecret] that stores nothing.
func (c Config) peekSecret(value, variable, name string) (string, error) {
	path := filepath.Join(c.DataDir, name)
	if _, err := os.Stat(path); value == "" && errors.Is(err, fs.ErrNotExist) {
		return inventSecret(), nil
	}
	value, _, err := loadSecret(value, variable, c.DataDir, name)
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("the account that owns %s cannot read %s; give all of the directory to the server's account, with chown -R", c.DataDir, path)
	}
	return value, err
}

// examinePrivate starts a copy, since PostgreSQL writes as it starts, and a server must be able to start meanwhile.
func (c Config) examinePrivate(ctx context.Context, secret string) doctor.Check {
	ctx, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()
	if err := embedded.CheckPrograms(ctx, c.DataDir); err != nil {
		return doctor.Database.Failed(err)
	}
	if !embedded.HasPostgres(c.DataDir) {
		return doctor.Database.OK("PostgreSQL is installed. There is no database in %s yet; `serve` creates one, unless it has a --database-url, which doctor needs too.", c.DataDir)
	}
	if err := requireDatabase(c); err != nil {
		return doctor.Database.NotChecked("%s.", err)
	}
	scratch, err := os.MkdirTemp("", "owlmux-doctor")
	if err == nil {
		defer os.RemoveAll(scratch)
		err = embedded.CopyPostgres(ctx, c.DataDir, scratch, maxCopy)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrPermission) && strings.HasPrefix(failed.Path, c.DataDir) {
		return doctor.Database.Fault("The account that owns %s cannot read %s.", c.DataDir, failed.Path).
			Advise("Give all of the directory to the server's account, with chown -R.")
	}
	if err == nil {
		err = c.checkCopy(ctx, scratch, secret)
		if err == nil {
			return doctor.Database.OK("A copy of the private database starts, and fits the secret and this build.")
		}
		if ctx.Err() == nil {
			fault := doctor.Database.Failed(errors.New(strings.ReplaceAll(err.Error(), scratch, c.DataDir)))
			if _, crashed := errors.AsType[*exec.ExitError](err); crashed {
				// The rest is PostgreSQL's own words, and no advice.
				fault.Finding += " " + fault.Fix
				fault = fault.Advise("Mend what PostgreSQL names. If the database is damaged, move it away and restore a backup.")
			}
			return fault
		}
	}
	return doctor.Database.NotChecked("PostgreSQL is installed, but no copy of the database could be tried (%v). `serve` checks its secret and its version.", err)
}

func (c Config) checkCopy(ctx context.Context, scratch, secret string) error {
	copied := c
	copied.DataDir = scratch
	dir, err := openDataDir(ctx, copied)
	if err != nil {
		return err
	}
	defer dir.Close()
	db := &database{}
	defer db.close()
	pool, err := db.open(ctx, copied, dir, zerolog.Nop())
	if err != nil {
		return err
	}
	return c.checkContent(ctx, pool, secret)
}

// checkContent is what [openDatabase] would refuse.
func (c Config) checkContent(ctx context.Context, pool *pgxpool.Pool, secret string) error {
	schema, err := migrations.Stored(ctx, pool)
	if err == nil {
		err = migrations.RequireKnown(schema)
	}
	if err != nil {
		return err
	}
	keys, err := keyring.New(secret)
	if err == nil {
		err = catalog.CheckSecret(ctx, pool, keys)
	}
	if errors.Is(err, catalog.ErrWrongSecret) {
		// `serve` finishes a rotation that was cut short.
		if rotated, _ := fits(ctx, pool, c.DataDir, nextSecretFile); rotated {
			return nil
		}
	}
	return explainSecret(err, c.needsDataDir(), c.DataDir)
}
