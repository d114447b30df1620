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

	"github.com/rs/zerolog"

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

// start returns once the Machine is online. What it starts ends with ctx.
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
	state, err := l.enrolled(ctx, enroller, sshd)
	if err != nil {
		return fmt.Errorf("cannot enroll this host: %w", err)
	}
	state.Server, state.SSHD = enroller.Server, enroller.SSHD

	online := make(chan struct{})
	runner := relay.Runner{State: state, Transport: enroller.Transport, Connected: sync.OnceFunc(func() { close(online) })}
	running.Go(func() { _ = runner.Run(untilFenced, l.log.Level(max(l.log.GetLevel(), zerolog.WarnLevel))) })
	select {
	case <-online:
	case <-ctx.Done():
	case <-time.After(2 * l.config.Timing.TTL):
		l.log.Warn().Msg("this host is not online yet")
	}
	return nil
}

// enrolled returns the relay's state, enrolling first unless the stored one still holds.
func (l localMachine) enrolled(ctx context.Context, enroller relay.Enroller, sshd *embedded.SSHD) (relay.State, error) {
	state, err := relay.Load(enroller.Dir)
	if err != nil && !errors.Is(err, relay.ErrNotEnrolled) {
		return state, err
	}
	access, err := l.catalog.ActiveAccess(ctx, state.Machine)
	if err != nil {
		return state, err
	}
	if bytes.Equal(access.HostKey, sshd.HostKey().Marshal()) && access.RelayKey.Equal(ed25519.NewKeyFromSeed(state.Seed).Public()) {
		line, err := access.Credential.AuthorizedKey()
		return state, errors.Join(err, sshd.Authorize(line))
	}

	invitation, err := l.lives.current.Load().Reenroll(ctx, state.Machine.String())
	if problem.Is(err, problem.NotFound) {
		if err = os.RemoveAll(enroller.Dir); err == nil {
			invitation, err = l.add(ctx)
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
func (l localMachine) add(ctx context.Context) (catalog.Invitation, error) {
	account, err1 := user.Current()
	host, err2 := os.Hostname()
	if err := errors.Join(err1, err2); err != nil {
		return catalog.Invitation{}, err
	}
	host, _, _ = strings.Cut(host, ".")
	name := fmt.Sprintf("%.32s", host)
	for n := 2; ; n++ {
		invitation, err := l.catalog.Add(ctx, catalog.Spec{Name: name, User: account.Username})
		if !problem.Is(err, problem.Conflict) {
			return invitation, err
		}
		name = fmt.Sprintf("%.32s-%d", host, n)
	}
}
