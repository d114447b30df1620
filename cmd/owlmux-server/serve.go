package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/certs"
	"github.com/owlmux/owlmux/pkg/logging"
	"github.com/owlmux/owlmux/pkg/node"
	"github.com/owlmux/owlmux/pkg/shellword"
	"github.com/owlmux/owlmux/pkg/throttle"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

type serveCommand struct {
	Listen        string        `placeholder:"ADDR" help:"Address for the page, the API and relays. By default 127.0.0.1:8080; with TLS, every address at the port of --public-url, or 443."`
	Data          string        `default:"${data}" type:"path" help:"Directory for the private database and generated keys."`
	Local         bool          `help:"Also serve this host's tmux, through a private sshd and relay."`
	PublicURL     string        `placeholder:"URL" help:"The address that browsers and relays use, if not each request's Host."`
	TrustedProxy  []string      `placeholder:"CIDR" help:"A reverse proxy or load balancer whose X-Forwarded-For names the client. Repeatable."`
	DatabaseURL   string        `placeholder:"URL" help:"PostgreSQL to use. Without it, a private one runs in the data directory."`
	Node          string        `default:"${hostname}" help:"This node's name."`
	PeerListen    string        `placeholder:"ADDR" help:"Address for the other nodes of a cluster."`
	PeerAdvertise string        `placeholder:"ADDR" help:"The address that they dial, if not that one."`
	LeaseTTL      time.Duration `default:"15s" help:"How long a lease lasts."`
	LeaseMargin   time.Duration `default:"3s" help:"How long before its lease ends a node stops writing."`
	TLS           certs.Flags   `embed:""`
	tunnel.PlainHTTP
	logging.Flags
}

func (c serveCommand) Help() string {
	return `OWLMUX_API_KEY and OWLMUX_SECRET, of 32 or more characters each, are generated into the data directory when unset.

Examples:

  owlmux-server serve --local
  owlmux-server serve --acme --public-url https://owl.example.com
  owlmux-server serve --tls-cert fullchain.pem --tls-key privkey.pem --public-url https://owl.example.com
  owlmux-server serve --public-url https://owl.example.com/owl --trusted-proxy 127.0.0.1`
}

func (c serveCommand) config() (config node.Config, err error) {
	config = node.Config{
		Name: strings.TrimSpace(c.Node), Listen: strings.TrimSpace(c.Listen), DataDir: c.Data, Local: c.Local,
		TLS: c.TLS, PlainHTTP: c.PlainHTTP,
		DatabaseURL: strings.TrimSpace(c.DatabaseURL),
		PeerListen:  strings.TrimSpace(c.PeerListen), PeerAdvertise: strings.TrimSpace(c.PeerAdvertise),
		APIKey: environment("OWLMUX_API_KEY"), Secret: environment("OWLMUX_SECRET"),
		Timing: ownership.Timing{TTL: c.LeaseTTL, Margin: c.LeaseMargin},
	}
	if c.PublicURL != "" {
		if config.PublicURL, err = c.ParseURL(c.PublicURL); err != nil {
			return config, fmt.Errorf("--public-url: %w", err)
		}
	}
	if config.TrustedProxies, err = throttle.ParseProxies(c.TrustedProxy...); err != nil {
		return config, fmt.Errorf("--trusted-proxy: %w", err)
	}
	return config, nil
}

func (c serveCommand) Run(ctx context.Context) error {
	config, err := c.config()
	if err != nil {
		return err
	}

	// A small node's heap would be collected for every megabyte that it carries. This is never touched, so it
	// takes no memory itself, and lets that much more garbage gather.
	defer runtime.KeepAlive(make([]byte, 16<<20))

	ctx = untilSignal(ctx)
	err = node.Run(ctx, config, c.Logger(), func(address string) {
		printWelcome(config, address)
		_, _ = daemon.SdNotify(false, daemon.SdNotifyReady) // `systemctl start` waits for this
	})
	if ctx.Err() != nil {
		return nil // asked to stop
	}
	return err
}

func environment(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// printWelcome says where the key is and never prints it, since output ends up in logs.
func printWelcome(config node.Config, address string) {
	if config.PublicURL != nil {
		address = config.PublicURL.String()
	}
	key := "the value of OWLMUX_API_KEY"
	if config.APIKey == "" {
		key = "the API key from:  cat " + shellword.Quote(filepath.Join(config.DataDir, node.APIKeyFile))
	}
	fmt.Printf("\n  OwlMux is ready at  %s\n  Sign in with %s\n\n", address, key)
}
