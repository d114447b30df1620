package catalog

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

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
}

func (s Spec) clean() (Spec, error) {
	s = Spec{strings.TrimSpace(s.Name), strings.TrimSpace(s.User), strings.TrimSpace(s.TmuxSocket), strings.TrimSpace(s.Tmux)}
	// The name goes into URL paths, beside ids.
	if !isText(s.Name, maxName) || strings.Trim(s.Name, "./") == "" || uuid.Validate(s.Name) == nil {
		return s, problem.New(problem.Invalid,
			"A Machine's name takes 1 to %d characters: no control characters, not only dots and slashes, and not a UUID.", maxName)
	}
	if !isText(s.User, maxUser) || strings.ContainsAny(s.User, " :/") {
		return s, problem.New(problem.Invalid, "Give the Unix account whose tmux you want, as `whoami` prints it on that Machine.")
	}
	for _, path := range []string{s.TmuxSocket, s.Tmux} {
		if path != "" && (!isText(path, maxPath) || !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "~/")) {
			return s, problem.New(problem.Invalid, "%.80q is not a full path of up to %d characters. Start it with / or ~/, or leave it out.", path, maxPath)
		}
	}
	return s, nil
}

func isText(s string, limit int) bool {
	return s != "" && utf8.ValidString(s) && utf8.RuneCountInString(s) <= limit && !strings.ContainsFunc(s, unicode.IsControl)
}
