package tunnel

import (
	"errors"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ParseURL reads a Deployment's URL as people paste it, with or without a last
// slash or the page's fragment.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("the URL must start with https:// or http:// and name a host, as in https://owl.example.com")
	}
	if u.User != nil || u.RawQuery != "" {
		return nil, errors.New("the URL must hold no user name, password or query; remove that part")
	}
	// An IPv6 address may end in the name of an interface, whose case matters.
	end := strings.IndexByte(u.Host+"%", '%')
	host, zone := u.Host[:end], u.Host[end:]
	if !utf8.ValidString(host) || strings.ContainsFunc(zone, func(r rune) bool { return r > unicode.MaxASCII }) {
		return nil, errors.New("the URL's host has characters that no host can have; copy it again")
	}
	return &url.URL{Scheme: u.Scheme, Host: strings.ToLower(host) + zone, Path: strings.TrimRight(u.Path, "/")}, nil
}
