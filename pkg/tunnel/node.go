package tunnel

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/google/uuid"
	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/wsio"
)

// Caller is a relay that has connected to a node and is not yet trusted.
type Caller struct {
	ws       *wsio.Conn
	greeting greeting
	origin   string
	guard    Guard
}

// Roll is every relay's key, and the [Token.Hash] of every token that can still be used.
type Roll struct {
	Keys   map[uuid.UUID]ed25519.PublicKey
	Tokens map[string]bool
}

// Guard runs lookUp, which checks what a caller has shown. It may ask screen first, which needs only memory.
type Guard func(screen func(Roll) error, lookUp func() error) error

// CheckProtocol refuses a request for any other version of the protocol.
func CheckProtocol(r *http.Request) error {
	if r.Header.Get("Sec-WebSocket-Protocol") != Protocol {
		return problem.New(problem.Invalid, "This server speaks only %s. Use the owlmux-relay that was built with it.", Protocol)
	}
	return nil
}

// Accept upgrades a relay's request. origin is the Deployment's own. Both ends
// will give up the link once it has been silent for that long.
func Accept(w http.ResponseWriter, r *http.Request, deployment uuid.UUID, origin string, silence time.Duration, guard Guard) (*Caller, error) {
	ws, err := wsio.Accept(w, r, websocket.AcceptOptions{Subprotocols: []string{Protocol}})
	if err != nil {
		return nil, err
	}
	return &Caller{ws, greeting{deployment, rand.Text(), silence.Milliseconds()}, origin, guard}, nil
}

// Close ends the connection.
func (c *Caller) Close() { _ = c.ws.CloseNow() }

// Refuse tells the relay why it is turned away, if it still listens.
func (c *Caller) Refuse(ctx context.Context, cause error) { _ = send(ctx, c.ws, verdictOn(cause)) }

// Authenticate challenges the relay to prove the key that keyOf gives for its Machine.
func (c *Caller) Authenticate(ctx context.Context, keyOf func(machine uuid.UUID) (ed25519.PublicKey, error)) error {
	if err := send(ctx, c.ws, c.greeting); err != nil {
		return err
	}
	var id identity
	if err := receive(ctx, c.ws, helloTimeout, &id); err != nil {
		return err
	}
	return c.guard(func(roll Roll) error { return id.verify(roll.Keys[id.Machine], c.greeting, c.origin) }, func() error {
		key, err := keyOf(id.Machine)
		if err != nil {
			return err
		}
		return id.verify(key, c.greeting, c.origin)
	})
}

// Admit tells an authenticated relay that it is served.
func (c *Caller) Admit(ctx context.Context) (*Link, error) { return c.open(ctx, verdict{}) }

func (c *Caller) open(ctx context.Context, v verdict) (*Link, error) {
	if err := send(ctx, c.ws, v); err != nil {
		return nil, err
	}
	link, err := multiplex(c.ws, atNode, c.greeting.silence())
	link.conn.pulse.beat(link.session.NumStreams, func(ping []byte) error { return c.ws.Write(context.Background(), websocket.MessageBinary, ping) })
	return link, err
}

var errNoSuchToken = problem.New(problem.Unauthenticated,
	"That token is mistyped, used, expired or from another server. For a new one, choose Re-enroll on the page or run `owlmux-server machines reenroll NAME`.")

// Redeem reads an enrolling relay's token, and hands it to use.
func (c *Caller) Redeem(ctx context.Context, use func(Token) error) error {
	var message tokenMessage
	if err := receive(ctx, c.ws, helloTimeout, &message); err != nil {
		return err
	}
	token, malformed := ParseToken(message.Token)
	return c.guard(func(roll Roll) error {
		if malformed == nil && !roll.Tokens[string(token.Hash())] {
			return errNoSuchToken
		}
		return malformed
	}, func() error {
		if malformed != nil {
			return malformed
		}
		return use(token)
	})
}

// Enroll makes the offer, and calls prove each time the relay says it is ready,
// until that succeeds or the relay leaves.
func (c *Caller) Enroll(ctx context.Context, offer Offer, prove func(*Link, ed25519.PublicKey, ssh.PublicKey) error) error {
	offer.greeting = c.greeting
	link, err := c.open(ctx, verdict{Offer: &offer})
	if err != nil {
		return err
	}
	defer link.Close()
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, link.Close)()

	conn, err := link.session.Accept()
	if err != nil {
		return err
	}
	for control := newLineStream(conn); ; {
		var ready readiness
		if err := control.receive(time.Time{}, &ready); err != nil {
			return err
		}
		ready.Machine = offer.Machine
		hostKey, err := ssh.ParsePublicKey(ready.HostKey)
		if err != nil {
			err = problem.New(problem.Invalid, "The relay sent a host key that cannot be read. Give sshd an Ed25519 host key.")
		} else if err = ready.verify(ready.RelayKey, c.greeting, c.origin); err == nil {
			err = prove(link, ready.RelayKey, hostKey)
		}
		// The relay can hang up on good news before the write returns. If bad news
		// is lost, the next read fails.
		if _ = control.send(verdictOn(err)); err == nil {
			// Closing first, with the relay's last bytes unread, would reset the connection, and a proxy could then drop the news.
			_ = control.receive(time.Now().Add(patience), &ready)
			return nil
		}
	}
}
