package throttle

import (
	"net/http"
	"net/netip"
	"slices"
	"testing"
)

func clientOf(p Proxies, peer string, forwarded ...string) netip.Addr {
	return p.Client(&http.Request{RemoteAddr: peer, Header: http.Header{"X-Forwarded-For": forwarded}})
}

func TestClientIsTheFirstAddressThatNoTrustedProxyVouchesFor(t *testing.T) {
	proxies, err := ParseProxies(" 10.1.2.3/8, 192.0.2.1\r\n", "[2001:DB8::1]", "::ffff:172.16.0.0/108")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		peer      string
		forwarded []string
		want      string
	}{
		{"192.0.2.2:1", []string{"198.51.100.1"}, "192.0.2.2"},
		{"192.0.2.1:1", nil, "192.0.2.1"},
		{"192.0.2.1:1", []string{"203.0.113.9, 198.51.100.1"}, "198.51.100.1"},
		{"[::ffff:10.0.0.1]:1", []string{"203.0.113.9", "198.51.100.1:4711 , 172.16.0.5", "192.0.2.1"}, "198.51.100.1"},
		{"[2001:db8::1%eth0]:1", []string{"[2001:db8:1::2]:80"}, "2001:db8:1::2"},
		{"10.0.0.1:1", []string{"203.0.113.9, unknown, 10.0.0.2"}, "10.0.0.2"},
		{"10.0.0.1:1", []string{"10.0.0.3,10.0.0.2"}, "10.0.0.3"},
	} {
		if got := clientOf(proxies, c.peer, c.forwarded...); got.String() != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	for _, text := range []string{"proxy.example", "10.0.0.0/33", "10.0.0.1:80"} {
		if _, err := ParseProxies(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

// Nothing that a client writes changes who it is, with a proxy or without.
func FuzzClientAddress(f *testing.F) {
	f.Add("10.0.0.0/8, ::1", "10.0.0.2, [::1]:80,")
	f.Add("::ffff:0:0/96", "::ffff:198.51.100.1%x")
	proxy, _ := ParseProxies("10.0.0.1")
	client := netip.MustParseAddr("198.51.100.1")
	f.Fuzz(func(t *testing.T, flag, header string) {
		for _, got := range []netip.Addr{
			clientOf(proxy, "198.51.100.1:1", header), clientOf(proxy, "10.0.0.1:1", header, "198.51.100.1"), clientOf(proxy, "10.0.0.1:1", header+", 198.51.100.1"),
		} {
			if got != client {
				t.Fatalf("%q made the client %s", header, got)
			}
		}
		proxies, _ := ParseProxies(flag)
		if slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return !p.IsValid() || p != p.Masked() }) {
			t.Fatalf("%q became %v", flag, proxies)
		}
		if got := clientOf(proxies, "10.0.0.1:1", header); !sourceOf(got).Contains(got) || got.Is4In6() {
			t.Fatalf("%q made the client %s", header, got)
		}
	})
}
