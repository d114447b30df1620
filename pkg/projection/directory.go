package projection

import (
	"context"
	"errors"

	"github.com/owlmux/owlmux/tmuxctl"
)

// Directory asks tmux where a pane's program works. It is empty if tmux cannot tell.
func (s *Session) Directory(ctx context.Context, id tmuxctl.PaneID) (string, error) {
	s.mu.Lock()
	_, err := s.find(id)
	client := s.client
	s.mu.Unlock()
	if err != nil {
		return "", err
	}
	directory, err := tmuxctl.Directory(s.target(id)).Do(ctx, client)
	if _, refused := errors.AsType[*tmuxctl.Error](err); refused {
		return "", nil
	}
	return directory, err
}
