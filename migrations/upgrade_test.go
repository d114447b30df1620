package migrations_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/keyring"
	"github.com/owlmux/owlmux/qualification/rig"
)

func wantRefusal(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("got %v, want %q", err, phrase)
	}
}

func TestSchema1OpensWholeOnceItsNodesAreGone(t *testing.T) {
	ctx, pool := t.Context(), rig.NewPostgres(t).Pool()
	released := rig.Must(goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), os.DirFS(".")))(t)
	defer released.Close()
	rig.Must(released.UpTo(ctx, 1))(t)
	rig.Must(pool.Exec(ctx, string(rig.Must(os.ReadFile("testdata/schema1.sql"))(t))))(t)
	stored := func() (rows string) {
		rig.Check(t, pool.QueryRow(ctx, `
			SELECT string_agg(concat((m.id, m.name, m.account, m.tmux_socket, m.tmux_path, m.credential_id, m.state, m.token_hash, m.relay_key, m.host_key), r.revision, '/', r.epoch), ' ' ORDER BY m.name) FROM machines m JOIN routes r ON r.machine_id = m.id`).Scan(&rows))
		return rows
	}
	before := stored()

	wantRefusal(t, migrations.Apply(ctx, pool), "stop every node of the old build")
	rig.WantEqual(t, "version after the refusal", rig.Must(released.GetDBVersion(ctx))(t), 1)
	rig.Must(pool.Exec(ctx, `UPDATE incarnations SET expires_at = now()`))(t)
	rig.Check(t, migrations.Apply(ctx, pool))
	rig.WantEqual(t, "Machines and routes", stored(), before)

	c := rig.Must(catalog.Open(ctx, pool, rig.Must(keyring.New("the-secret-of-the-schema-1-fixture"))(t)))(t)
	access := rig.Must(c.Access(ctx, rig.Must(c.Machine(ctx, "desk"))(t).ID))(t)
	decrypted := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(rig.Must(c.Signer(access.Key))(t).PublicKey())))
	rig.WantEqual(t, "the credential is the authorized one", strings.Contains(rig.Must(access.Key.AuthorizedKey())(t), decrypted), true)

	ledger, incarnation := rig.Must(ownership.NewPostgres(ctx, pool))(t), uuid.New()
	defer ledger.Close()
	rig.Check(t, ledger.Grant(ctx, incarnation, ownership.Member{Schema: migrations.Version, Settings: ownership.Settings{}}, time.Hour))
	rig.WantEqual(t, "the next epoch", rig.Must(ledger.Claim(ctx, access.Route, incarnation, uuid.New()))(t), 2)

	// A later build's migration waits for this node too, and this build then keeps off.
	const later = `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`
	_, err := pool.Exec(ctx, later)
	wantRefusal(t, err, "holds a lease")
	rig.Check(t, ledger.Surrender(ctx, incarnation))
	rig.Must(pool.Exec(ctx, later))(t)
	wantRefusal(t, migrations.Apply(ctx, pool), "newer OwlMux")
}
