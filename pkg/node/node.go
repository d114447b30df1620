// Package node owns a server process's wiring: start-up, the succession of
// incarnations, and shutdown. It holds no rule of its own, and does not know
// the command line.
package node

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/fleet"
	"github.com/owlmux/owlmux/pkg/hop"
	"github.com/owlmux/owlmux/pkg/keyring"
	"github.com/owlmux/owlmux/pkg/throttle"
	"github.com/owlmux/owlmux/pkg/tunnel"
	"github.com/owlmux/owlmux/pkg/web"
)

// Config is a node's settings.
type Config struct {
	Name, Listen, DataDir string
	// DatabaseURL is empty for a private PostgreSQL.
	DatabaseURL string
	// PeerListen is empty for a node that no other can reach. PeerAdvertise is what they dial, if not that.
	PeerListen, PeerAdvertise string
	// PublicURL may be nil.
	PublicURL      *url.URL
	TrustedProxies throttle.Proxies
	// APIKey and Secret are generated into DataDir when empty.
	APIKey, Secret string
	Local          bool
	PlainHTTP      tunnel.PlainHTTP
	Timing         ownership.Timing
}

// needsDataDir is false for a node that keeps nothing of its own.
func (c Config) needsDataDir() bool {
	return c.DatabaseURL == "" || c.Local || c.APIKey == "" || c.Secret == ""
}

// Run serves until ctx ends. It calls ready once, with the address to open.
func Run(ctx context.Context, config Config, log zerolog.Logger, ready func(address string)) error {
	if err := config.validate(); err != nil {
		return err
	}
	listener, err := listen(ctx, "--listen", config.Listen)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	address := dialAddress(listener)
	var peers ownership.Listener
	var peerListen, peerAddress string
	if config.PeerListen != "" {
		if peers, err = listen(ctx, "--peer-listen", config.PeerListen); err != nil {
			return err
		}
		defer func() { _ = peers.Close() }()
		peerListen = peers.Addr().String()
		peerAddress = cmp.Or(config.PeerAdvertise, peerListen)
	}

	var dir *embedded.Dir
	if config.needsDataDir() {
		if dir, err = openDataDir(ctx, config); err != nil {
			return err
		}
		defer func() { _ = dir.Close() }()
	}
	if err := finishRotation(ctx, config, dir, log); err != nil {
		return err
	}
	invented, err := config.loadSecrets()
	if err != nil {
		return err
	}
	keys, err := keyring.New(config.Secret)
	if err != nil {
		return err
	}
	member, err := config.member(peerAddress, keys)
	if err != nil {
		return err
	}
	db, err := openDatabase(ctx, config, dir, keys, member.Settings, log)
	if invented && errors.Is(err, catalog.ErrWrongSecret) {
		// It was stored first so that a crash could not lose it, and is of no use.
		_ = os.Remove(filepath.Join(config.DataDir, secretFile))
	}
	if err != nil {
		return err
	}
	defer db.close()
	if dir != nil {
		if err := writeAddress(config.DataDir, address); err != nil {
			return err
		}
	}

	hops, err := hop.New(keys.HopIdentity, keys.HopKey, config.hopSilence())
	if err != nil {
		return err
	}
	lives := &succession{timing: config.Timing, Node: fleet.Node{
		Member: member, Ledger: db.ledger, Catalog: db.catalog, Hops: hops, OwnSSHD: new(fleet.OwnSSHD), Log: log,
		Book: attachments.NewBook(db.pool, db.upkeep, member.ID, config.Timing),
	}}
	if err := lives.begin(ctx); err != nil {
		return err
	}
	callers := access.NewStore(db.pool, keys, config.APIKey)
	if err := callers.AdoptKey(ctx); err != nil {
		lives.leave()
		return err
	}
	defer lives.startUpkeep(db.upkeep)()
	lives.registerMetrics()
	var started atomic.Bool
	routes := &api.Server{
		Access: callers, Audit: audit.NewLog(db.pool), PublicURL: config.PublicURL, Fleet: lives.fleet, Started: started.Load, Page: web.Handler(), Log: log,
		Gate: throttle.NewGate(log), Proxies: config.TrustedProxies,
		// A relay must have left a frozen node by the time that its Machine is free.
		Silence: config.Timing.TTL,
	}
	public, private := newPublicServer(routes), newPeerServer(routes)

	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	serve := func(server *httpServer, listener net.Listener) {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			stop(err)
		}
	}
	running.Go(func() { serve(public, throttle.NewLobby(listener, "public", db.catalog.CountRelays)) })
	if peerAddress != "" {
		running.Go(func() { serve(private, hops.Listen(throttle.NewLobby(peers, "peer", noCrowd))) })
	}
	running.Go(func() {
		stop(lives.run(ctx))
		lives.drain(listener.Close)
		public.finishCalls()
		lives.leave()
		running.Go(private.stop)
		public.stop()
	})
	if config.Local {
		local := localMachine{config: config, dir: dir, address: address, catalog: db.catalog, lives: lives, log: log}
		if err := local.start(ctx, &running); err != nil {
			stop(err)
		}
	}
	if ctx.Err() == nil {
		started.Store(true)
		log.Info().Str("node", config.Name).Str("listen", listener.Addr().String()).Str("peer_listen", peerListen).Msg("ready")
		ready("http://" + address)
	}
	running.Wait()
	return context.Cause(ctx)
}
