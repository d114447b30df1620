package tmuxctl

import (
	"fmt"
	"strconv"
	"strings"
)

// SessionID is the number in "$3". Ids repeat after tmux restarts.
type SessionID uint32

// WindowID is the number in "@3".
type WindowID uint32

// PaneID is the number in "%3". It is unique in a server, not only in a session.
type PaneID uint32

func (id SessionID) String() string { return formatID('$', id) }
func (id WindowID) String() string  { return formatID('@', id) }
func (id PaneID) String() string    { return formatID('%', id) }

// MarshalText writes the id as tmux does.
func (id SessionID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// MarshalText writes the id as tmux does.
func (id WindowID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// MarshalText writes the id as tmux does.
func (id PaneID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads an id such as "$3".
func (id *SessionID) UnmarshalText(text []byte) error { return parseID('$', string(text), id) }

// UnmarshalText reads an id such as "@3".
func (id *WindowID) UnmarshalText(text []byte) error { return parseID('@', string(text), id) }

// UnmarshalText reads an id such as "%3".
func (id *PaneID) UnmarshalText(text []byte) error { return parseID('%', string(text), id) }

func formatID[T ~uint32](sigil rune, id T) string {
	return string(sigil) + strconv.FormatUint(uint64(id), 10)
}

func parseID[T ~uint32](sigil rune, text string, id *T) error {
	digits, found := strings.CutPrefix(text, string(sigil))
	n, err := strconv.ParseUint(digits, 10, 32)
	if !found || err != nil {
		return fmt.Errorf("%q is not an id like %c3", text, sigil)
	}
	*id = T(n)
	return nil
}

// quoted is a target for the session, and its current window.
func (id SessionID) quoted() string { return Quote(id.String() + ":") }

// Target is a pane within a session. tmux refuses a command for it once the
// pane has left that session.
type Target struct {
	Session SessionID
	Pane    PaneID
}

func (t Target) quoted() string { return Quote(t.Session.String() + ":." + t.Pane.String()) }
