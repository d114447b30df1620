// Package hop owns the way from one node to another: who may come in, and a
// connection that notices silence. It does not know what travels on it, or who
// owns a Machine.
//
// A hop is one WebSocket over TLS 1.3. Both ends show the one certificate that
// derives from the Deployment secret. So does the server name that is asked for,
// which spares the owner a stranger's key exchange and grants nothing.
//
//	owner   → challenge  fresh, in a header of the upgrade's response
//	ingress → answer     an HMAC over the challenge and a [Pass], then that pass as JSON
//	owner   → verdict    null, or a problem
//
// Nothing else is sent before the verdict, so a hop that fails until then has done nothing.
package hop

import (
	"context"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/wsio"
)

const (
	challengeHeader = "Owlmux-Challenge"
	maxAnswer       = 16 << 10
)

// ErrForged refuses an answer that was not made for this challenge with this secret.
var ErrForged = errors.New("the hop's answer is not valid")

var errStranger = errors.New("not a node of this Deployment")

// Pass is what the ingress has verified, and vouches for.
type Pass struct {
	Purpose string    `json:"purpose"`
	Caller  string    `json:"caller"`
	Machine uuid.UUID `json:"machine"`
	Epoch   int64     `json:"epoch"`
	// From and To are incarnations.
	From uuid.UUID `json:"from"`
	To   uuid.UUID `json:"to"`
}

// Endpoint is a node's end of all its hops.
type Endpoint struct {
	tls *tls.Config
	key []byte
	// silence is how long a hop may carry nothing, and a third of it how long it may take to open.
	silence time.Duration
}

// New returns an endpoint that trusts only those with the same identity and key.
func New(identity ed25519.PrivateKey, key []byte, silence time.Duration) (*Endpoint, error) {
	e := &Endpoint{key: key, silence: silence}
	serverName := fmt.Sprintf("owlmux-hop-%.16x", e.mac("server name", nil))
	// It never expires: the secret is what is rotated, and nodes' clocks need not agree.
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{serverName},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, identity.Public(), identity)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	itself := x509.NewCertPool()
	itself.AddCert(certificate)
	e.tls = &tls.Config{
		MinVersion: tls.VersionTLS13, ServerName: serverName, SessionTicketsDisabled: true,
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: identity}},
		RootCAs:      itself, ClientCAs: itself, ClientAuth: tls.RequireAndVerifyClientCert,
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			if !hmac.Equal([]byte(hello.ServerName), []byte(serverName)) {
				return nil, errStranger
			}
			return nil, nil
		},
	}
	return e, nil
}

// Patience is how long a node that is alive may take to open a hop.
func (e *Endpoint) Patience() time.Duration { return e.silence / 3 }

func (e *Endpoint) mac(challenge string, pass []byte) []byte {
	mac := hmac.New(sha256.New, e.key)
	mac.Write([]byte(challenge + "\n"))
	mac.Write(pass)
	return mac.Sum(nil)
}

// Open makes a hop of a new connection to another node, or else closes it. A
// refusal is a [*problem.Problem].
func (e *Endpoint) Open(ctx context.Context, conn net.Conn, pass Pass) (_ *Conn, err error) {
	defer func() {
		if err != nil {
			_ = conn.Close()
		}
	}()
	ws, challenge, err := e.upgrade(ctx, conn)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(pass)
	if err == nil {
		err = ws.Write(ctx, websocket.MessageBinary, append(e.mac(challenge, text), text...))
	}
	var refusal *problem.Problem
	if err == nil {
		err = wsjson.Read(ctx, ws.Conn, &refusal)
	}
	if err == nil && refusal != nil {
		err = refusal
	}
	if err != nil {
		_ = ws.CloseNow()
		return nil, err
	}
	return newConn(ws, e.silence), nil
}

func (e *Endpoint) upgrade(ctx context.Context, conn net.Conn) (_ *wsio.Conn, challenge string, err error) {
	transport := &http.Transport{
		TLSClientConfig: e.tls,
		DialContext:     func(context.Context, string, string) (net.Conn, error) { return conn, nil },
	}
	ws, response, err := wsio.Dial(ctx, "wss://"+e.tls.ServerName, &http.Client{Transport: transport}) //nolint:bodyclose // the library closes it
	if err != nil {
		return nil, "", err
	}
	return ws, response.Header.Get(challengeHeader), nil
}

// Listen admits only nodes of this Deployment. The server on it must call [Endpoint.Accept].
func (e *Endpoint) Listen(listener net.Listener) net.Listener {
	return tls.NewListener(listener, e.tls)
}

// Accept challenges a node, and opens the hop unless admit refuses its pass.
func (e *Endpoint) Accept(w http.ResponseWriter, r *http.Request, admit func(Pass) *problem.Problem) (*Conn, error) {
	challenge := rand.Text()
	w.Header().Set(challengeHeader, challenge)
	ws, err := wsio.Accept(w, r, websocket.AcceptOptions{})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), e.silence)
	defer cancel()
	ws.SetReadLimit(maxAnswer)
	_, answer, err := ws.Read(ctx)
	var pass Pass
	if err == nil {
		pass, err = e.verify(challenge, answer)
	}
	if err == nil {
		refusal := admit(pass)
		if err = wsjson.Write(ctx, ws.Conn, refusal); refusal != nil {
			err = refusal
		}
	}
	if err != nil {
		_ = ws.CloseNow()
		return nil, err
	}
	return newConn(ws, e.silence), nil
}

func (e *Endpoint) verify(challenge string, answer []byte) (pass Pass, err error) {
	if len(answer) < sha256.Size || !hmac.Equal(answer[:sha256.Size], e.mac(challenge, answer[sha256.Size:])) {
		return pass, ErrForged
	}
	err = json.Unmarshal(answer[sha256.Size:], &pass)
	return pass, err
}
