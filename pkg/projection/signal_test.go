package projection

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/tmuxctl"
)

func TestSignals(t *testing.T) {
	wrap := func(inner string) string {
		return "\x1bPtmux;" + strings.ReplaceAll(inner, "\x1b", "\x1b\x1b") + "\x1b\\"
	}
	copyOf := func(bytes int) string {
		return "\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("x", bytes))) + "\a"
	}
	for in, want := range map[string]string{
		"a\ab\x1b]0;title\a":        "[{bell }]",
		"\x1b]9;4 tests fail\a":     "[{notification 4 tests fail}]",
		"\x1b]9;404\x1b\\":          "[{notification 404}]",
		"\x1b]777;notify;T;a;b\a":   "[{notification T: a;b}]",
		"\x1b]9;a\u202e\r\nb\xff\a": "[{notification a b}]",
		"\x1b]9;4;1;50\a\x1b]9;9;/tmp\a\x1b]9;12\a\x1b]9;\a\x1b]777;preexec\a\x1b]99;p=?;\a\x1b]99;p=close;x\a": "[]",
		"\x1b]99;i=1:d=0;T\a\x1b]99;i=1:p=body:e=1;Ym9keQ==\a":                                                  "[{notification T: body}]",
		"\x1b]9;" + strings.Repeat("é", 9000) + "\a":                                                            "[{notification " + strings.Repeat("é", 255) + "…}]",
		wrap(wrap("\x1b]9;deep\x1b\\")) + wrap("\a"):                                                            "[{notification deep} {bell }]",
		wrap(wrap(wrap(wrap("\a")))):                                                                            "[]",
		"\x1b]52;;aGVs\r\nbG8\a" + wrap("\x1b]52;c;aGk=\a"):                                                     "[{copy hello} {copy hi}]",
		"\x1b]52;c;?\a\x1b]52;c;\a\x1b]52;c;not base64!\a":                                                      "[]",
		copyOf(10*MaxClipboard) + wrap(copyOf(2*MaxClipboard)):                                                  "[{copy too large } {copy too large }]",
	} {
		var f filter
		filtered(&f, in)
		if got := fmt.Sprint(f.heard); got != want {
			t.Errorf("%.80q: got %.80q, want %.80q", in, got, want)
		}
		if cap(f.held) > 2*maxString {
			t.Errorf("%.80q: %d bytes are still held", in, cap(f.held))
		}
	}
}

func TestKeyboard(t *testing.T) {
	const plain, xterm, kitty, asTmuxSays = "\r", "\x1b[27;2;13~", "\x1b[13;2u", "as tmux says"
	// A step is output, or the program that tmux then reports in front.
	for steps, want := range map[string]string{
		"":                                     asTmuxSays,
		"\x1b[>4;1m|vim":                       xterm,
		"\x1b[>4;2m|vim|\x1b[>4m":              asTmuxSays,
		"\x1b[>4;2m|vim|\x1b[>4n":              asTmuxSays,
		"\x1b[>4;2m|vim|\x1bc":                 asTmuxSays,
		"\x1b[>4;2m\x1b[>1u|node|claude":       kitty,
		"\x1b[>1u\x1b[>0u\x1b[<u|node":         kitty,
		"\x1b[>1u\x1b[<99u":                    asTmuxSays,
		"\x1b[=5u|fish":                        kitty,
		"\x1b[=5u\x1b[=1;3u":                   asTmuxSays,
		"\x1b[?1049h\x1b[>1u|nvim|\x1b[?1049l": asTmuxSays,
		"\x1b[>1u\x1b[?2004h|node":             kitty,
		// A program that died, and one that died before tmux could be asked.
		"\x1b[>1u|node|bash|cat":   plain,
		"\x1b[>1u\x1b[?2004h|bash": plain,
	} {
		var f filter
		for step := range strings.SplitSeq(steps, "|") {
			if strings.HasPrefix(step, "\x1b") {
				f.feed(nil, []byte(step), time.Time{})
			} else {
				f.keyboard.follow(step)
			}
		}
		choice := f.keyboard.choice(Key{13, 2, plain})
		if got := choose(choice.Level > 0, asTmuxSays, string(choice.Extended)); got != want {
			t.Errorf("%q: got %q, want %q", steps, got, want)
		}
	}
}

func TestMemoryIsBoundedAndOnlyForTheSameProgram(t *testing.T) {
	var memory Memory
	session := func() *Session {
		s := New(0, nil)
		s.UseMemory(&memory, "server")
		return s
	}
	s := session()
	for id := range tmuxctl.PaneID(10 * maxRemembered) {
		s.panes[id] = &pane{Pane: tmuxctl.Pane{ID: id, Command: "vim"}}
		filtered(&s.panes[id].filter, "\x1b[>4;2m")
	}
	s.memorize()
	if len(memory.panes) != maxRemembered {
		t.Fatalf("it holds %d panes", len(memory.panes))
	}
	for _, command := range []string{"vim", "less"} {
		for key := range memory.panes {
			p := &pane{Pane: tmuxctl.Pane{ID: key.pane, Command: command}}
			if session().recall(p); p.filter.keyboard.asked() != (command == "vim") {
				t.Errorf("wrong for %s", command)
			}
			break
		}
	}
}
