package catalog_test

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/migrations"
	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/keyring"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
	"github.com/owlmux/owlmux/qualification/rig"
)

var (
	admin      = audit.Actor{Name: "ada"}
	relayKey   = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public().(ed25519.PublicKey)
	hostKey, _ = ssh.NewPublicKey(relayKey)
)

type store struct {
	*catalog.Catalog
	db   *rig.Postgres
	pool *pgxpool.Pool
	keys *keyring.Keyring
}

func TestCatalog(t *testing.T) {
	s := store{db: rig.NewPostgres(t), keys: rig.Must(keyring.New("old"))(t)}
	s.pool = s.db.Pool()
	rig.Check(t, migrations.Apply(t.Context(), s.pool))
	s.Catalog = rig.Must(catalog.Open(t.Context(), s.pool, s.keys))(t)

	t.Run("no state is a dead end", s.noStateIsADeadEnd)
	t.Run("a bad token waits for no change", s.badTokenWaitsForNoChange)
	t.Run("credentials", s.credentials)
	t.Run("a proof counts only for its revision", s.proofCountsOnlyForItsRevision)
	t.Run("retiring races with nothing", s.retiringRacesWithNothing)
	t.Run("rotating the secret", s.rotatingTheSecret)
}

func (s store) addCredential(t testing.TB, name string) catalog.Credential {
	return rig.Must(s.AddCredential(t.Context(), admin, catalog.CredentialSpec{Name: &name}))(t)
}

func (s store) enrolled(t testing.TB, name string) ownership.Route {
	invitation := rig.Must(s.Add(t.Context(), admin, catalog.Spec{Name: name, User: "u"}))(t)
	access := rig.Must(s.UseToken(t.Context(), audit.Relay, invitation.Token))(t)
	rig.Check(t, s.Activate(t.Context(), audit.Relay, access.Route, relayKey, hostKey))
	return access.Route
}

func (s store) badTokenWaitsForNoChange(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience/6)
	defer cancel()
	rig.Check(t, audit.Change(ctx, s.pool, admin, func(pgx.Tx) (audit.Entry, error) {
		_, err := s.UseToken(ctx, audit.Relay, tunnel.NewToken(uuid.New()))
		if problem.Is(err, problem.Unauthenticated) {
			return audit.Entry{}, nil
		}
		return audit.Entry{}, fmt.Errorf("got %w", err)
	}))
}

func (s store) credentials(t *testing.T) {
	ctx := t.Context()
	find := func(name string) catalog.Credential { return rig.Must(s.Credential(ctx, name))(t) }
	rotate := func(name string) string { return rig.Must(s.RotateCredential(ctx, admin, name, nil))(t).Name }
	edit := func(name string, spec catalog.CredentialSpec) error {
		_, err := s.EditCredential(ctx, admin, name, spec)
		return err
	}
	first := find(" DEFAULT ")
	s.enrolled(t, "old")
	reset := rig.Must(s.AddCredential(ctx, admin, catalog.CredentialSpec{Default: new(true)}))(t)
	s.enrolled(t, "new")
	rig.WantEqual(t, "the old Machine's", rig.Must(s.Machine(ctx, "old"))(t).Credential, "default")
	rig.WantEqual(t, "the new Machine's", rig.Must(s.Machine(ctx, "new"))(t).Credential, "default-2")
	rig.WantProblem(t, s.RetireCredential(ctx, admin, "default"), problem.Conflict)
	rig.WantProblem(t, edit("default", catalog.CredentialSpec{Name: new("Default-2")}), problem.Conflict)
	rig.WantProblem(t, edit("default", catalog.CredentialSpec{Name: new(uuid.NewString())}), problem.Invalid)
	rig.WantProblem(t, edit(reset.ID.String(), catalog.CredentialSpec{Default: new(false)}), problem.Invalid)
	rig.Check(t, edit("default", catalog.CredentialSpec{Name: new("Ünï 100%_"), Default: new(true)}))
	rig.WantEqual(t, "the key after a rename", find("Ünï 100%_").AuthorizedKey, first.AuthorizedKey)

	rig.WantEqual(t, "the replacement", rotate("Ünï 100%_"), "Ünï 100%_-2")
	rig.WantEqual(t, "the same again", rotate("Ünï 100%_"), "Ünï 100%_-2")
	rig.WantProblem(t, s.RetireCredential(ctx, admin, "Ünï 100%_-2"), problem.Conflict) // unused, but the default now
	rig.WantEqual(t, "its own replacement", rotate("Ünï 100%_-2"), "Ünï 100%_-3")
	rig.WantEqual(t, "where the first rotation leads now", rotate("Ünï 100%_"), "Ünï 100%_-3")

	// Retiring a replacement calls its rotation off.
	rig.Check(t, s.RetireCredential(ctx, admin, rotate("default-2")))
	rig.WantEqual(t, "replaced by", find("default-2").ReplacedBy, "")

	rig.Must(s.pool.Exec(ctx, `INSERT INTO credentials (id, name, is_default, public_key, sealed_key)
		SELECT gen_random_uuid(), 'filler' || n, false, $1, '' FROM generate_series(1, 1000 - (SELECT count(*) FROM credentials)) n`, []byte(relayKey)))(t)
	_, err := s.AddCredential(ctx, admin, catalog.CredentialSpec{})
	rig.WantProblem(t, err, problem.TooLarge)
	rig.Must(s.pool.Exec(ctx, `DELETE FROM credentials WHERE name LIKE 'filler%'`))(t)
}

