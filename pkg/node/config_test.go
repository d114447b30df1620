package node

import (
	"net/url"
	"testing"

	"github.com/owlmux/owlmux/pkg/certs"
)

func TestOnlyTLSFacesTheNetworkByDefault(t *testing.T) {
	site, ownPort := &url.URL{Scheme: "https", Host: "owl.example.com"}, &url.URL{Scheme: "https", Host: "owl.example.com:8443"}
	for _, c := range []struct {
		config Config
		want   string
	}{
		{Config{}, "127.0.0.1:8080"},
		{Config{PublicURL: site}, "127.0.0.1:8080"},
		{Config{PublicURL: site, TLS: certs.Flags{ACME: true}}, ":443"},
		{Config{PublicURL: ownPort, TLS: certs.Flags{CertFile: "file"}}, ":8443"},
		{Config{TLS: certs.Flags{CertFile: "file"}}, ":443"},
		{Config{Listen: "127.0.0.1:1", PublicURL: ownPort, TLS: certs.Flags{ACME: true}}, "127.0.0.1:1"},
	} {
		if got := c.config.listenAddress(); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.config, got, c.want)
		}
	}
}
