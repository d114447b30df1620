package tunnel

import (
	"crypto/ed25519"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/uuid"
	"github.com/hashicorp/yamux"
	"golang.org/x/crypto/ssh"
)

func TestTheRelayHangsUpFirstOnGoodNews(t *testing.T) {
	public, key, _ := ed25519.GenerateKey(nil)
	enrolled := make(chan error, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := must(Accept(w, r, uuid.New(), r.Host, longestSilence, func(_ func(Roll) error, lookUp func() error) error { return lookUp() }))
		defer caller.Close()
		err := caller.Redeem(r.Context(), func(Token) error { return nil })
		if err == nil {
			err = caller.Enroll(r.Context(), Offer{}, func(*Link, ed25519.PublicKey, ssh.PublicKey) error { return nil })
		}
		enrolled <- err
	}))
	defer server.Close()

	enrollment := must(Dialer{Server: must(ParseURL(server.URL)), Key: key}.Enroll(t.Context(), string(NewToken(uuid.New()))))
	if err := enrollment.Prove(must(ssh.NewPublicKey(public))); err != nil {
		t.Fatal(err)
	}
	for range 3 {
		if _, err := enrollment.control.conn.(*yamux.Stream).Session().Ping(); err != nil {
			t.Errorf("the node has hung up: %v", err)
		}
	}
	enrollment.Close()
	if err := <-enrolled; err != nil {
		t.Fatal(err)
	}
}
