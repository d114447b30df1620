package catalog

import (
	"cmp"
	"strings"

	"github.com/owlmux/owlmux/pkg/problem"
)

// Limits, in characters.
const (
	maxName = 64
	maxUser = 256
	maxPath = 1024
)

// Spec is what a user says about a new Machine.
type Spec struct {
	Name       string `json:"name"`
	User       string `json:"user"`
	TmuxSocket string `json:"tmux_socket,omitempty"`
	Tmux       string `json:"tmux,omitempty"`
	// Credential is empty for the default.
	Credential string `json:"credential,omitempty"`
	// ProxyOnly authorizes no key of the server's, and needs no User.
	ProxyOnly bool `json:"proxy_only,omitempty"`
}

// Login is how the server logs in to a Machine that enrolls anew. What is left out stays as it is.
type Login struct {
	User       string `json:"user,omitempty"`
	Credential string `json:"credential,omitempty"`
	ProxyOnly  *bool  `json:"proxy_only,omitempty"`
}

func (l Login) over(s Spec) Spec {
	s.User = cmp.Or(strings.TrimSpace(l.User), s.User)
	if l.ProxyOnly != nil && *l.ProxyOnly {
		s.Credential, s.ProxyOnly = l.Credential, true
	} else if l.ProxyOnly != nil || l.Credential != "" {
		s.Credential, s.ProxyOnly = cmp.Or(l.Credential, s.Credential), false
	}
	return s
}

// cleanName is for names that go into URL paths, beside ids.
func cleanName(of, name string) (string, error) {
	name = strings.TrimSpace(name)
	if !problem.IsName(name, maxName) {
		return name, problem.New(problem.Invalid,
			"A %s's name takes 1 to %d characters: no control characters, not only dots and slashes, and not a UUID.", of, maxName)
	}
	return name, nil
}

func (s Spec) clean() (_ Spec, err error) {
	for _, field := range []*string{&s.User, &s.TmuxSocket, &s.Tmux, &s.Credential} {
		*field = strings.TrimSpace(*field)
	}
	if s.Name, err = cleanName("Machine", s.Name); err != nil {
		return s, err
	}
	if s.ProxyOnly && s.Credential != "" {
		return s, problem.New(problem.Invalid, "A proxy-only Machine has no credential. Ask for one or the other.")
	}
	if needed := s.User != "" || !s.ProxyOnly; needed && (!problem.IsText(s.User, maxUser) || strings.ContainsAny(s.User, " :/")) {
		return s, problem.New(problem.Invalid, "Give the Unix account whose tmux you want (--user), as `whoami` prints it on that Machine.")
	}
	for _, path := range []string{s.TmuxSocket, s.Tmux} {
		if path != "" && (!problem.IsText(path, maxPath) || !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "~/")) {
			return s, problem.New(problem.Invalid, "%.80q is not a full path of up to %d characters. Start it with / or ~/, or leave it out.", path, maxPath)
		}
	}
	return s, nil
}
