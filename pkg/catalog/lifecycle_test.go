package catalog_test

import (
	"context"
	"flag"
	"fmt"
	"testing"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
	"github.com/owlmux/owlmux/qualification/rig"
)

// life is one Machine, and what the documentation says has become of it.
type life struct {
	store
	*rapid.T
	ctx context.Context
	id  uuid.UUID

	state               catalog.State
	disabled, proxyOnly bool
	tokens              []tunnel.Token
	// enrollments are those that relays have begun, and current the one that may finish.
	enrollments []ownership.Route
	current     *ownership.Route
	actions     []string
}

// expect reports whether the change was to be made, and then adds its audit entry.
func (l *life) expect(err error, refusal problem.Code, action string) bool {
	if err == nil != (refusal == "") || err != nil && !problem.Is(err, refusal) {
		l.Fatalf("%s: got %v, want %q", action, err, refusal)
	}
	if err == nil && action != "" {
		l.actions = append(l.actions, action)
	}
	return err == nil
}

func when[T any](condition bool, value T) (orZero T) {
	if condition {
		return value
	}
	return orZero
}

func (l *life) withdraw(w catalog.Withdrawal, refusal problem.Code, action string) bool {
	l.expect(l.Rehearse(l.ctx, admin, l.id, w), refusal, "")
	_, err := l.Withdraw(l.ctx, admin, l.id, w)
	done := l.expect(err, refusal, action)
	l.current = when(!done, l.current)
	return done
}

func (l *life) invite(as func(catalog.Login, *catalog.Invitation) catalog.Withdrawal, proxyOnly *bool, refusal problem.Code, action string) {
	var invitation catalog.Invitation
	if !l.withdraw(as(catalog.Login{ProxyOnly: proxyOnly}, &invitation), refusal, action) {
		return
	}
	if l.state, l.tokens = catalog.Pending, append(l.tokens, invitation.Token); proxyOnly != nil {
		l.proxyOnly = *proxyOnly
	}
	if invitation.Disabled != l.disabled || invitation.AuthorizedKey == "" != l.proxyOnly {
		l.Fatalf("the invitation is %+v", invitation)
	}
}

func (l *life) enable() {
	l.expect(l.Enable(l.ctx, admin, l.id.String()), "", when(l.disabled, "machine.enable"))
	l.disabled = false
}

func (l *life) useToken(token tunnel.Token) {
	refusal := when(l.disabled, problem.Disabled)
	if token != l.tokens[len(l.tokens)-1] || l.state != catalog.Pending {
		refusal = problem.Unauthenticated
	}
	if access, err := l.UseToken(l.ctx, audit.Relay, token); l.expect(err, refusal, "machine.token_used") {
		l.state, l.current, l.enrollments = catalog.Verifying, &access.Route, append(l.enrollments, access.Route)
	}
}

func (l *life) activate(route ownership.Route) {
	void := l.current == nil || *l.current != route
	if l.expect(l.Activate(l.ctx, audit.Relay, route, relayKey, hostKey), when(void, problem.Unauthenticated), "machine.activate") {
		l.state = catalog.Active
	}
}

func (l *life) check() {
	m, err := l.Machine(l.ctx, l.id.String())
	access, _ := l.Access(l.ctx, l.id)
	want := l.state
	if l.disabled {
		want = catalog.Disabled
	}
	if active := l.state == catalog.Active; err != nil || m.State != want || m.Enrolled != active || m.ProxyOnly != l.proxyOnly || access.RelayKey != nil != active {
		l.Fatalf("got %+v (%v), want %s, %s", m, err, want, l.state)
	}
}

func (s store) noStateIsADeadEnd(t *testing.T) {
	rig.SeedProperties()
	rig.Check(t, flag.Set("rapid.checks", rig.Either("30", "300")))
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		invitation, err := s.Add(ctx, admin, catalog.Spec{Name: "m" + uuid.NewString(), User: "u"})
		l := &life{store: s, T: t, ctx: ctx, id: invitation.ID, state: catalog.Pending, tokens: []tunnel.Token{invitation.Token}}
		l.expect(err, "", "machine.add")
		proxyOnly := rapid.Ptr(rapid.Bool(), true)
		recent := func(of int) int { return max(of-1-rapid.IntRange(0, 1).Draw(t, "age"), 0) }
		for range rapid.IntRange(0, rig.Either(20, 60)).Draw(t, "steps") {
			switch rapid.SampledFrom([]string{"use", "activate", "disable", "enable", "reenroll", "token"}).Draw(t, "verb") {
			case "use":
				l.useToken(l.tokens[recent(len(l.tokens))])
			case "activate":
				if len(l.enrollments) > 0 {
					l.activate(l.enrollments[recent(len(l.enrollments))])
				}
			case "disable":
				l.disabled = l.withdraw(catalog.Disabling(), "", when(!l.disabled, "machine.disable"))
			case "enable":
				l.enable()
			case "reenroll":
				l.invite(catalog.Reenrollment, proxyOnly.Draw(t, "proxy-only"), "", "machine.reenroll")
			case "token":
				l.invite(catalog.Reissue, proxyOnly.Draw(t, "proxy-only"), when(l.state == catalog.Active, problem.Conflict), "machine.token")
			}
			l.check()
		}

		// From wherever that led, the way to an active Machine is the same.
		if l.enable(); l.state != catalog.Active {
			l.invite(catalog.Reissue, nil, "", "machine.token")
			l.useToken(l.tokens[len(l.tokens)-1])
			l.activate(*l.current)
		}
		l.check()
		l.withdraw(catalog.Removal(), "", "machine.remove")
		l.withdraw(catalog.Disabling(), problem.NotFound, "")
		var logged []string
		err = s.pool.QueryRow(ctx, `SELECT array_agg(action ORDER BY id) FROM audit WHERE machine_id = $1 AND machine = $2`, l.id, invitation.Name).Scan(&logged)
		if fmt.Sprint(logged) != fmt.Sprint(l.actions) {
			t.Fatalf("the audit has %v (%v), want %v", logged, err, l.actions)
		}
	})
}