func (s store) proofCountsOnlyForItsRevision(t *testing.T) {
	ctx, proved := t.Context(), s.enrolled(t, "proved")
	rig.Must(s.Withdraw(ctx, admin, proved.Machine, catalog.Reenrollment(catalog.Login{ProxyOnly: new(true)}, new(catalog.Invitation))))(t)
	_, err := s.Withdraw(ctx, admin, proved.Machine, catalog.Rebinding(proved, s.addCredential(t, "late")))
	rig.WantProblem(t, err, problem.TemporarilyUnavailable)
}

func (s store) retiringRacesWithNothing(t *testing.T) {
	ctx, route := t.Context(), s.enrolled(t, "raced")
	var invitation catalog.Invitation
	for round := range rig.Rounds(40) {
		c := s.addCredential(t, fmt.Sprint("raced ", round))
		route = rig.Must(s.Access(ctx, route.Machine))(t).Route
		var used, retired error
		racers := []func(){func() { retired = s.RetireCredential(ctx, admin, c.Name) }, []func(){
			func() { _, used = s.Withdraw(ctx, admin, route.Machine, catalog.Rebinding(route, c)) },
			func() { _, used = s.Add(ctx, admin, catalog.Spec{Name: c.Name, User: "u", Credential: c.Name}) },
			func() {
				_, used = s.Withdraw(ctx, admin, route.Machine, catalog.Reenrollment(catalog.Login{Credential: c.Name}, &invitation))
			},
			func() { _, used = s.EditCredential(ctx, admin, c.Name, catalog.CredentialSpec{Default: new(true)}) },
		}[round%4]}
		var racing sync.WaitGroup
		racing.Go(racers[round/4%2])
		racing.Go(racers[1-round/4%2])
		racing.Wait()
		_, gone := s.Credential(ctx, c.Name)
		if used == nil {
			rig.WantProblem(t, retired, problem.Conflict)
			rig.Check(t, gone)
		} else {
			rig.WantProblem(t, used, problem.NotFound)
			rig.Check(t, retired)
			rig.WantProblem(t, gone, problem.NotFound)
		}
	}
}

func (s store) rotatingTheSecret(t *testing.T) {
	ctx, next := t.Context(), rig.Must(keyring.New("new"))(t)
	rotate := func() error { return catalog.RotateSecret(ctx, s.pool, audit.System, s.keys, next) }
	ledger := rig.Must(ownership.NewPostgres(ctx, s.pool))(t)
	defer ledger.Close()
	lease := uuid.New()
	grant := func(keys *keyring.Keyring) error {
		member := ownership.Member{ID: uuid.New(), Name: "n", Schema: migrations.Version, SecretCheck: keys.Check(), Settings: ownership.Settings{}}
		return ledger.Grant(ctx, lease, member, time.Hour)
	}

	damaged := s.addCredential(t, "zz damaged")
	rig.Must(s.pool.Exec(ctx, `UPDATE credentials SET sealed_key = sealed_key || '\x00' WHERE id = $1`, damaged.ID))(t)
	rig.WantEqual(t, "a damaged credential stops it", rotate() != nil, true)
	rig.Check(t, catalog.CheckSecret(ctx, s.pool, s.keys))
	rig.Check(t, s.RetireCredential(ctx, admin, damaged.Name))
	rig.WantEqual(t, "with another secret", catalog.RotateSecret(ctx, s.pool, audit.System, rig.Must(keyring.New("other"))(t), next), catalog.ErrWrongSecret)

	// A lock on the credentials holds the rotation half way, and a node starts meanwhile.
	watcher := s.db.Pool()
	blocker := rig.Must(watcher.Begin(ctx))(t)
	defer blocker.Rollback(ctx)
	rig.Must(blocker.Exec(ctx, `SELECT FROM credentials FOR UPDATE`))(t)
	waiting := func(want int) {
		rig.Eventually(t, "it waits", func() bool {
			var count int
			return watcher.QueryRow(ctx, `SELECT count(*) FROM pg_locks WHERE NOT granted`).Scan(&count) == nil && count == want
		})
	}
	rotated, granted := make(chan error, 1), make(chan error, 1)
	go func() { rotated <- rotate() }()
	waiting(1)
	go func() { granted <- grant(s.keys) }()
	waiting(2)
	rig.Check(t, blocker.Rollback(ctx))
	rig.Check(t, <-rotated)
	rig.WantEqual(t, "the old secret's lease", <-granted, ownership.ErrSecret)
	rig.WantEqual(t, "once more", errors.Is(rotate(), catalog.ErrRotated), true)

	rig.Check(t, grant(next))
	reopened := rig.Must(catalog.Open(ctx, s.pool, next))(t)
	for _, c := range rig.Must(reopened.Credentials(ctx))(t) {
		rig.WantEqual(t, c.Name, ssh.FingerprintSHA256(rig.Must(reopened.Signer(c.Key))(t).PublicKey()), c.Fingerprint)
	}
}
