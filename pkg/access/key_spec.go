package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	maxName  = 64
	maxScope = 5000
)

// KeySpec is a new key, or a change to one. What is nil stays as it is. Durations are seconds.
type KeySpec struct {
	Name  *string `json:"name,omitempty"`
	Role  *Role   `json:"role,omitempty"`
	Proxy *bool   `json:"proxy,omitempty"`
	// Machines are names or ids. A new key without them has all.
	Machines    []string `json:"machines,omitzero"`
	AllMachines *bool    `json:"all_machines,omitempty"`
	// ExpiresIn is 0 for never.
	ExpiresIn *int64 `json:"expires_in,omitempty"`
	Disabled  *bool  `json:"disabled,omitempty"`
	// A limit of 0 is the Deployment's.
	MaxAttachments *int64 `json:"max_attachments,omitempty"`
	IdleTimeout    *int64 `json:"idle_timeout,omitempty"`
	MaxDuration    *int64 `json:"max_duration,omitempty"`
}

func (s KeySpec) clean() (KeySpec, error) {
	if s.Name != nil {
		s.Name = new(strings.TrimSpace(*s.Name))
		if !problem.IsName(*s.Name, maxName) {
			return s, problem.New(problem.Invalid, "A key's name takes 1 to %d characters: no control characters, not only dots and slashes, and not a UUID.", maxName)
		}
		if slices.Contains([]string{root.Name, audit.System.Name, audit.Relay.Name}, strings.ToLower(*s.Name)) {
			return s, problem.New(problem.Conflict, "The audit uses the name %q for something else. Choose another.", *s.Name)
		}
	}
	if s.Role != nil {
		s.Role = new(Role(strings.ToLower(strings.TrimSpace(string(*s.Role)))))
		if !slices.Contains([]Role{Viewer, Operator, Admin}, *s.Role) {
			return s, problem.New(problem.Invalid, "There is no role %.40q. Choose viewer, operator or admin.", *s.Role)
		}
	}
	// An empty list could mean none or all, and a wrong guess would hand out too much.
	switch listed := s.Machines != nil; {
	case listed && len(s.Machines) == 0, s.AllMachines != nil && *s.AllMachines == listed:
		return s, problem.New(problem.Invalid, "Either name one or more Machines, or ask for all of them.")
	case len(s.Machines) > maxScope:
		return s, problem.New(problem.TooLarge, "A key can name %d Machines. Give it all of them, or use several keys.", maxScope)
	}
	return s, cmp.Or(
		attachments.CheckSeconds("expires_in", s.ExpiresIn), attachments.CheckCount("max_attachments", s.MaxAttachments, 0),
		attachments.CheckSeconds("idle_timeout", s.IdleTimeout), attachments.CheckSeconds("max_duration", s.MaxDuration))
}
