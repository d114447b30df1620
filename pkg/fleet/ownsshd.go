package fleet

import (
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/catalog"
)

// OwnSSHD keeps the private sshd's authorized keys in step with its Machine's
// credential, since no person edits them. It does nothing for other Machines.
type OwnSSHD struct {
	mu        sync.Mutex
	machine   uuid.UUID
	authorize func(lines ...string) error
	lines     []string
}

// Keep says which Machine that is, and how to replace its keys.
func (s *OwnSSHD) Keep(machine uuid.UUID, authorize func(lines ...string) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.machine, s.authorize = machine, authorize
}

// bind leaves only the key of a claim that has just been made.
func (s *OwnSSHD) bind(access catalog.Access) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if access.Machine != s.machine {
		return nil
	}
	line, err := access.Key.AuthorizedKey()
	if err != nil {
		return err
	}
	s.lines = []string{line}
	return s.authorize(s.lines...)
}

// admit adds a key that is on trial, until the next claim.
func (s *OwnSSHD) admit(machine uuid.UUID, line string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if machine != s.machine {
		return nil
	}
	if !slices.Contains(s.lines, line) {
		s.lines = append(s.lines, line)
	}
	return s.authorize(s.lines...)
}
