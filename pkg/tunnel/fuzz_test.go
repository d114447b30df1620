package tunnel

import (
	"crypto/ed25519"
	"encoding/json"
	"testing"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/problem"
)

// Only the relay's own signature passes, a node cannot set any silence, and a URL means the same once it is stored.
func FuzzHandshakeAndURL(f *testing.F) {
	const origin = "owl.example"
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	public, g, machine := key.Public().(ed25519.PublicKey), greeting{uuid.UUID{1}, "challenge", 9000}, uuid.UUID{2}
	signed := sign(key, g, machine, origin)
	for _, message := range []any{
		g, readiness{signed, public, []byte("host")}, tokenMessage{"owl_"}, verdict{Offer: &Offer{greeting: g}}, verdictOn(ErrUnknownRelay),
	} {
		f.Add(must(json.Marshal(message)))
	}
	f.Add([]byte(" HTTPS://Owl.Example:443/a%20b/#/m"))
	f.Add([]byte("http://[fe80::1%25Eth0]:8080"))
	f.Add([]byte("http://[::%25\x89]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		var ready readiness
		if err := decode(text, &ready); err != nil && !problem.Is(err, problem.Invalid) {
			t.Fatal(err)
		}
		if ready.verify(public, g, origin) == nil && (ready.Machine != machine || string(ready.Signature) != string(signed.Signature)) {
			t.Fatalf("%+v passed", ready)
		}
		if len(ready.RelayKey) != ed25519.PublicKeySize && ready.verify(ready.RelayKey, g, origin) == nil {
			t.Fatalf("%+v passed without a key", ready)
		}
		var greeted greeting
		var v verdict
		_, _ = decode(text, &greeted), decode(text, &v)
		if silence := greeted.silence(); silence < shortestSilence || silence > longestSilence || (v.err() == nil) != (v.Problem == nil) {
			t.Fatalf("a silence of %s, and the verdict %v", silence, v.err())
		}
		if u, err := ParseURL(string(text)); err == nil {
			if stored, err := ParseURL(u.String()); err != nil || *stored != *u {
				t.Fatalf("%q was stored as %q, which is %v, %v", text, u, stored, err)
			}
		}
	})
}
