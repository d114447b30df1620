package tunnel

import (
	"fmt"
	"net/netip"
	"net/url"
)

// IsLoopback reports whether a host can only be this one. No other name counts,
// not even one under .localhost: DNS or HTTP_PROXY could lead it anywhere.
func IsLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback()
}

// Exposed reports whether what is sent to u crosses a network unencrypted.
func Exposed(u *url.URL) bool { return u.Scheme == "http" && !IsLoopback(u.Hostname()) }

// PlainHTTP is the rule that nothing is [Exposed] unless the user asks for it, and the flag that asks.
type PlainHTTP struct {
	AllowPlainHTTP bool `name:"allow-plain-http" help:"Allow http:// beyond loopback, on a network that you trust, such as a VPN."`
}

// Check applies the rule. Its error offers instead as the safe way forward.
func (p PlainHTTP) Check(u *url.URL, instead string) error {
	if p.AllowPlainHTTP || !Exposed(u) {
		return nil
	}
	return fmt.Errorf("%s is plain HTTP beyond loopback, where others could read keys and terminals; %s; or, on a network that you trust, add --allow-plain-http", u, instead)
}

// ParseURL is [ParseURL] under the rule.
func (p PlainHTTP) ParseURL(text string) (*url.URL, error) {
	u, err := ParseURL(text)
	if err != nil {
		return nil, err
	}
	return u, p.Check(u, "use an https:// address (docs/https.md sets one up)")
}
