package access

import (
	"sync"

	"github.com/google/uuid"
)

// Shares keeps a named key to half of something that a Machine has few of, so
// that it cannot shut the others out. The zero Shares is ready to use.
type Shares struct {
	mu   sync.Mutex
	held map[holder]int
}

type holder struct{ key, machine uuid.UUID }

// Take counts one more of the Machine's total, until giveBack, unless the key has its half.
func (s *Shares) Take(key, machine uuid.UUID, total int) (giveBack func(), ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	who := holder{key, machine}
	if key != root.Key && s.held[who] >= total/2 {
		return nil, false
	}
	if s.held == nil {
		s.held = map[holder]int{}
	}
	s.held[who]++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.held[who]--; s.held[who] == 0 {
			delete(s.held, who)
		}
	}, true
}
