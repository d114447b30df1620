package tunnel

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSignatureIsBoundToTheWholeExchange(t *testing.T) {
	public, key, _ := ed25519.GenerateKey(nil)
	otherPublic, _, _ := ed25519.GenerateKey(nil)
	g := greeting{Deployment: uuid.New(), Challenge: rand.Text()}
	id := sign(key, g, uuid.New(), "owl.example")
	if err := id.verify(public, g, "owl.example"); err != nil {
		t.Fatal(err)
	}
	for name, err := range map[string]error{
		"a replay":           id.verify(public, greeting{Deployment: g.Deployment, Challenge: rand.Text()}, id.Origin),
		"another Deployment": id.verify(public, greeting{Deployment: uuid.New(), Challenge: g.Challenge}, id.Origin),
		"another Machine":    identity{uuid.New(), id.Origin, id.Signature}.verify(public, g, id.Origin),
		"another origin":     id.verify(public, g, "other.example"),
		"a changed origin":   identity{id.Machine, "other.example", id.Signature}.verify(public, g, "other.example"),
		"another key":        id.verify(otherPublic, g, id.Origin),
		"no key":             id.verify(nil, g, id.Origin),
	} {
		if err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestRelayFollowsNoRedirect(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer server.Close()
	if _, err := (Dialer{Server: must(ParseURL(server.URL))}).Enroll(t.Context(), "token"); err == nil || !strings.Contains(err.Error(), "exact URL") {
		t.Fatal(err)
	}
}

// connect returns a node's link to a relay whose sshd is listener, and the relay's result.
func connect(t *testing.T, listener net.Listener) (*Link, <-chan error) {
	public, key, _ := ed25519.GenerateKey(nil)
	deployment, links := uuid.New(), make(chan *Link)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := must(Accept(w, r, deployment, r.Host, longestSilence, func(_ func(Roll) error, lookUp func() error) error { return lookUp() }))
		err := errors.Join(CheckProtocol(r), caller.Authenticate(r.Context(), func(uuid.UUID) (ed25519.PublicKey, error) { return public, nil }))
		links <- must(must(caller, err).Admit(context.Background()))
	}))
	t.Cleanup(server.Close)
	dialer := Dialer{Server: must(ParseURL(server.URL)), SSHD: netip.MustParseAddrPort(listener.Addr().String()), Key: key}
	served := make(chan error, 1)
	go func() { served <- dialer.Serve(t.Context(), deployment, uuid.New(), func() {}) }()
	link := <-links
	t.Cleanup(link.Close)
	return link, served
}

func TestStalledStreamHoldsUpNoOtherAndEndsWithTheLink(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	link, served := connect(t, listener)

	// Nobody reads this one at the node.
	must(link.Dial())
	flooding, floodEnded := must(listener.Accept()), make(chan struct{})
	defer flooding.Close()
	go func() {
		_, _ = io.Copy(flooding, rand.Reader)
		close(floodEnded)
	}()

	stream, echo := must(link.Dial()), must(listener.Accept())
	defer echo.Close()
	go func() { _, _ = io.Copy(echo, echo) }()
	// The first is as long as a yamux header, and looks like one.
	for _, sent := range [][]byte{{0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 5}, bytes.Repeat([]byte("0123456789"), 400_000)} {
		go func() { _, _ = stream.Write(sent) }()
		got := make([]byte, len(sent))
		_ = stream.SetReadDeadline(time.Now().Add(time.Minute))
		if _, err := io.ReadFull(stream, got); err != nil || !bytes.Equal(got, sent) {
			t.Fatalf("%d bytes came back changed: %v", len(sent), err)
		}
	}

	link.Close()
	if <-served == nil {
		t.Error("the relay did not report the end of its link")
	}
	<-floodEnded
}

func TestURLsAsPeoplePasteThem(t *testing.T) {
	for text, want := range map[string]string{
		"\t HTTPS://Owl.Example:443/Owl/#/m \r\n": "https://owl.example:443/Owl owl.example",
		"http://[::1]:8080":                       "http://[::1]:8080 [::1]:8080",
		"owl.example:8080":                        "",
		"https://me:secret@owl.example":           "",
		"https://":                                "",
	} {
		got := ""
		if u, err := ParseURL(text); err == nil {
			got = u.String() + " " + Origin(u)
		}
		if got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func FuzzParseToken(f *testing.F) {
	f.Add("\ufeff\"OWL_0123ABCD_abcdefghijklm\r\nnopqrstuvwxyz\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		if token, err := ParseToken(text); err == nil && (len(token) != 39 || must(ParseToken(string(token))) != token) {
			t.Fatalf("%q became %q", text, token)
		}
	})
}
