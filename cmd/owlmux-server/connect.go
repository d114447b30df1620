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
	var running bool
	// Root must not send out a file that the directory's owner has only linked to.
	_ = embedded.AsOwner(c.Data, func() error {
		local, _ = node.ReadFile(c.Data, node.AddressFile)
		localKey, _ = node.ReadFile(c.Data, node.APIKeyFile)
		running = embedded.InUse(c.Data)
		return nil
	})
	address := cmp.Or(c.Server, local)
	if address == "" {
		return api.Client{}, c.noServer()
	}
	// The local server's address is this host's own, and `serve` has had its say on it.
	c.AllowPlainHTTP = c.AllowPlainHTTP || address == local
	server, err := c.ParseURL(address)
	if err != nil {
		return api.Client{}, fmt.Errorf("--server: %w", err)
	}
	// Any program may have taken the port of a server that has stopped, and must get no key. Doctor looks at that address.
	if c.Server == "" && !running {
		return api.Client{URL: server}, c.noServer()
	}
	key := environment("OWLMUX_API_KEY")
	// The local key goes to no other server.
	if key == "" && running && server.String() == local {
		key = localKey
	}
	if key == "" || strings.ContainsFunc(key, unicode.IsControl) {
		return api.Client{}, fmt.Errorf("set OWLMUX_API_KEY to the API key of %s, on one line", server)
	}
	return api.Client{URL: server, Key: key, RetryFor: c.RetryFor, Reason: c.Reason}, nil
}

func (c connection) noServer() error {
	start := "start one with `owlmux-server serve`"
	if c.Data == serviceData && hasSystemService() {
		start = "use sudo, or start it with `systemctl start owlmux-server`"
	} else if hasSystemService() {
		start += "; the system service needs sudo and --data " + serviceData
	}
	return fmt.Errorf("no server is running on %s; %s; for another node, give --server or --data", c.Data, start)
}

// publicURL is the address to give others.
func publicURL(ctx context.Context, client api.Client) (string, error) {
	deployment, err := client.Deployment(ctx)
	return cmp.Or(deployment.URL, client.URL.String()), err
}
