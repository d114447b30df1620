package tunnel

import (
	"errors"
	"net/url"
	"strings"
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
	return &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: strings.TrimRight(u.Path, "/")}, nil
}
