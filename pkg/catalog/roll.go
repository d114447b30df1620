package catalog

import (
	"context"
	"crypto/ed25519"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/owlmux/owlmux/pkg/tunnel"
)

// RelayRoll lists all that a relay could authenticate with now.
func (c *Catalog) RelayRoll(ctx context.Context) (tunnel.Roll, error) {
	roll := tunnel.Roll{Keys: map[uuid.UUID]ed25519.PublicKey{}, Tokens: map[string]bool{}}
	var (
		id         uuid.UUID
		state      State
		key, token []byte
	)
	rows, _ := c.pool.Query(ctx, `
		SELECT id, state, relay_key, token_hash FROM machines
		WHERE state = 'active' OR state = 'pending' AND token_expires_at > now()`)
	_, err := pgx.ForEachRow(rows, []any{&id, &state, &key, &token}, func() error {
		if state == Active {
			roll.Keys[id] = key
		} else {
			roll.Tokens[string(token)] = true
		}
		return nil
	})
	return roll, err
}

// CountRelays is how many relays could connect.
func (c *Catalog) CountRelays(ctx context.Context) (count int, err error) {
	err = c.pool.QueryRow(ctx, `SELECT count(*) FROM machines WHERE state = 'active'`).Scan(&count)
	return count, err
}
