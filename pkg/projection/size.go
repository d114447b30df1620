package projection

import (
	"context"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

const minCells, maxCells = 2, 1000

// Size is a writer's viewport. The zero value asks for nothing.
type Size struct {
	Cols, Rows int
	// Fits counts the writer's requests to apply it even against a native client.
	Fits int
}

// Validate refuses a size that no screen has.
func (size Size) Validate() error {
	if min(size.Cols, size.Rows) < minCells || max(size.Cols, size.Rows) > maxCells {
		return problem.New(problem.Invalid, "A size of %d×%d is out of range. Use %d to %d columns and rows.", size.Cols, size.Rows, minCells, maxCells)
	}
	return nil
}

// SetSize says what size the session's windows should have.
func (s *Session) SetSize(size Size) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.size = size
	nudge(s.wake)
}

func (s *Session) applySize(ctx context.Context) error {
	s.mu.Lock()
	size, was := s.size, s.applied
	if size.Fits == 0 && s.nativeClients() > 0 {
		size = Size{}
	}
	if size != (Size{}) {
		size.Cols = max(size.Cols, leastCols(s.state.Windows))
	}
	s.mu.Unlock()
	if size == was {
		return nil
	}

	commands := []tmuxctl.Command[tmuxctl.None]{tmuxctl.SetSize(size.Cols, size.Rows)}
	if size == (Size{}) {
		commands[0] = tmuxctl.YieldSize(was.Cols, was.Rows)
	} else if size.Fits > was.Fits {
		commands = append(commands, tmuxctl.BecomeLatest(s.id))
	}
	for _, command := range commands {
		if _, err := command.Do(ctx, s.client); err != nil {
			return err
		}
	}
	s.applied = size
	return s.describe(ctx)
}
