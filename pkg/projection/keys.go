package projection

import (
	"context"
	"reflect"
	"slices"

	"github.com/owlmux/owlmux/tmuxctl"
)

// Keys is what the user's tmux does with keys, which a viewer must do in its place.
type Keys struct {
	Prefixes []string          `json:"prefixes"`
	RepeatMS int               `json:"repeat_ms"`
	Bindings []tmuxctl.Binding `json:"bindings"`
}

// ReadBindings asks for them, and does not wait. tmux tells nobody when they change.
func (s *Session) ReadBindings(ctx context.Context) error {
	s.mu.Lock()
	client := s.client
	s.mu.Unlock()
	if client == nil {
		return nil // Run is about to
	}
	for table, root := range []bool{false, true} {
		// A table that tmux refuses to list is empty.
		err := tmuxctl.ListBindings(root).Start(ctx, client, func(bindings []tmuxctl.Binding, _ error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.bindings[table] = bindings; root {
				s.bindingsRead = true
				s.updateKeys()
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// updateKeys follows a new state, or new bindings. s.mu is held.
func (s *Session) updateKeys() {
	if !s.bindingsRead || s.state.Windows == nil {
		return
	}
	session := s.state.Session
	keys := &Keys{
		Prefixes: slices.DeleteFunc([]string{session.Prefix, session.Prefix2}, func(key string) bool { return key == "None" }),
		RepeatMS: session.RepeatMS,
		Bindings: append([]tmuxctl.Binding{}, slices.Concat(s.bindings[:]...)...),
	}
	if reflect.DeepEqual(keys, s.keys) {
		return
	}
	s.keys = keys
	for v := range s.viewers {
		nudge(v.ready)
	}
}
