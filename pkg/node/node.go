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
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/fleet"
	"github.com/owlmux/owlmux/pkg/handout"
	"github.com/owlmux/owlmux/pkg/hop"
	"github.com/owlmux/owlmux/pkg/keyring"
	"github.com/owlmux/owlmux/pkg/throttle"
	"github.com/owlmux/owlmux/pkg/web"
)

// Run serves until ctx ends. It calls ready once, with the address to open.
func Run(ctx context.Context, config Config, log zerolog.Logger, ready func(address string)) error {
	if err := config.validate(); err != nil {
		return err
	}
	relays, err := handout.OwnDir()
	if err != nil {
		return err
	}
	var ports listeners
	defer ports.close()
	if err := ports.listen(ctx, config, log); err != nil {
		return err
	}
	var peerListen string
	if ports.peer != nil {
		peerListen = ports.peer.Addr().String()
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
	member, err := config.member(cmp.Or(config.PeerAdvertise, peerListen), keys)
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
		if err := writeAddress(config.DataDir, ports.plainAddress()); err != nil {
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
		Access: callers, Audit: audit.NewLog(db.pool), PublicURL: config.PublicURL, Fleet: lives.fleet, Started: started.Load, Page: web.Handler(config.basePath()), Log: log,
		Gate: throttle.NewGate(log), Proxies: config.TrustedProxies, Handout: handout.New(relays, config.TrustedProxies),
		Examine: func(ctx context.Context) doctor.Report { return config.examine(ctx, db.pool) },
		// A relay must have left a frozen node by the time that its Machine is free.
		Silence: config.Timing.TTL,
	}

	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	public, private := newPublicServer(routes), newPeerServer(routes)
	serve := func(server *httpServer, listener net.Listener) {
		running.Go(func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				stop(err)
			}
		})
	}
	public.BaseContext = ports.baseContext
	serve(public, ports.entrance(db.catalog.CountRelays))
	if ports.certificate != nil {
		running.Go(func() { ports.certificate.Keep(ctx) })
	}
	if ports.local != nil {
		serve(public, throttle.NewLobby(ports.local, "local", noCrowd))
	}
	if ports.peer != nil {
		serve(private, hops.Listen(throttle.NewLobby(ports.peer, "peer", noCrowd)))
	}
	running.Go(func() {
		stop(lives.run(ctx))
		lives.drain(ports.public.Close)
		public.finishCalls()
		lives.leave()
		running.Go(private.stop)
		public.stop()
	})
	if config.Local {
		local := localMachine{config: config, dir: dir, address: ports.plainAddress(), catalog: db.catalog, lives: lives, log: log}
		if err := local.start(ctx, &running); err != nil {
			stop(err)
		}
	}
	if ctx.Err() == nil {
		started.Store(true)
		log.Info().Str("node", config.Name).Str("listen", ports.public.Addr().String()).Bool("tls", config.TLS.On()).
			Str("peer_listen", peerListen).Msg("ready")
		ready(ports.url().String())
	}
	running.Wait()
	return context.Cause(ctx)
}
