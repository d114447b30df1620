package fleet

import (
	"context"
	"crypto/ed25519"
	"errors"
	"time"

	"github.com/google/uuid"
	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/target"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/tunnel"
	"github.com/owlmux/owlmux/pkg/workspace"
)

const (
	queryTimeout = 10 * time.Second
	// maxRetryAfter is short because a claim is often released before its lease ends.
	maxRetryAfter = time.Second
)

var errHeld = problem.New(problem.TemporarilyUnavailable,
	"Another connection holds this Machine. If a second relay runs with the same state, stop it; otherwise this passes by itself.")

var errRelayDisabled = problem.New(problem.Disabled,
	"This relay's Machine is disabled. Leave the relay running: it returns by itself after `owlmux-server machines enable NAME`.").After(1500 * time.Millisecond)

var errCrowded = problem.New(problem.TemporarilyUnavailable,
	"Many relays are connecting at once, or the server's database is slow. This relay will try again.").After(maxRetryAfter)

// errRevised leaves it to the next try to find out what has changed.
var errRevised = problem.New(problem.TemporarilyUnavailable, "This relay's Machine was changed while it connected. It will try again.").After(soon)

// Serve owns a relay's Machine for as long as the relay stays. socket carries
// caller. An error is a refusal, which the relay has not yet been told.
func (f *Fleet) Serve(caller *tunnel.Caller, socket *ownership.Socket) error {
	ctx := f.Incarnation.Context()
	var access catalog.Access
	done := func() {}
	defer func() { done() }()
	err := caller.Authenticate(ctx, func(id uuid.UUID) (_ ed25519.PublicKey, err error) {
		ctx, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		if done, err = f.arriving.take(ctx); err != nil {
			return nil, errCrowded
		}
		access, err = f.Catalog.Access(ctx, id)
		return access.RelayKey, err
	})
	if err != nil {
		return err
	}
	if access.Disabled {
		return errRelayDisabled
	}
	o, err := f.own(caller, socket, access)
	done()
	if held, ok := errors.AsType[*ownership.HeldError](err); ok {
		ends := time.Now().Add(held.Wait)
		if !f.contest(access.Machine, held.Wait) {
			return errHeld.After(min(max(time.Until(ends), time.Millisecond), maxRetryAfter))
		}
		o, err = f.own(caller, socket, access)
	}
	if _, held := errors.AsType[*ownership.HeldError](err); held {
		return errHeld.After(soon)
	}
	if errors.Is(err, ownership.ErrStale) {
		return errRevised
	}
	if err != nil {
		return err
	}

	log := f.Log.With().Str("machine", access.Name).Int64("epoch", o.claim.Epoch).Logger()
	log.Info().Msg("machine online")
	select {
	case <-o.link.Done():
	case <-o.claim.Context().Done():
	case <-o.claim.Leaving():
		o.leave()
	}
	o.claim.Bar(problem.ErrLinkLost)
	o.link.Close()
	f.mu.Lock()
	delete(f.owned, access.Machine)
	f.mu.Unlock()
	// At the fence there is no turn, and the release asks nothing of the database.
	done, _ = f.leaving.take(ctx)
	o.claim.Release(nil)
	log.Info().Msg("machine offline")
	return nil
}

// contest asks a Machine's owner whether its link is alive, and reports whether
// the Machine may be free now. lease is what the owner had left.
func (f *Fleet) contest(id uuid.UUID, lease time.Duration) bool {
	ctx, cancel := context.WithTimeout(f.Incarnation.Context(), min(lease, queryTimeout))
	defer cancel()
	// The id spares a local owner the query.
	way, err := f.Reach(ctx, id.String(), byNode, Probe)
	switch {
	case err != nil:
		return ctx.Err() != nil || !problem.Is(err, problem.OwnerUnreachable)
	case way.Hop == nil:
		return f.dropIfSilent(ctx, id)
	}
	dropped, _ := way.Hop.Call(ctx, nil)
	return len(dropped) > 0 || ctx.Err() != nil
}

// dropIfSilent lets a relay back in whose old link died without a word. A link that answers stays.
func (f *Fleet) dropIfSilent(ctx context.Context, id uuid.UUID) bool {
	o := f.find(id)
	if o == nil {
		return true
	}
	if o.link.Answers(f.Hops.Patience()) {
		return false
	}
	o.claim.Bar(problem.ErrLinkLost)
	select {
	case <-o.claim.Released():
	case <-ctx.Done():
	}
	return true
}

func (f *Fleet) own(caller *tunnel.Caller, socket *ownership.Socket, access catalog.Access) (*owned, error) {
	login, err := f.login(access, access.Key)
	if err != nil {
		return nil, err
	}

	defer f.claiming(access.Machine)()
	claim, err := f.Incarnation.Claim(access.Route, socket)
	if err != nil {
		return nil, err
	}
	if err := f.OwnSSHD.bind(access); err != nil {
		f.Log.Error().Err(err).Msg("cannot give the private sshd its Machine's credential")
	}
	link, err := caller.Admit(claim.Context())
	if err != nil {
		go claim.Release(err)
		return nil, err
	}

	shell := target.NewApart(link.Dial, link.DialBulk, login)
	host := tmuxhost.New(shell, tmuxOf(access), &f.gates)
	o := &owned{access: access, claim: claim, link: link, workspace: workspace.New(claim.Context(), host)}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.owned[access.Machine] = o
	return o, nil
}

func tmuxOf(access catalog.Access) tmuxhost.Config {
	return tmuxhost.Config{MachineID: access.Machine.String(), Binary: access.Tmux, Socket: access.TmuxSocket}
}

// login is to an enrolled Machine, with its own key or one on trial.
func (f *Fleet) login(access catalog.Access, key catalog.Key) (login target.Login, err error) {
	login.Account = access.User
	if login.HostKey, err = ssh.ParsePublicKey(access.HostKey); err == nil {
		login.Key, err = f.Catalog.Signer(key)
	}
	return login, err
}
