package tunnel

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/yamux"
	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/wsio"
)

// maxStreams bounds what a node can make a relay hold open.
const maxStreams = 64

// Dialer is a relay's way to its Deployment.
type Dialer struct {
	Server *url.URL
	// Transport is nil for [NewTransport]'s.
	Transport http.RoundTripper
	// SSHD is the only address that streams lead to.
	SSHD netip.AddrPort
	Key  ed25519.PrivateKey
	// Stagger is how long a dial may take before another joins it, if that is longer than usual.
	Stagger time.Duration
}

// Serve connects as a Machine, calls connected once admitted, and forwards until
// the link ends. When it returns, every stream to sshd is closed.
func (d Dialer) Serve(ctx context.Context, deployment, machine uuid.UUID, connected func()) error {
	ws, err := d.dial(ctx, ServePath)
	if err != nil {
		return err
	}
	defer func() { _ = ws.CloseNow() }()

	var g greeting
	if err := receive(ctx, ws, patience, &g); err != nil {
		return err
	}
	if g.Deployment != deployment {
		return problem.New(problem.Unauthenticated,
			"%s is not the Deployment that this relay enrolled with. Restore that server's database, or enroll again.", d.Server)
	}
	if _, err := ask(ctx, ws, sign(d.Key, g, machine, Origin(d.Server)), g.silence()); err != nil {
		return err
	}
	link, err := multiplex(ws, atRelay, g.silence())
	if err != nil {
		return err
	}
	connected()
	return d.forward(ctx, link.session)
}

func ask(ctx context.Context, ws *wsio.Conn, message any, timeout time.Duration) (verdict, error) {
	var v verdict
	if err := send(ctx, ws, message); err != nil {
		return v, err
	}
	if err := receive(ctx, ws, timeout, &v); err != nil {
		return v, err
	}
	return v, v.err()
}

func (d Dialer) forward(ctx context.Context, session *yamux.Session) error {
	var streams sync.WaitGroup
	defer streams.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = session.Close() })

	slots := make(chan struct{}, maxStreams)
	for {
		stream, err := session.Accept()
		if err != nil {
			return fmt.Errorf("the connection to the server ended: %w", err)
		}
		select {
		case slots <- struct{}{}:
			streams.Go(func() {
				d.splice(ctx, stream)
				<-slots
			})
		default:
			_ = stream.Close()
		}
	}
}

func (d Dialer) splice(ctx context.Context, stream net.Conn) {
	defer func() { _ = stream.Close() }()
	sshd, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, "tcp", d.SSHD.String())
	if err != nil {
		_, _ = stream.Write([]byte{sshdRefused})
		return
	}
	hangUp := func() { _ = sshd.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	// Whichever side ends first ends the other; why is for SSH to say.
	go func() {
		pump(sshd, stream)
		hangUp()
	}()
	if _, err := stream.Write([]byte{sshdAnswered}); err == nil {
		pump(stream, sshd)
	}
}

// pump hides the connections' own ways to copy, which would use a smaller buffer.
func pump(to io.Writer, from io.Reader) {
	_, _ = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, maxFrame))
}

// Enrollment is a token that has been used, on a connection that is still open.
type Enrollment struct {
	Offer
	dialer  Dialer
	control lineStream
	stop    func()
}

// Enroll uses up token. Until the enrollment is closed, the node can reach sshd.
func (d Dialer) Enroll(ctx context.Context, token string) (_ *Enrollment, err error) {
	ws, err := d.dial(ctx, EnrollPath)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = ws.CloseNow()
		}
	}()
	v, err := ask(ctx, ws, tokenMessage{token}, verdictTimeout)
	if err != nil {
		return nil, err
	}
	if v.Offer == nil {
		return nil, fmt.Errorf("%s made no offer; check that it is an OwlMux server", d.Server)
	}
	link, err := multiplex(ws, atRelay, v.Offer.silence())
	if err != nil {
		return nil, err
	}
	control, err := link.session.Open()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var forwarding sync.WaitGroup
	forwarding.Go(func() { _ = d.forward(ctx, link.session) })
	return &Enrollment{*v.Offer, d, newLineStream(control), func() { cancel(); forwarding.Wait() }}, nil
}

// Prove asks the node to log in, expecting hostKey. After a
// [*problem.Problem] it can be called again.
func (e *Enrollment) Prove(hostKey ssh.PublicKey) error {
	key := e.dialer.Key
	public, _ := key.Public().(ed25519.PublicKey)
	var v verdict
	err := e.control.send(readiness{sign(key, e.greeting, e.Machine, Origin(e.dialer.Server)), public, hostKey.Marshal()})
	if err == nil {
		err = e.control.receive(time.Now().Add(verdictTimeout), &v)
	}
	if err != nil {
		return fmt.Errorf("the connection to the server ended: %w", err)
	}
	return v.err()
}

// Close ends the connection.
func (e *Enrollment) Close() { e.stop() }
