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
	proofTimeout = 20 * time.Second
	// maxRetryAfter is short because a claim is often released before its lease ends.
	maxRetryAfter = time.Second
)

// Serve owns a relay's Machine for as long as the relay stays. socket carries
// caller. An error is a refusal, which the relay has not yet been told.
func (f *Fleet) Serve(caller *tunnel.Caller, socket *ownership.Socket) error {
	ctx, end := context.WithCancelCause(f.Incarnation.Context())
	defer end(nil)

	var access catalog.Access
	err := caller.Authenticate(ctx, func(id uuid.UUID) (_ ed25519.PublicKey, err error) {
		ctx, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		access, err = f.catalog.ActiveAccess(ctx, id)
		return access.RelayKey, err
	})
	if err != nil {
		return err
	}
	f.dropIfSilent(access.Machine)
	o, err := f.own(ctx, end, caller, socket, access)
	if err != nil {
		return err
	}

	log := f.log.With().Str("machine", access.Name).Int64("epoch", o.claim.Epoch).Logger()
	log.Info().Msg("machine online")
	select {
	case <-o.link.Done():
		end(problem.ErrLinkLost)
	case <-ctx.Done():
	}
	o.claim.Bar()
	o.link.Close()

	done := f.transition(access.Machine)
	f.mu.Lock()
	delete(f.owned, access.Machine)
	f.mu.Unlock()
	done()
	o.claim.Release()
	close(o.released)
	log.Info().Msg("machine offline")
	return nil
}

// dropIfSilent lets a relay back in whose old link died without a word. A link that answers stays.
func (f *Fleet) dropIfSilent(id uuid.UUID) {
	if o := f.find(id); o != nil && !o.link.Answers() {
		o.end(problem.ErrLinkLost)
		<-o.released
	}
}

func (f *Fleet) own(ctx context.Context, end context.CancelCauseFunc, caller *tunnel.Caller, socket *ownership.Socket, access catalog.Access) (*owned, error) {
	hostKey, err := ssh.ParsePublicKey(access.HostKey)
	if err != nil {
		return nil, err
	}
	key, err := f.catalog.Signer(access.Credential)
	if err != nil {
		return nil, err
	}

	defer f.transition(access.Machine)()
	claim, err := f.Incarnation.Claim(access.Route, socket)
	if held, ok := errors.AsType[*ownership.HeldError](err); ok {
		return nil, problem.New(problem.TemporarilyUnavailable,
			"Another connection holds this Machine. If a second relay runs with the same state, stop it; otherwise this passes by itself.",
		).After(min(held.Wait, maxRetryAfter))
	}
	if errors.Is(err, ownership.ErrStale) {
		return nil, tunnel.ErrUnknownRelay
	}
	if err != nil {
		return nil, err
	}
	link, err := caller.Admit(ctx)
	if err != nil {
		go claim.Release()
		return nil, err
	}

	shell := target.New(link.Dial, target.Login{Account: access.User, Key: key, HostKey: hostKey})
	host := tmuxhost.New(shell, tmuxhost.Config{MachineID: access.Machine.String(), Binary: access.Tmux, Socket: access.TmuxSocket}, &f.gates)
	o := &owned{claim: claim, link: link, workspace: workspace.New(ctx, host), end: end, released: make(chan struct{})}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.owned[access.Machine] = o
	return o, nil
}

// Enroll takes a relay from its token to an active Machine. An error is a
// refusal, which the relay has not yet been told. explain makes one fit to show.
func (f *Fleet) Enroll(caller *tunnel.Caller, explain func(error) *problem.Problem) error {
	ctx := f.Incarnation.Context()
	text, err := caller.Token(ctx)
	if err != nil {
		return err
	}
	token, err := tunnel.ParseToken(text)
	if err != nil {
		return err
	}
	query, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	access, err := f.catalog.UseToken(query, token)
	if err != nil {
		return err
	}
	offer := tunnel.Offer{Machine: access.Machine, Name: access.Name, Account: access.User}
	if offer.AuthorizedKey, err = access.Credential.AuthorizedKey(); err != nil {
		return err
	}

	err = caller.Enroll(ctx, offer, func(link *tunnel.Link, relayKey ed25519.PublicKey, hostKey ssh.PublicKey) error {
		if err := f.prove(ctx, access, link, relayKey, hostKey); err != nil {
			return explain(err)
		}
		return nil
	})
	if err != nil {
		f.log.Warn().Str("machine", access.Name).Err(err).Msg("enrollment abandoned")
	} else {
		f.log.Info().Str("machine", access.Name).Msg("machine enrolled")
	}
	return nil
}

func (f *Fleet) prove(ctx context.Context, access catalog.Access, link *tunnel.Link, relayKey ed25519.PublicKey, hostKey ssh.PublicKey) error {
	ctx, cancel := context.WithTimeout(ctx, proofTimeout)
	defer cancel()
	key, err := f.catalog.Signer(access.Credential)
	if err != nil {
		return err
	}
	if err := target.New(link.Dial, target.Login{Account: access.User, Key: key, HostKey: hostKey}).Prove(ctx); err != nil {
		return err
	}
	return f.catalog.Activate(ctx, access.Route, relayKey, hostKey)
}
