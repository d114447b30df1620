package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/node"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

// connection is how an operator's command finds a node.
type connection struct {
	Server   string        `placeholder:"URL" help:"The node to ask, with the key in OWLMUX_API_KEY. Without it, the local one."`
	Data     string        `default:"${data}" type:"path" help:"The local node's data directory."`
	RetryFor time.Duration `default:"3s" help:"How long to keep trying while the server says that nothing was done, and when to try again."`
	Reason   string        `placeholder:"TEXT" help:"Why, for the audit."`
	tunnel.PlainHTTP
}

// ProvideClient gives each command its client, through kong.
func (c connection) ProvideClient() (api.Client, error) {
	var local, localKey string
	// Root must not send out a file that the directory's owner has only linked to.
	_ = embedded.AsOwner(c.Data, func() error {
		local, _ = node.ReadFile(c.Data, node.AddressFile)
		localKey, _ = node.ReadFile(c.Data, node.APIKeyFile)
		return nil
	})
	address := c.Server
	if address == "" {
		if address = local; address == "" && hasSystemService() {
			return api.Client{}, fmt.Errorf("no server has run in %s; the system service needs sudo, and must have been started; for another node, give --server or --data", c.Data)
		} else if address == "" {
			return api.Client{}, fmt.Errorf("no server has run in %s; start one with `owlmux-server serve`, or give --server or --data", c.Data)
		}
	}
	// The local server's address is this host's own, and `serve` has had its say on it.
	c.AllowPlainHTTP = c.AllowPlainHTTP || address == local
	server, err := c.ParseURL(address)
	if err != nil {
		return api.Client{}, fmt.Errorf("--server: %w", err)
	}
	key := environment("OWLMUX_API_KEY")
	// The local key goes to no other server.
	if key == "" && server.String() == local {
		key = localKey
	}
	if key == "" || strings.ContainsFunc(key, unicode.IsControl) {
		return api.Client{}, fmt.Errorf("set OWLMUX_API_KEY to the API key of %s, on one line", server)
	}
	return api.Client{URL: server, Key: key, RetryFor: c.RetryFor, Reason: c.Reason}, nil
}

// publicURL is the address to give others.
func publicURL(ctx context.Context, client api.Client) (string, error) {
	deployment, err := client.Deployment(ctx)
	return cmp.Or(deployment.URL, client.URL.String()), err
}
