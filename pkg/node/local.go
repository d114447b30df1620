package node

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

// localMachine is this host and account, reached like any other Machine: through
// the real relay and an sshd, both private.
type localMachine struct {
	config  Config
	dir     *embedded.Dir
	address string
	catalog *catalog.Catalog
	lives   *succession
	log     zerolog.Logger
}

// start returns once the Machine is online, unless it is kept out. What it starts ends with ctx.
func (l localMachine) start(ctx context.Context, running *sync.WaitGroup) error {
	sshd, err := l.dir.StartSSHD(l.log)
	if err != nil {
		return err
	}
	// They outlast the fence, so that tabs hear that the server is stopping and not that a Machine was lost.
	untilFenced, stop := context.WithCancel(context.WithoutCancel(ctx))
	running.Go(func() {
		<-ctx.Done()
		<-l.lives.current.Load().Incarnation.Context().Done()
		stop()
		_ = sshd.Stop()
	})

	// The relay signs the Deployment's origin, and dials our listener whatever that is.
	enroller := relay.Enroller{
		Server: "http://" + l.address,
		SSHD:   sshd.Addr(),
		Dir:    filepath.Join(l.dir.Path(), "relay", l.catalog.Deployment.String()),
		Transport: &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, l.address)
		}},
	}
	if l.config.PublicURL != nil {
		enroller.Server = "http://" + l.config.PublicURL.Host
	}
	state, access, err := l.stored(ctx, enroller.Dir)
	if err != nil {
		return err
	}
	if !bytes.Equal(access.HostKey, sshd.HostKey().Marshal()) || !access.RelayKey.Equal(ed25519.NewKeyFromSeed(state.Seed).Public()) {
		// Enrolling would undo what an admin has decided.
		switch {
		case access.Disabled:
			l.log.Warn().Str("machine", access.Name).Msg("this host's Machine is disabled and not enrolled; enable it and restart the server")
			return nil
		case access.ProxyOnly:
			l.log.Warn().Str("machine", access.Name).Msg("this host's Machine is proxy-only, which --local cannot serve; re-enroll it with a credential and restart the server")
			return nil
		}
		if state, err = l.enroll(ctx, state.Machine, enroller, sshd); err != nil {
			return fmt.Errorf("cannot enroll this host: %w", err)
		}
	}
	state.Server, state.SSHD = enroller.Server, enroller.SSHD
	l.lives.OwnSSHD.Keep(state.Machine, sshd.Authorize)

	online := make(chan struct{})
	runner := relay.Runner{State: state, Transport: enroller.Transport, Connected: sync.OnceFunc(func() { close(online) })}
	running.Go(func() { _ = runner.Run(untilFenced, l.log.Level(max(l.log.GetLevel(), zerolog.WarnLevel))) })
	if access.Disabled {
		return nil // its relay says so, and keeps trying
	}
	select {
	case <-online:
	case <-ctx.Done():
	case <-time.After(2 * l.config.Timing.TTL):
		l.log.Warn().Msg("this host is not online yet")
	}
	return nil
}

// stored returns what the relay and the database remember of the Machine, which may be nothing.
func (l localMachine) stored(ctx context.Context, dir string) (relay.State, catalog.Access, error) {
	state, err := relay.Load(dir)
	if err != nil && !errors.Is(err, relay.ErrNotEnrolled) {
		return state, catalog.Access{}, fmt.Errorf("cannot enroll this host: %w", err)
	}
	access, err := l.catalog.Access(ctx, state.Machine)
	return state, access, err
}

// enroll adds a Machine unless the one from an earlier start still exists.
func (l localMachine) enroll(ctx context.Context, earlier uuid.UUID, enroller relay.Enroller, sshd *embedded.SSHD) (state relay.State, err error) {
	account, err := user.Current()
	if err != nil {
		return state, err
	}
	// The private sshd serves no other account, whatever an admin has named since.
	invitation, err := l.lives.current.Load().Reenroll(ctx, audit.System, earlier.String(), catalog.Login{User: account.Username})
	if problem.Is(err, problem.NotFound) {
		if err = os.RemoveAll(enroller.Dir); err == nil {
			invitation, err = l.add(ctx, account.Username)
		}
	}
	if err != nil {
		return state, err
	}
	enroller.Token = func() (string, error) { return string(invitation.Token), nil }
	enroller.Confirm = func(offer tunnel.Offer, _ string, failure error) error {
		if failure != nil {
			return failure
		}
		return sshd.Authorize(offer.AuthorizedKey)
	}
	if _, err := enroller.Enroll(ctx); err != nil {
		return state, err
	}
	return relay.Load(enroller.Dir)
}

// add names the Machine after the host, with a number if that is taken.
func (l localMachine) add(ctx context.Context, account string) (catalog.Invitation, error) {
	host, err := os.Hostname()
	if err != nil {
		return catalog.Invitation{}, err
	}
	host, _, _ = strings.Cut(host, ".")
	name := fmt.Sprintf("%.32s", host)
	for n := 2; ; n++ {
		invitation, err := l.catalog.Add(ctx, audit.System, catalog.Spec{Name: name, User: account})
		if !problem.Is(err, problem.Conflict) {
			return invitation, err
		}
		name = fmt.Sprintf("%.32s-%d", host, n)
	}
}
