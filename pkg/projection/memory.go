package projection

import (
	"sync"

	"github.com/owlmux/owlmux/tmuxctl"
)

// maxRemembered is how many panes a [Memory] holds. Past it, any one is forgotten.
const maxRemembered = 1024

// Memory keeps what tmux cannot report about panes, from one projection of them
// to the next, so that it survives a reload. The zero value is empty.
type Memory struct {
	mu    sync.Mutex
	panes map[program]unreported
}

// program is what a memory holds for: it is no use once anything else is in front.
type program struct {
	server  string
	pane    tmuxctl.PaneID
	pid     int
	command string
}

// UseMemory makes the session start from m, and leave in it what it knew as it
// ends. server names the run of tmux. Call it before [Session.Notify] and [Session.Run].
func (s *Session) UseMemory(m *Memory, server string) { s.memory, s.server = m, server }

func (s *Session) program(p *pane) program { return program{s.server, p.ID, p.PID, p.Command} }

func (s *Session) recall(p *pane) {
	m := s.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if known, ok := m.panes[s.program(p)]; ok && p.filter.unreported == (unreported{}) {
		p.filter.unreported = known
		p.filter.distrustStyle()
	}
	for key := range m.panes {
		if key.server == s.server && key.pane == p.ID {
			delete(m.panes, key)
		}
	}
}

func (s *Session) memorize() {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.panes == nil {
		m.panes = map[program]unreported{}
	}
	for _, p := range s.panes {
		if p.filter.unreported == (unreported{}) {
			continue
		}
		for key := range m.panes {
			if len(m.panes) < maxRemembered {
				break
			}
			delete(m.panes, key)
		}
		m.panes[s.program(p)] = p.filter.unreported
	}
}
