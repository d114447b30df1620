// Package tunnel owns the relay protocol, both ends of it. It does not know what
// the streams carry, where keys are kept or who may own a Machine.
//
// A relay dials a WebSocket and asks for the subprotocol [Protocol]. Messages
// are JSON text frames, until the connection turns into a yamux session in
// binary frames.
//
// To serve, at [ServePath]:
//
//	node  → greeting   the Deployment, a fresh challenge, and how soon to give up a silent link
//	relay → identity   the Machine, the origin it dialled, and a signature over all four
//	node  → verdict    then yamux
//
// To enroll, at [EnrollPath]:
//
//	relay → token      alone
//	node  → verdict    with an Offer; then yamux, where the relay opens one stream of JSON lines:
//	relay → readiness  its key, sshd's host key, and a signature as above
//	node  → verdict    after it has tried an SSH login; on a problem, the relay may repeat readiness
//
// Every other stream is opened by the node and leads to sshd. It names no
// address. The relay's first byte says whether sshd answered. The node paces
// both directions of each stream, so a relay needs to know nothing of that.
// The node also pings, and a relay need only answer.
package tunnel

import (
	"bufio"
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"io"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/wsio"
)

// Protocol values.
const (
	Protocol   = "owlmux-relay.1"
	ServePath  = "/api/v1/relay/tunnel"
	EnrollPath = "/api/v1/relay/enroll"

	sshdAnswered byte = 0
	sshdRefused  byte = 1

	maxMessage = 8 << 10
)

const (
	// helloTimeout is how long a stranger may take to identify itself.
	helloTimeout = 5 * time.Second
	// verdictTimeout covers the node's work on an enrollment, such as an SSH login.
	verdictTimeout = 45 * time.Second
	// confirmTimeout is how long a person has to authorize the key.
	confirmTimeout = 30 * time.Minute

	// patience bounds a dial, and a step that involves no work.
	patience = 10 * time.Second
	// A link is pinged at least twice within its silence. The longest keeps that well
	// under the minute after which proxies cut idle sockets.
	shortestSilence = 2 * time.Second
	longestSilence  = 30 * time.Second
)

type greeting struct {
	Deployment uuid.UUID `json:"deployment"`
	Challenge  string    `json:"challenge"`
	SilenceMS  int64     `json:"silence_ms"`
}

func (g greeting) silence() time.Duration {
	return min(max(cmp.Or(time.Duration(g.SilenceMS)*time.Millisecond, longestSilence), shortestSilence), longestSilence)
}

type identity struct {
	Machine   uuid.UUID `json:"machine"`
	Origin    string    `json:"origin"`
	Signature []byte    `json:"signature"`
}

type tokenMessage struct {
	Token string `json:"token"`
}

// Offer tells a relay which Machine its token was for.
type Offer struct {
	greeting
	Machine       uuid.UUID `json:"machine"`
	Name          string    `json:"name"`
	Account       string    `json:"account"`
	AuthorizedKey string    `json:"authorized_key"`
}

type readiness struct {
	identity
	RelayKey ed25519.PublicKey `json:"relay_key"`
	HostKey  []byte            `json:"host_key"`
}

type verdict struct {
	Problem *problem.Problem `json:"problem,omitempty"`
	Offer   *Offer           `json:"offer,omitempty"`
}

func verdictOn(err error) verdict {
	if err != nil {
		return verdict{Problem: problem.From(err)}
	}
	return verdict{}
}

func (v verdict) err() error {
	if v.Problem != nil {
		return v.Problem
	}
	return nil
}

// signedText binds a signature to this protocol and this one exchange.
func signedText(g greeting, machine uuid.UUID, origin string) []byte {
	return []byte(strings.Join([]string{Protocol, g.Challenge, g.Deployment.String(), machine.String(), origin}, "\n"))
}

func sign(key ed25519.PrivateKey, g greeting, machine uuid.UUID, origin string) identity {
	return identity{machine, origin, ed25519.Sign(key, signedText(g, machine, origin))}
}

// ErrUnknownRelay does not say whether the Machine exists.
var ErrUnknownRelay = problem.New(problem.Unauthenticated,
	"The server does not accept this relay's key: its Machine was removed or re-enrolled, or enrollment never finished. "+
		"Get a token with `owlmux-server machines reenroll NAME` and run `owlmux-relay enroll` again.")

func (id identity) verify(key ed25519.PublicKey, g greeting, origin string) error {
	if len(key) != ed25519.PublicKeySize || !ed25519.Verify(key, signedText(g, id.Machine, id.Origin), id.Signature) {
		return ErrUnknownRelay
	}
	return checkOrigin(id.Origin, origin)
}

func checkOrigin(dialled, own string) error {
	if dialled != own {
		return problem.New(problem.Unauthenticated,
			"The relay dialled %q, but this Deployment is %q. Use that address, or correct the server's --public-url or the proxy's Host header.",
			dialled, own)
	}
	return nil
}

// Origin is a URL's host and port, spelled the same by both ends. It leaves out
// the scheme, which a node behind a TLS proxy cannot see.
func Origin(u *url.URL) string {
	host := strings.ToLower(u.Hostname())
	if port := u.Port(); port != "" && port != "80" && port != "443" {
		return net.JoinHostPort(host, port)
	}
	return host
}

func send(ctx context.Context, ws *wsio.Conn, message any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	text, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return brokenOff(ws.Write(ctx, websocket.MessageText, text))
}

func receive(ctx context.Context, ws *wsio.Conn, timeout time.Duration, message any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	ws.SetReadLimit(maxMessage)
	_, text, err := ws.Read(ctx)
	if err != nil {
		return brokenOff(err)
	}
	return decode(text, message)
}

func brokenOff(err error) error {
	if err == nil {
		return nil
	}
	return problem.New(problem.Unreachable, "The connection broke off during the handshake (%v). Try again.", err)
}

func decode(text []byte, message any) error {
	if json.Unmarshal(text, message) != nil {
		return problem.New(problem.Invalid, "A relay message was malformed. Use the same version of owlmux-relay as of the server.")
	}
	return nil
}

// lineStream carries JSON messages during enrollment.
type lineStream struct {
	conn  net.Conn
	lines *bufio.Scanner
}

func newLineStream(conn net.Conn) lineStream {
	lines := bufio.NewScanner(conn)
	lines.Buffer(nil, maxMessage)
	return lineStream{conn, lines}
}

func (s lineStream) send(message any) error { return json.NewEncoder(s.conn).Encode(message) }

func (s lineStream) receive(deadline time.Time, message any) error {
	if err := s.conn.SetReadDeadline(deadline); err != nil {
		return err
	}
	if !s.lines.Scan() {
		if err := s.lines.Err(); err != nil {
			return err
		}
		return io.ErrUnexpectedEOF
	}
	return decode(s.lines.Bytes(), message)
}
