package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/keyring"
)

// ErrRotated says that the database has the new secret already.
var ErrRotated = errors.New("the database has the new secret already")

var errNotServed = errors.New("this build of OwlMux has not served that database; check its address, or run `owlmux-server serve` once to upgrade it")

// RotateSecret seals everything anew, in one transaction, while no node has a lease or can get one.
func RotateSecret(ctx context.Context, pool *pgxpool.Pool, by audit.Actor, from, to *keyring.Keyring) error {
	return audit.Change(ctx, pool, by, func(tx pgx.Tx) (entry audit.Entry, err error) {
		var (
			check, apiKey []byte
			schema        int64
		)
		// Every grant of a lease takes this lock, and then compares the secret.
		err = tx.QueryRow(ctx, `SELECT secret_check FROM deployment FOR UPDATE`).Scan(&check)
		if err == nil {
			schema, err = migrations.Stored(ctx, tx)
		}
		switch {
		case migrations.IsMissing(err), errors.Is(err, pgx.ErrNoRows), err == nil && schema != migrations.Version:
			return entry, errNotServed
		case err != nil:
			return entry, err
		case bytes.Equal(check, to.Check()):
			return entry, ErrRotated
		case !bytes.Equal(check, from.Check()):
			return entry, ErrWrongSecret
		}
		if err := ownership.RequireStopped(ctx, tx); err != nil {
			return entry, err
		}

		if err = tx.QueryRow(ctx, `SELECT sealed_api_key FROM deployment`).Scan(&apiKey); err == nil && apiKey != nil {
			apiKey, err = reseal(from, to, apiKey, []byte("api-key"))
		}
		if err == nil {
			_, err = tx.Exec(ctx, `UPDATE deployment SET secret_check = $1, sealed_api_key = $2`, to.Check(), apiKey)
		}
		if err != nil {
			return entry, fmt.Errorf("the API key's record: %w", err)
		}
		count, err := resealCredentials(ctx, tx, from, to)
		return audit.Entry{Action: "secret.rotate", Detail: map[string]any{"credentials": count}}, err
	})
}

func resealCredentials(ctx context.Context, tx pgx.Tx, from, to *keyring.Keyring) (count int, err error) {
	credentials, err := readCredentials(ctx, tx, uncounted, "true")
	if err != nil {
		return 0, err
	}
	ids, sealed := make([]uuid.UUID, len(credentials)), make([][]byte, len(credentials))
	for i, credential := range credentials {
		ids[i] = credential.ID
		if sealed[i], err = reseal(from, to, credential.Key.sealed, credential.ID[:]); err != nil {
			return 0, fmt.Errorf("the credential %q is damaged (%w); retire it first", credential.Name, err)
		}
	}
	_, err = tx.Exec(ctx, `UPDATE credentials SET sealed_key = anew.sealed FROM unnest($1::uuid[], $2::bytea[]) AS anew (id, sealed) WHERE credentials.id = anew.id`, ids, sealed)
	return len(credentials), err
}

func reseal(from, to *keyring.Keyring, sealed, row []byte) ([]byte, error) {
	plaintext, err := from.Open(sealed, row)
	if err != nil {
		return nil, err
	}
	return to.Seal(plaintext, row), nil
}
