package tmuxctl

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Binding is a key whose command in the user's tmux means a [Verb], or one of
// these, which are a client's own business: send_prefix, copy_mode, detach,
// choose, list_keys, next_session and previous_session.
type Binding struct {
	// Key is as tmux names it, such as "C-Left".
	Key    string `json:"key"`
	Action string `json:"action"`
	Index  int    `json:"index,omitempty"`
	Cells  int    `json:"cells,omitempty"`
	// Repeats says that the key needs no second prefix within repeat-time.
	Repeats bool `json:"repeats,omitempty"`
	// Root says that it needs no prefix at all.
	Root bool `json:"root,omitempty"`
}

// ListBindings reads the prefix or the root table, and keeps what it can give a
// meaning. A control client's keys bypass both. tmux refuses an empty table.
func ListBindings(root bool) Command[[]Binding] {
	table := "prefix"
	if root {
		table = "root"
	}
	return Command[[]Binding]{
		steps: []step{stepf("list-keys -T %s", table)},
		decode: func(r reply) (bindings []Binding, _ error) {
			for _, line := range r.steps[0] {
				if binding, known := parseBinding(line); known {
					binding.Root = root
					bindings = append(bindings, binding)
				}
			}
			return bindings, nil
		},
	}
}

var (
	bindingLine = regexp.MustCompile(`^bind-key +(-r +)?-T +\S+ +(\S+) +(.*)$`)
	// ignored are the parts of a command that do not change what it means here.
	ignored     = regexp.MustCompile(` -[cpI] ("(\\.|[^"\\])*"|'[^']*'|[^-\s]\S*)|^confirm-before( -b)?| \\; .*`)
	mouseKey    = regexp.MustCompile(`Mouse|Wheel|Click`)
	backslashed = regexp.MustCompile(`\\(.)`)
	lastNumber  = regexp.MustCompile(`\d{1,4}$`)
)

// meanings are tried in order, against commands as list-keys spells them.
var meanings = []struct {
	command func() *regexp.Regexp
	action  string
}{
	{whole(`new-window( -a)?`), "new_window"},
	{whole(`command-prompt .*rename-window .*`), "rename_window"},
	{whole(`kill-window`), "kill_window"},
	{whole(`next-window|select-window (-n|-t :?\+)`), "next_window"},
	{whole(`previous-window|select-window (-p|-t :?-)`), "previous_window"},
	{whole(`last-window|select-window -l`), "last_window"},
	{whole(`select-window -t :?=?\d{1,4}`), "window_at"},
	{whole(`next-layout`), "next_layout"},
	{whole(`split-window -f?h`), "split_right"},
	{whole(`split-window( -f?v?)?`), "split_down"},
	{whole(`resize-pane -Z`), "zoom"},
	{whole(`kill-pane`), "kill_pane"},
	{whole(`select-pane -t :?\.\+`), "next_pane"},
	{whole(`last-pane|select-pane -l`), "last_pane"},
	{whole(`select-pane -LZ?`), "pane_left"},
	{whole(`select-pane -RZ?`), "pane_right"},
	{whole(`select-pane -UZ?`), "pane_up"},
	{whole(`select-pane -DZ?`), "pane_down"},
	{whole(`resize-pane -L( \d{1,4})?`), "resize_left"},
	{whole(`resize-pane -R( \d{1,4})?`), "resize_right"},
	{whole(`resize-pane -U( \d{1,4})?`), "resize_up"},
	{whole(`resize-pane -D( \d{1,4})?`), "resize_down"},
	{whole(`command-prompt .*rename-session .*`), "rename_session"},
	{whole(`kill-session`), "kill_session"},
	{whole(`send-prefix( -2)?`), "send_prefix"},
	{whole(`copy-mode( -e?u?)?`), "copy_mode"},
	{whole(`detach-client`), "detach"},
	{whole(`choose-tree.*|command-prompt( .*find-window .*)?`), "choose"},
	{whole(`list-keys.*`), "list_keys"},
	{whole(`switch-client -n`), "next_session"},
	{whole(`switch-client -p`), "previous_session"},
}

// whole compiles on first use, since most programs that import this read no binding.
func whole(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) })
}

func parseBinding(line string) (Binding, bool) {
	fields := bindingLine.FindStringSubmatch(line)
	if fields == nil || mouseKey.MatchString(fields[2]) {
		return Binding{}, false
	}
	command := strings.TrimSpace(ignored.ReplaceAllString(fields[3], ""))
	for _, meaning := range meanings {
		if !meaning.command().MatchString(command) {
			continue
		}
		binding := Binding{Key: unquoteKey(fields[2]), Action: meaning.action, Repeats: fields[1] != ""}
		number, _ := strconv.Atoi(lastNumber.FindString(command))
		if meaning.action == "window_at" {
			binding.Index = number
		} else if strings.HasPrefix(meaning.action, "resize_") {
			binding.Cells = number
		}
		return binding, true
	}
	return Binding{}, false
}

func unquoteKey(key string) string {
	if last := len(key) - 1; last > 1 && key[0] == key[last] && slices.Contains([]byte(`"'`), key[0]) {
		key = key[1:last]
	}
	return backslashed.ReplaceAllString(key, "$1")
}
