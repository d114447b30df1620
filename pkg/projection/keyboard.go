package projection

import (
	"bytes"
	"fmt"
	"slices"
	"unicode"

	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	alt, ctrl    = 2, 4
	maxModifiers = 16
	maxPlain     = 32

	// Either of these kitty flags asks for keys to be told apart.
	kittyDisambiguate, kittyAllKeys = 1, 8
	kittyDepth                      = 8
)

// Key is a key that legacy encoding cannot tell from another, such as Shift+Enter.
type Key struct {
	// Code is its character. Modifiers is 1, plus 1 for Shift, 2 for Alt, 4 for Ctrl and 8 for Meta.
	Code, Modifiers int
	// Plain is what a program gets that asked for nothing better.
	Plain string
}

// keyboard follows a program's requests for extended keys.
//
// Programs die without taking a request back, so it lapses when a shell that
// did not make it comes to the front.
type keyboard struct {
	modifyOtherKeys int
	// kitty is a stack of flags for each screen, with the top first.
	kitty     [2][kittyDepth]int
	alternate bool

	// front is the foreground program after the request; empty until tmux has said.
	front string
	// prompted says that bracketed paste was turned on since, as a shell does at its prompt.
	prompted bool
	// checked says that front is newer than the last request or prompt.
	checked bool
	// lapsed says that what tmux reports is left over from a program that has gone.
	lapsed bool
}

func (k *keyboard) stack() *[kittyDepth]int { return &k.kitty[choose(k.alternate, 1, 0)] }

func (k *keyboard) asked() bool {
	return k.modifyOtherKeys > 0 || k.kitty != [2][kittyDepth]int{}
}

// request takes a control sequence that starts with <, = or >.
func (k *keyboard) request(params []byte, final byte) {
	one, two, _ := bytes.Cut(params[1:], []byte{';'})
	first, second, stack := leadingNumber(one), leadingNumber(two), k.stack()
	switch name := string([]byte{params[0], final}); {
	case (name == ">m" || name == ">n") && (first == 4 || len(one) == 0):
		k.modifyOtherKeys = choose(final == 'm', second, 0)
	case name == ">u":
		copy(stack[1:], stack[:])
		stack[0] = first
	case name == "<u":
		clear(stack[copy(stack[:], stack[min(max(first, 1), kittyDepth):]):])
		return
	case name == "=u" && second == 2:
		stack[0] |= first
	case name == "=u" && second == 3:
		stack[0] &^= first
	case name == "=u":
		stack[0] = first
	default:
		return
	}
	k.front, k.prompted, k.checked, k.lapsed = "", false, false, false
}

func (k *keyboard) notePrompt() {
	if k.asked() {
		k.prompted, k.checked = k.prompted || !k.alternate, false
	}
}

func (k *keyboard) switchScreen(alternate bool) {
	k.alternate, k.kitty[1] = alternate, [kittyDepth]int{}
}

// awaitsFront reports whether tmux must be asked who is in front.
func (k *keyboard) awaitsFront() bool { return k.asked() && !k.checked }

// follow takes the program that tmux has just reported in the foreground.
func (k *keyboard) follow(command string) {
	if !k.asked() {
		return
	}
	if slices.Contains(tmuxctl.Shells, command) && (k.prompted || k.front != "" && k.front != command) {
		*k = keyboard{alternate: k.alternate, lapsed: true}
		return
	}
	k.front, k.checked = command, true
}

// choice says what to send for a key, and when. Only tmux knows who is in front at that instant.
func (k *keyboard) choice(key Key) tmuxctl.KeyChoice {
	c := tmuxctl.KeyChoice{
		Plain:    []byte(key.Plain),
		Extended: fmt.Appendf(nil, "\x1b[27;%d;%d~", key.Modifiers, key.Code),
	}
	level := choose(isWellKnown(key), 2, 1)
	switch {
	case k.stack()[0]&(kittyDisambiguate|kittyAllKeys) != 0 && (key.Modifiers > 1 || key.Code == escape):
		c.Extended = fmt.Appendf(nil, "\x1b[%d;%du", unicode.ToLower(rune(key.Code)), key.Modifiers)
	case key.Modifiers == 1 || k.lapsed:
		c.Extended = c.Plain
	case k.modifyOtherKeys < level:
		c.Level = level
		return c
	}
	if !k.prompted {
		c.AlsoFor = choose(k.front == "", tmuxctl.Shells, []string{k.front})
	}
	return c
}

// isWellKnown reports whether a key keeps its legacy form at modifyOtherKeys' first level.
func isWellKnown(key Key) bool {
	held, c := key.Modifiers-1, key.Code
	return held&(alt|ctrl) == alt || held&ctrl != 0 && (c == ' ' || c == '/' || '2' <= c && c <= '8' || '@' <= c && c <= '~')
}
