package matrix

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

// ourCommands are those that OwlMux sends.
var ourCommands = strings.Fields(`attach-session capture-pane copy-mode delete-buffer display-message if-shell kill-pane kill-session
	kill-window list-clients list-commands list-keys list-panes list-sessions list-windows new-session new-window paste-buffer refresh-client
	rename-window resize-pane select-pane select-window send-keys set-buffer show-options source-file split-window start-server`)

// hookedCommands are those of them that have an after- hook.
var hookedCommands = strings.Fields(`capture-pane copy-mode display-message kill-pane list-clients list-keys list-panes list-sessions
	list-windows new-session new-window paste-buffer refresh-client rename-window resize-pane select-pane select-window send-keys
	set-buffer show-options split-window`)

func forEach(names []string, line string) (conf string) {
	for _, name := range names {
		conf += strings.ReplaceAll(line, "NAME", name) + "\n"
	}
	return conf
}

// confs are tmux.conf files. Where there is a first step, it comes before the usual work.
var confs = []struct {
	name, conf string
	first      func(*visit)
}{
	{name: "popular", conf: `
		set -g prefix C-a ; set -g prefix2 M-Space ; unbind C-b ; bind C-a send-prefix
		bind | split-window -h -c "#{pane_current_path}" ; bind -n M-Left select-pane -L
		set -g base-index 1 ; set -gw pane-base-index 1 ; set -g renumber-windows on
		set -g mouse on ; set -gw mode-keys vi ; set -g focus-events on ; set -g set-titles on
		set -s escape-time 0 ; set -s extended-keys on ; set -s set-clipboard on
		set -g history-limit 10000000 ; set -g default-terminal screen-256color
		set -g monitor-activity on ; set -g visual-activity on ; set -g visual-bell on
		set -g status-interval 1 ; set -g status-right '#(sleep 5; date)'
		run-shell 'sleep 0.2'`,
		first: func(v *visit) {
			v.tab.Wait("the user's prefixes come", func(view *rig.View) bool {
				return view.Keys != nil && slices.Equal(view.Keys.Prefixes, []string{"C-a", "M-Space"})
			})
			rig.WantEqual(v, "the first window's index", v.layout().Windows[0].Index, 1)
		}},
	{name: "unknown options", conf: "set -g utf8 on\nset -g mode-mouse on\nsource-file /nonexistent\nrun-shell /nonexistent/tpm"},
	{name: "a syntax error", conf: "set -g status off\nno-such-command\nbind x {"},
	{name: "prints", conf: "display-message -p hello\ndisplay-message hello\nrun-shell 'echo hello'\nshow-options -g"},
	{name: "starts a session", conf: "new-session -n first\nsplit-window"},
	{name: "attaches a session", conf: "new-session -A -s main"},
	{name: "no bindings", conf: "unbind -a ; unbind -a -T root ; set -g prefix None ; set -g key-table off"},
	{name: "status and borders on top", conf: "set -g status 3 ; set -g status-position top ; set -gw pane-border-status top", first: wantSize("120x40")},
	{name: "borders below", conf: "set -gw pane-border-status bottom ; set -gw aggressive-resize on", first: wantSize("120x40")},
	{name: "largest", conf: "set -gw window-size largest", first: wantSize("120x40")},
	{name: "smallest", conf: "set -gw window-size smallest", first: wantSize("120x40")},
	{name: "manual", conf: "set-hook -g after-new-session 'resize-window -x 90 -y 20'", first: wantSize("90x20")},
	{name: "manual for all", first: func(v *visit) {
		v.tab.TakeOver(0, 0)
		v.tmux.Run("set", "-g", "window-size", "manual")
		// Where tmux would crash, both are refused.
		v.tab.Do(api.Request{Verb: "new_window"})
		if _, err := v.server.API.NewSession(v.Context(), v.machine, api.NewSession{}); err != nil {
			rig.WantEqual(v, "the refusal", err.Error(), problem.ErrManualSize.Error())
			v.tab.WaitRefusals(problem.TmuxFailed)
		}
		v.tmux.Run("set", "-g", "window-size", "latest")
		v.do(api.Request{Verb: "window_at"})
	}},
	{name: "the next pane of another window", first: func(v *visit) {
		v.tab.TakeOver(0, 0)
		v.do(api.Request{Verb: "new_window"})
		other := v.layout().Window
		v.do(api.Request{Verb: "window_at"})
		v.do(api.Request{Verb: "split_down"})
		v.do(api.Request{Verb: "pane_up"})
		v.do(api.Request{Verb: "next_pane", Window: &other})
		v.wantListed("#{pane_active}", "1", "list-panes", "-t", other.String())
	}},
	{name: "a zoomed session is killed", first: func(v *visit) {
		pid := v.tmux.PID()
		v.tmux.Run("new-session", "-d", "-s", "zoomed", ";", "split-window", "-t", "zoomed:", ";", "resize-pane", "-Z", "-t", "zoomed:")
		tab := v.server.Attach(v.machine, "zoomed")
		tab.TakeOver(0, 0)
		tab.Send(api.Request{Type: "verb", Verb: "kill_session"})
		tab.WaitEnd(problem.Ended)
		rig.WantEqual(v, "the tmux server", v.tmux.PID(), pid)
	}},
	{name: "remain-on-exit", conf: "set -gw remain-on-exit on", first: func(v *visit) {
		v.tab.TakeOver(0, 0)
		v.do(api.Request{Verb: "split_down"})
		pane := v.active().ID
		v.tab.Type(pane.String(), "seq 100000; exit\r")
		v.tab.WaitText(pane.String(), "Pane is dead")
		v.do(api.Request{Verb: "kill_pane", Pane: &pane})
	}},
	{name: "destroy-unattached", conf: "set -g destroy-unattached on"},
	{name: "outlives its sessions", conf: "set -s exit-empty off ; set -g detach-on-destroy off"},
	{name: "moves on from a killed session", conf: "set -g detach-on-destroy off ; new-session -d -s other"},
	{name: "renames", conf: "set -gw allow-rename on ; set -gw automatic-rename-format '#{pane_title}\t#{b:pane_current_path}'"},
	{name: "synchronized", conf: "set -gw synchronize-panes on"},
	{name: "another command and no history", conf: "set -g default-command 'exec bash --norc' ; set -g history-limit 0 ; set -s escape-time 5000"},
	{name: "locks", conf: "set -g lock-after-time 1 ; set -g lock-command 'sleep 1000'", first: func(v *visit) { _, _ = v.tmux.Try("lock-server") }},
	{name: "aliases", conf: forEach(ourCommands, "set -sa command-alias 'NAME=display-panes'")},
	{name: "hooks that print", conf: forEach(hookedCommands, "set-hook -g after-NAME 'display-message -p hooked'")},
	{name: "hooks that fail", conf: forEach(hookedCommands, "set-hook -g after-NAME 'kill-window -t @999'")},
	{name: "hooks that wait", conf: forEach(hookedCommands, "set-hook -g after-NAME 'run-shell true'")},
	{name: "hooks whose programs print", conf: forEach(
		strings.Fields("client-attached client-session-changed after-new-session after-new-window after-split-window after-select-window"),
		`set-hook -g NAME 'run-shell "echo %%exit; echo %%begin 1 1 1; exit 1"'`)},
	{name: "hooks that arrange", conf: `
		set-hook -g client-attached 'split-window -d'
		set-hook -g after-new-window 'split-window -d'
		set-hook -g after-split-window 'select-layout even-horizontal'
		set-hook -g client-resized 'refresh-client'`},
	{name: "grouped and linked", first: func(v *visit) {
		v.tmux.Run("new-session", "-d", "-s", "grouped", "-t", "work", ";", "new-session", "-d", "-s", "linked", ";",
			"link-window", "-d", "-s", "work:0", "-t", "linked:5", ";", "link-window", "-d", "-s", "linked:0", "-t", "work:7")
	}},
	{name: "a native client in choose-tree", first: func(v *visit) {
		v.tmux.AttachNative("work", 120, 41).Run("send-keys", "C-b", "w")
		v.wantListed("#{pane_mode}", "tree-mode", "list-panes", "-a")
	}},
	{name: "a native client in a popup", conf: "bind P display-popup 'echo popped; cat'", first: func(v *visit) {
		native := v.tmux.AttachNative("work", 120, 41)
		native.Run("send-keys", "C-b", "P")
		native.WaitFor("outer", "popped")
	}},
}

// wantSize gives the size that a window has for a writer of 120×40.
func wantSize(size string) func(*visit) {
	return func(v *visit) {
		v.tab.TakeOver(120, 40)
		rig.WantEqual(v, "the window's size", fmt.Sprintf("%dx%d", v.layout().Cols, v.layout().Rows), size)
	}
}

// OwlMux itself starts each tmux server, which reads the file from the account's home.
func TestAnyTmuxConf(t *testing.T) {
	t.Parallel()
	server := rig.NewServer(t)
	rig.EachVersion(t, func(t *testing.T, tmux *rig.Tmux) {
		machine := addMachine(server.In(t), t.Name()[len("TestAnyTmuxConf/"):], tmux, newHome(t, "dash"))
		machine.Connect()
		for _, c := range confs {
			t.Run(c.name, func(t *testing.T) {
				defer tmux.In(t).Kill()
				machine.Home.Write(".tmux.conf", c.conf+"\n")
				v := newVisit(t, server, machine)
				if c.first != nil {
					c.first(v)
				}
				v.work()
			})
		}
	})
}
