package access

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	deviceLifetime  = 30 * 24 * time.Hour
	pairingLifetime = 5 * time.Minute
)

// Device is a browser that stays signed in.
type Device struct {
	ID         uuid.UUID  `json:"id"`
	Name       string     `json:"name"`
	Key        string     `json:"key"`
	CreatedAt  time.Time  `json:"created_at"`
	ExpiresAt  time.Time  `json:"expires_at"`
	LastUsedAt *time.Time `json:"last_used_at"`
	Current    bool       `json:"current"`
}

// Login is a new device, and the two halves of its secret: the cookie, then the proof.
type Login struct {
	Device
	Cookie string `json:"-"`
	Proof  string `json:"proof"`
}

// Pairing lets one device in, once. It takes the pairing's id.
type Pairing struct {
	ID        uuid.UUID `json:"id"`
	Code      string    `json:"code"`
	ExpiresAt time.Time `json:"expires_at"`
}

// AddDevice remembers the browser of a key's holder, or uses up a newcomer's pairing.
func (s *Store) AddDevice(ctx context.Context, c Caller, name string) (login Login, err error) {
	if name, err = ticketName(name, "Browser"); err != nil {
		return login, err
	}
	err = audit.Change(ctx, s.pool, c.Actor, func(tx pgx.Tx) (audit.Entry, error) {
		made, err := ticket{kind: deviceKind, prefix: DevicePrefix, key: c.Key, lifetime: deviceLifetime, Shared: Shared{Name: name}}.issue(ctx, tx)
		if err == nil && c.Role == Newcomer {
			err = succeed(ctx, tx, *c.Ticket, &made)
		}
		if err != nil {
			return audit.Entry{}, err
		}
		half := len(made.secret) - halfSecret
		login = Login{Device{made.id, name, c.Name, made.createdAt, made.expiresAt, nil, true}, made.secret[:half], made.secret[half:]}
		return audit.Entry{Action: "device.add", Subject: name, Detail: map[string]any{"id": made.id, "expires_at": made.expiresAt}}, nil
	})
	return login, err
}

// succeed puts a new device in its pairing's place.
func succeed(ctx context.Context, tx pgx.Tx, pairing uuid.UUID, device *issued) error {
	err := tx.QueryRow(ctx, `
		WITH used AS (DELETE FROM tickets WHERE id = $2 AND kind = 'pairing' RETURNING inviter)
		UPDATE tickets SET id = $2, expires_at = least(expires_at, (SELECT t.expires_at FROM tickets t WHERE t.id = used.inviter))
		FROM used WHERE id = $1 RETURNING id, expires_at`, device.id, pairing).Scan(&device.id, &device.expiresAt)
	if errors.Is(err, pgx.ErrNoRows) {
		return errGone[pairingPrefix]
	}
	return err
}

// AddPairing makes a code for one more device of the caller's key. A device's code ends
// when it is signed out, and what it invited expires with it, or a stolen one could renew itself for ever.
func (s *Store) AddPairing(ctx context.Context, c Caller) (pairing Pairing, err error) {
	t := ticket{kind: pairingKind, prefix: pairingPrefix, key: c.Key, lifetime: pairingLifetime, inviter: c.Ticket}
	err = audit.Change(ctx, s.pool, c.Actor, func(tx pgx.Tx) (audit.Entry, error) {
		made, err := t.issue(ctx, tx)
		pairing = Pairing{made.id, made.secret, made.expiresAt}
		return audit.Entry{Action: "device.invite", Detail: map[string]any{"id": made.id}}, err
	})
	return pairing, err
}

// Devices lists those of the caller's key, or all for one who may administer.
func (s *Store) Devices(ctx context.Context, c Caller) ([]Device, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT t.id, t.name, k.name, t.created_at, t.expires_at, t.last_used_at, t.id IS NOT DISTINCT FROM $3
		FROM tickets t JOIN keys k ON k.id = t.key_id WHERE t.kind = 'device' AND t.expires_at > now() AND (k.id = $1 OR $2)
		ORDER BY lower(k.name), t.created_at`, c.Key, c.May(Administer, Target{}), c.Ticket)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Device])
}

// SignOut ends a device that the caller could list, or withdraws a pairing.
func (s *Store) SignOut(ctx context.Context, c Caller, id uuid.UUID) (revoked attachments.Revoked, err error) {
	err = audit.Change(ctx, s.pool, c.Actor, func(tx pgx.Tx) (audit.Entry, error) {
		var name, key string
		err := tx.QueryRow(ctx, `SELECT t.name, k.name FROM tickets t JOIN keys k ON k.id = t.key_id WHERE t.id = $1 AND t.kind <> 'link' AND (k.id = $2 OR $3)`,
			id, c.Key, c.May(Administer, Target{})).Scan(&name, &key)
		if errors.Is(err, pgx.ErrNoRows) {
			err = problem.New(problem.NotFound, "There is no such device. `owlmux-server devices list` shows their ids.")
		}
		if err == nil {
			revoked, err = deleteTickets(ctx, tx, []uuid.UUID{id}, attachments.DeviceSignedOut)
		}
		return audit.Entry{Action: "device.sign_out", Subject: name, Detail: map[string]any{"id": id, "key": key}}, err
	})
	return revoked, err
}
