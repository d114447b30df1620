package fleet

import (
	"context"
	"crypto/ed25519"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/target"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

const proofTimeout = 20 * time.Second

// Enroll takes a relay from its token to an active Machine. An error is a
// refusal, which the relay has not yet been told. explain makes one fit to show.
func (f *Fleet) Enroll(caller *tunnel.Caller, address string, explain func(error) *problem.Problem) error {
	ctx := f.Incarnation.Context()
	by := audit.Relay
	by.Address = address
	var access catalog.Access
	err := caller.Redeem(ctx, func(token tunnel.Token) (err error) {
		query, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		access, err = f.Catalog.UseToken(query, by, token)
		return err
	})
	if err != nil {
		return err
	}
	offer := tunnel.Offer{Machine: access.Machine, Name: access.Name, Account: access.User}
	if offer.AuthorizedKey, err = access.Key.AuthorizedKey(); err != nil {
		return err
	}

	err = caller.Enroll(ctx, offer, func(link *tunnel.Link, relayKey ed25519.PublicKey, hostKey ssh.PublicKey) error {
		if err := f.prove(ctx, by, access, link, relayKey, hostKey); err != nil {
			return explain(err)
		}
		return nil
	})
	if err != nil {
		f.Log.Warn().Str("machine", access.Name).Err(err).Msg("enrollment abandoned")
	} else {
		f.Log.Info().Str("machine", access.Name).Msg("machine enrolled")
	}
	return nil
}

func (f *Fleet) prove(ctx context.Context, by audit.Actor, access catalog.Access, link *tunnel.Link, relayKey ed25519.PublicKey, hostKey ssh.PublicKey) error {
	ctx, cancel := context.WithTimeout(ctx, proofTimeout)
	defer cancel()
	// A withdrawn enrollment must not get a login out of us.
	if err := f.Catalog.CheckEnrollment(ctx, access.Route); err != nil {
		return err
	}
	key, err := f.Catalog.Signer(access.Key)
	if err != nil {
		return err
	}
	if err := (target.Login{Account: access.User, Key: key, HostKey: hostKey}).Prove(ctx, link.Dial); err != nil {
		return err
	}
	return f.Catalog.Activate(ctx, by, access.Route, relayKey, hostKey)
}
