package matrix

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

// verbs repeats those that make something, or the sessions would hardly grow.
var verbs = strings.Fields(`new_window new_window split_right split_right split_right split_down split_down split_down
	rename_window kill_window select_window next_window previous_window last_window window_at next_layout zoom zoom
	kill_pane select_pane next_pane last_pane resize_pane pane_left pane_right pane_up pane_down
	resize_left resize_right resize_up resize_down rename_session`)

var (
	names = []string{"日本語", "a b", "it's", "#{pid}", "-t", "<b>", "x", "y;", "$HOME", strings.Repeat("long", 60)}
	keys  = []string{"ls\r", "\x1b[A", "\t", "é", "\x00", "\x1b", "\r", "\x03", "\x04", "\x1b[<0;5;3M", strings.Repeat("word ", 400) + "\r"}
)

// user has one tab at a time.
type user struct {
	*soak
	*rand.Rand
	tab     *rig.Tab
	session tmuxhost.Session
	layout  *projection.Layout
	// dones and pongs count the answers that the tab has asked for.
	dones, pongs int
}

func pick[T any](u *user, from []T) T { return from[u.IntN(len(from))] }

func (u *user) live() {
	defer u.closeTab()
	for u.ctx.Err() == nil {
		switch roll := u.IntN(100); {
		case u.tab == nil:
			u.openTab()
		case roll < 30:
			u.writeAWhile()
		case roll < 42:
			u.closeTab()
			u.count("close tab")
		case roll < 50:
			// Out of turn, so it is refused or takes over in the middle of another's run.
			u.write()
		default:
			u.look()
		}
	}
}

func (u *user) openTab() {
	sessions, err := u.server.API.Sessions(context.Background(), u.machine)
	u.answered("list sessions", err)
	sessions = slices.DeleteFunc(sessions, func(s tmuxhost.Session) bool { return s.Name == "keeper" })
	if len(sessions) < fewSessions || u.IntN(20) == 0 {
		u.session, err = u.server.API.NewSession(context.Background(), u.machine, api.NewSession{Name: pick(u, append(names, "", "", ""))})
		if u.answered("new session", err); err != nil {
			return
		}
	} else {
		u.session = pick(u, sessions)
	}
	defer u.holdClosings()()
	if u.IntN(6) == 0 {
		u.server.Open(u.machine, u.session.Identity).Close()
		u.count("close tab during attach")
	}
	u.tab, u.dones, u.pongs = u.server.Open(u.machine, u.session.Identity), 0, 0
	u.settle("open tab")
}

func (u *user) closeTab() {
	if u.tab != nil {
		u.tab.Close()
		u.tab.Wait("it has closed", func(v *rig.View) bool { return v.Closed })
		u.tab.Look(func(v *rig.View) { v.Pictures = nil })
		u.tab = nil
	}
}

// settle waits until the server has dealt with the action, and counts it unless the session ended first.
func (u *user) settle(action string) {
	u.pongs++
	u.tab.Send(api.Request{Type: "ping"})
	var view rig.View
	u.tab.Wait(action+" is answered", func(v *rig.View) bool {
		if !v.Closed && (v.Layout == nil || v.Pongs < u.pongs || v.Done < u.dones) {
			return false
		}
		view, v.Refusals = *v, nil
		return true
	})
	for _, code := range view.Refusals {
		u.refused(code, action)
	}
	if u.layout = view.Layout; !view.Closed || action == "kill_session" {
		u.count(action)
	}
	if view.Closed {
		// The server may reset the socket on our unread frames, before we have read why.
		if view.End != nil {
			u.refused(view.End.Code, view.End)
		}
		u.closeTab()
	}
}

func (u *user) answered(action string, err error) {
	if refusal, explained := errors.AsType[*problem.Problem](err); explained {
		u.refused(refusal.Code, err)
	} else if err != nil {
		u.refused(problem.Internal, err)
	}
	u.count(action)
}

func (u *user) ask(action string, request api.Request) {
	u.tab.Send(request)
	u.settle(action)
}

// size is now and then too small for the panes, or huge.
func (u *user) size() (cols, rows int) {
	switch u.IntN(20) {
	case 0:
		return 2 + u.IntN(4), 2 + u.IntN(4)
	case 1:
		return 400, 150
	}
	return 40 + u.IntN(160), 12 + u.IntN(50)
}

func (u *user) pane() *tmuxctl.PaneID {
	if len(u.layout.Panes) == 0 {
		return new(projection.ActivePane)
	}
	return new(pick(u, u.layout.Panes).ID)
}

func (u *user) take(action string, takeOver bool) {
	cols, rows := u.size()
	u.ask(action, api.Request{Type: "take", TakeOver: takeOver, Cols: cols, Rows: rows})
}

func (u *user) writeAWhile() {
	u.keyboard.Lock()
	defer u.keyboard.Unlock()
	u.take("take over", true)
	for n := u.IntN(24); n > 0 && u.tab != nil && u.ctx.Err() == nil; n-- {
		u.write()
	}
	if u.tab != nil && u.IntN(2) == 0 {
		u.ask("release", api.Request{Type: "release"})
	}
}

func (u *user) write() {
	switch roll := u.IntN(100); {
	case roll < 15:
		u.tab.Type(u.pane().String(), pick(u, append(keys, "🦉")))
		u.settle("keys")
	case roll < 18:
		u.ask("modified key", api.Request{Type: "key", Pane: u.pane(), Code: 13, Modifiers: 2, Plain: "\r"})
	case roll < 30:
		u.tab.Paste(u.pane().String(), strings.Repeat("a; #{pid} $x 🦉\n", 1+u.IntN(1<<u.IntN(12))))
		u.settle("paste")
	case roll < 38:
		cols, rows := u.size()
		u.ask("resize", api.Request{Type: "resize", Cols: cols, Rows: rows})
	case roll < 40:
		cols, rows := u.size()
		u.ask("fit", api.Request{Type: "resize", Cols: cols, Rows: rows, Fit: true})
	case roll < 42:
		u.take("take", false)
	case roll < 44:
		u.answered("send", u.server.API.Send(context.Background(), u.machine, u.pane().String(), []byte(pick(u, keys)), u.IntN(2) == 0))
		u.take("take over", true)
	case roll < 45:
		u.verb("kill_session")
	default:
		u.verb(pick(u, verbs))
	}
}

func (u *user) verb(verb string) {
	cols, rows := u.size()
	u.dones++
	u.ask(verb, api.Request{
		Type: "verb", Verb: tmuxctl.Verb(verb), Pane: u.pane(), Window: new(pick(u, u.layout.Windows).ID),
		Name: pick(u, names), Index: u.IntN(3), Cols: cols / 2, Rows: rows / 2, Cells: u.IntN(30),
	})
}

func (u *user) look() {
	ctx, pane := context.Background(), u.pane().String()
	var err error
	switch u.IntN(7) {
	case 0:
		_, err = u.server.API.Capture(ctx, u.machine, pane, u.IntN(3000))
		u.answered("capture", err)
	case 1, 2:
		_, err = u.server.API.History(ctx, u.machine, u.session.Identity, pane, tmuxctl.Span{Rows: 500 + u.IntN(2000), Skip: u.IntN(2) * u.IntN(500)})
		u.answered("history", err)
	case 3:
		_, err = u.server.API.Transcript(ctx, u.machine, pane)
		u.answered("save history", err)
	case 4:
		_, err = u.server.API.Overview(ctx, u.machine)
		u.answered("overview", err)
	case 5:
		u.ask("refresh", api.Request{Type: "refresh", Pane: u.pane()})
	default:
		u.verb("select_window")
	}
}
