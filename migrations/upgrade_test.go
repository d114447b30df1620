package migrations_test

import (
	"fmt"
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
	"github.com/owlmux/owlmux/pkg/audit"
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

func TestReleasedSchemasOpenWholeOnceTheirNodesAreGone(t *testing.T) {
	for schema := int64(1); schema < migrations.Version; schema++ {
		t.Run(fmt.Sprint(schema), func(t *testing.T) { upgradeFrom(t, schema) })
	}
}

func upgradeFrom(t *testing.T, schema int64) {
	ctx, pool := t.Context(), rig.NewPostgres(t).Pool()
	released := rig.Must(goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), os.DirFS(".")))(t)
	defer released.Close()
	rig.Must(released.UpTo(ctx, schema))(t)
	rig.Must(pool.Exec(ctx, string(rig.Must(os.ReadFile(fmt.Sprintf("testdata/schema%d.sql", schema)))(t))))(t)
	const stored = `SELECT jsonb_agg(jsonb_build_object('d', d, 'c', c, 'm', m, 'r', r)) AS rows
		FROM deployment d, credentials c, machines m JOIN routes r ON r.machine_id = m.id`
	var before string
	rig.Check(t, pool.QueryRow(ctx, stored).Scan(&before))

	wantRefusal(t, migrations.Apply(ctx, pool), "stop every node of the old build")
	rig.WantEqual(t, "version after the refusal", rig.Must(released.GetDBVersion(ctx))(t), schema)
	rig.Must(pool.Exec(ctx, `UPDATE incarnations SET expires_at = now()`))(t)
	rig.Check(t, migrations.Apply(ctx, pool))
	var kept bool
	rig.Check(t, pool.QueryRow(ctx, `SELECT rows @> $1 FROM (`+stored+`) now`, before).Scan(&kept))
	rig.WantEqual(t, "every stored value is kept", kept, true)

	keys := rig.Must(keyring.New(fmt.Sprintf("the-secret-of-the-schema-%d-fixture", schema)))(t)
	c := rig.Must(catalog.Open(ctx, pool, keys))(t)
	desk := rig.Must(c.Machine(ctx, "desk"))(t)
	rig.WantEqual(t, "the Machine", fmt.Sprintln(desk.State, desk.Credential, desk.ProxyOnly, desk.MaxAttachments), "active default false 0\n")
	access := rig.Must(c.Access(ctx, desk.ID))(t)
	decrypted := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(rig.Must(c.Signer(access.Key))(t).PublicKey())))
	rig.WantEqual(t, "the credential is the authorized one", strings.Contains(rig.Must(access.Key.AuthorizedKey())(t), decrypted), true)
	rig.Must(c.Withdraw(ctx, audit.System, rig.Must(c.Machine(ctx, "waiting"))(t).ID, catalog.Disabling()))(t)

	ledger, incarnation := rig.Must(ownership.NewPostgres(ctx, pool))(t), uuid.New()
	defer ledger.Close()
	rig.Check(t, ledger.Grant(ctx, incarnation, ownership.Member{Schema: migrations.Version, SecretCheck: keys.Check(), Settings: ownership.Settings{}}, time.Hour))
	rig.WantEqual(t, "the next epoch", rig.Must(ledger.Claim(ctx, access.Route, incarnation, uuid.New()))(t), 2)

	// A later build's migration waits for this node too, and this build then keeps off.
	const later = `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`
	_, err := pool.Exec(ctx, later)
	wantRefusal(t, err, "holds a lease")
	rig.Check(t, ledger.Surrender(ctx, incarnation))
	rig.Must(pool.Exec(ctx, later))(t)
	wantRefusal(t, migrations.Apply(ctx, pool), "newer OwlMux")
}
