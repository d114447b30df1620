package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"syscall"

	"github.com/rs/zerolog"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/certs"
	"github.com/owlmux/owlmux/pkg/throttle"
)

// listeners are a node's ports. Those that it does not have are nil.
type listeners struct {
	public, peer *ownership.Listener
	// certificate is for public.
	certificate certs.Source
	// local then lets this host's own commands and relay in without it, whatever
	// name it has and whether or not it is valid. It is plain, and on loopback.
	local *ownership.Listener
}

// listen must be followed by close, even if it fails.
func (l *listeners) listen(ctx context.Context, c Config, log zerolog.Logger) (err error) {
	if l.public, err = listen(ctx, "--listen", c.listenAddress()); err != nil {
		return err
	}
	if c.PeerListen != "" {
		if l.peer, err = listen(ctx, "--peer-listen", c.PeerListen); err != nil {
			return err
		}
	}
	if !c.TLS.On() {
		return nil
	}
	if l.certificate, err = c.TLS.Open(c.PublicURL, tcpAddress(l.public), c.DataDir, log); err == nil && c.needsDataDir() {
		l.local, err = listen(ctx, "--listen", "127.0.0.1:0")
	}
	return err
}

func (l *listeners) close() {
	for _, listener := range []*ownership.Listener{l.public, l.peer, l.local} {
		if listener != nil {
			_ = listener.Close()
		}
	}
}

// entrance puts the lobby over the lease's check and beneath TLS, so that it bounds handshakes too.
func (l *listeners) entrance(expected func(context.Context) (int, error)) net.Listener {
	lobby := throttle.NewLobby(l.public, "public", expected)
	if l.certificate == nil {
		return lobby
	}
	return certs.Listen(lobby, l.certificate)
}

// baseContext is for the server of both public and local.
func (l *listeners) baseContext(listener net.Listener) context.Context {
	if l.local != nil && listener.Addr() == l.local.Addr() {
		return api.ThroughSideDoor(context.Background(), l.url)
	}
	return context.Background()
}

// plainAddress is how this host reaches a node that has a data directory.
func (l *listeners) plainAddress() string { return dialAddress(cmp.Or(l.local, l.public)).String() }

// url is the public listener's, as far as the node can tell by itself.
func (l *listeners) url() *url.URL {
	address := dialAddress(l.public)
	if l.certificate == nil {
		return &url.URL{Scheme: "http", Host: address.String()}
	}
	host := net.JoinHostPort(certs.Host(l.certificate, address.IP), strconv.Itoa(address.Port))
	return &url.URL{Scheme: "https", Host: strings.TrimSuffix(host, ":443")}
}

func listen(ctx context.Context, flag, address string) (*ownership.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, explainListen(err, flag, address)
	}
	tcp, _ := listener.(*net.TCPListener)
	return &ownership.Listener{TCPListener: tcp}, nil
}

func explainListen(err error, flag, address string) error {
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("%s is in use by another program, perhaps another OwlMux; stop it, or choose another port with %s", address, flag)
	case errors.Is(err, syscall.EACCES):
		return fmt.Errorf("this account may not listen on %s; run the packaged service, which may, or allow it with "+
			"`sudo sysctl net.ipv4.ip_unprivileged_port_start=443`, or choose a port above 1023 with %s", address, flag)
	}
	return fmt.Errorf("%w; give %s an address of this host and a port, such as 127.0.0.1:8080", err, flag)
}

func tcpAddress(listener net.Listener) *net.TCPAddr {
	address, _ := listener.Addr().(*net.TCPAddr)
	return address
}

// dialAddress is how this host reaches the listener.
func dialAddress(listener net.Listener) *net.TCPAddr {
	address := tcpAddress(listener)
	if address.IP.IsUnspecified() {
		return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: address.Port}
	}
	return address
}
