package catalog

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/owlmux/owlmux/pkg/problem"
)

// IsOutage reports whether a query failed because the database is away.
func IsOutage(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Class 08 is a lost connection and class 57 a shutdown.
		return strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "57")
	}
	_, network := errors.AsType[net.Error](err)
	return network || pgconn.SafeToRetry(err) || errors.Is(err, io.ErrUnexpectedEOF)
}

// change runs a transaction. An error from COMMIT does not mean that it failed.
func (c *Catalog) change(ctx context.Context, do func(pgx.Tx) error) error {
	committing := false
	err := pgx.BeginFunc(ctx, c.pool, func(tx pgx.Tx) error {
		err := do(tx)
		committing = err == nil
		return err
	})
	if err != nil && committing {
		return problem.New(problem.OperationAmbiguous,
			"The database went away while the change was being stored, so it may or may not have been made. Check the list of Machines before you repeat it.")
	}
	return err
}
