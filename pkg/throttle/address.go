package throttle

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"unicode"
)

// Proxies are the peers whose X-Forwarded-For is believed.
type Proxies []netip.Prefix

// ParseProxies reads networks and bare addresses, which commas or spaces may separate.
func ParseProxies(texts ...string) (proxies Proxies, err error) {
	for text := range strings.FieldsFuncSeq(strings.Join(texts, ","), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		network, err := netip.ParsePrefix(text)
		if address, bad := netip.ParseAddr(strings.Trim(text, "[]")); bad == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not an address or a network; write it as 192.0.2.1, 10.0.0.0/8 or 2001:db8::/32", text)
		}
		if network = network.Masked(); network.Addr().Is4In6() {
			network = netip.PrefixFrom(network.Addr().Unmap(), network.Bits()-96)
		}
		proxies = append(proxies, network)
	}
	return proxies, nil
}

func (p Proxies) trust(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(address) })
}

// Client follows X-Forwarded-For from the right for as long as a trusted proxy wrote it.
func (p Proxies) Client(r *http.Request) netip.Addr {
	client := parseAddress(r.RemoteAddr)
	for rest := strings.Join(r.Header.Values("X-Forwarded-For"), ","); p.trust(client); {
		comma := strings.LastIndexByte(rest, ',')
		before := parseAddress(rest[comma+1:])
		if !before.IsValid() {
			break
		}
		client, rest = before, rest[:max(comma, 0)]
	}
	return client
}

// parseAddress drops a port, which some proxies add.
func parseAddress(text string) netip.Addr {
	text = strings.TrimSpace(text)
	address, _ := netip.ParseAddr(strings.Trim(text, "[]"))
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}

// sourceOf is what counts as one client. One IPv6 host commonly has a whole /64.
func sourceOf(address netip.Addr) netip.Prefix {
	source, _ := address.Prefix(min(address.BitLen(), 64))
	return source
}
