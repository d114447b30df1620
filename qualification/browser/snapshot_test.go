package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

// A scene is output that a pane shows before the tab attaches, and then more,
// which comes out right only if the snapshot restored the state behind the picture.
type scene struct {
	name   string
	before string
	after  []string
}

var scenes = []scene{
	{
		"colours",
		"\x1b[31mred \x1b[92mbright \x1b[44mon blue\r\nstill on blue\x1b[105m \x1b[m\r\n" +
			"\x1b[38;5;208m256 \x1b[48;5;17mon 256\x1b[m \x1b[38;2;1;2;3mtrue \x1b[48;2;250;128;0mon true\x1b[m\r\n" +
			"\x1b[1mbold\x1b[m \x1b[2mdim\x1b[m \x1b[3mitalic\x1b[m \x1b[4munder \x1b[m \x1b[9mstruck\x1b[m \x1b[7mreverse  \x1b[m\r\n" +
			"\x1b[42m\x1b[K\x1b[m\x1b[70Gerased\r\n\x1b[43mto the end\x1b[K\x1b[m\r\nplain",
		[]string{" and \x1b[35mmore\r\n\x1b[46m\x1b[K\x1b[80G|"},
	},
	{
		"wide characters",
		"日本語|e\u0301|🦉|한글|\r\n" + strings.Repeat("x", 79) + "語 wrapped\r\n🦉日本",
		// Writing by column shows whether the widths before it agree.
		[]string{"\x1b[1;7H!\x1b[1;12H!\x1b[4;7H語"},
	},
	{"line drawing", "\x1b(0lqqk\r\nx\x1b(Bok\x1b(0x\x1b(B\r\n", []string{"\x1b(0mqqj\x1b(B lqk"}},
	{"line drawing by shifts", "\x1b)0\x0elqk\x0f lqk ", []string{"\x0emqj\x0f mqj"}},
	{"line drawing announced only", "\x1b[?1049h\x1b)0no lines yet ", []string{"\x0elqk\x0f"}},
	{"a stray shift", "binary", []string{"\x0e still letters"}},
	{"pending wrap", "first\r\n\x1b[32m" + strings.Repeat("x", 80) + "\x1b[m", []string{"wraps"}},
	{"pending wrap after a wide character", "\x1b[24;1H" + strings.Repeat("語", 40), []string{"scrolls"}},
	{"pending wrap after blanks", "\x1b[3;71Hx" + strings.Repeat(" ", 9), []string{"wraps"}},
	{"backspace at a wrap", strings.Repeat("x", 80), []string{"\by", "zz\b\b\b!"}},
	{
		"scroll region and origin mode",
		"top\x1b[24;1Hbottom\x1b[5;8r\x1b[?6h\x1b[1;1Hone\r\ntwo\r\nthree",
		[]string{"!\x1b[1;10Hrelative", "\x1b[H\x1bMpushed down"},
	},
	{
		"alternate screen",
		numbered(30) + "\x1b[33mmain\x1b[m $ \x1b[?1049h\x1b[H\x1b[7mfull screen\x1b[m\x1b[10;10H",
		[]string{"edited", "\x1b[?1049lback"},
	},
	{
		"modes",
		"abcdef\r\x1b[?1h\x1b=\x1b[?1002h\x1b[?1006h\x1b[?25l\x1b[4h\x1b[?7l",
		[]string{"inserted ", "\x1b[?1l\x1b>\x1b[?1002l\x1b[?1006l\x1b[?25h\x1b[4l\x1b[?7h"},
	},
	{"tab stops", "\x1b[3g\x1b[5G\x1bH\x1b[33G\x1bH\r", []string{"\t\t"}},
	{"scrollback under a background", "\x1b[44m" + strings.Repeat("x", 80*30) + "\x1b[m\r\nend", []string{numbered(5)}},
	{"wrapped lines", strings.Repeat("a long line ", 200) + "\r\n" + strings.Repeat("x", 80) + " \r", []string{"typed", "\r\n" + strings.Repeat("y ", 60)}},
	{
		"underlines, overline and links",
		"\x1b[4:3;58;5;9mcurly\x1b[21;58:2::1:2:3m double\x1b[59m plain\x1b[0;53m over\x1b[m \x1b]8;;http://a/\x1b\\\x1b[4:4mlink\x1b[0m\x1b]8;;\a",
		[]string{" \x1b[4:5;58;5;3;6mdashed\x1b[59m plain"},
	},
	{"erasing up to the last cell", "text\x1b[24;80H", []string{"\x1b[44m\x1b[1J\x1b[m\x1b[Hgoes on"}},
	{"a cleared screen", numbered(3), []string{"\x1b[H\x1b[Jcleared"}},
	// tmux reports none of these, so they are read from the output that follows.
	{"pen left set", "\x1b[1;4;38;5;99;48;2;9;8;7mset", []string{" and still set", " and on", "\x1b[m plain"}},
	{"line drawing left on", "\x1b(0lq", []string{"qk", "\x1b(B lqk"}},
	{"shift left on", "\x1b)0\x0elq", []string{"qk", "\x0f lqk"}},
	{"saved cursor", "\x1b[5;5H\x1b[32m\x1b7\x1b[m\x1b[Hsaved", []string{"\x1b8restored", " and on"}},
	{"half a character", "plain \xe6\x97", []string{"\xa5 whole"}},
	{"half a sequence", "plain \x1b[3", []string{"1mred"}},
	{"titles", "a\x1bkhidden\x1b\\b\x1b]0;hidden\ac", []string{"d\x1bkhidden\x1b\\e\x1b]0;hidden\af"}},
	{"text like the protocol's", "%end 1 1 1\r\n%exit\r\n", []string{"%error 1 1 1\r\n%exit\r\n"}},
}

func numbered(lines int) string {
	var text strings.Builder
	for n := range lines {
		fmt.Fprintf(&text, "line %d\r\n", n)
	}
	return text.String()
}

func TestTerminalEqualsTmux(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	panes := map[string]string{}
	for _, scene := range scenes {
		panes[scene.name], _ = tmux.NewRecorder(scene.name, "")
	}
	server, _ := rig.NewLocalServer(t, tmux)
	page := SignIn(t, server, Desktop)

	for _, scene := range scenes {
		t.Run(scene.name, func(t *testing.T) {
			p, pane := page.In(t), panes[scene.name]
			// Every step changes the terminal, which is how we know that tmux has read it.
			show := func(output string) {
				look := func() string { return tmux.Screen(pane) + tmux.Format(pane, tmuxState) }
				was := look()
				printTo(t, tmux, pane, output)
				rig.Eventually(t, "tmux shows the output", func() bool { return look() != was })
			}

			show("\r\x1b[K" + scene.before)
			p.OpenSession(scene.name)
			defer p.Click("Close " + scene.name)
			waitSameTerminal(p, tmux, pane, "after the snapshot")
			for _, output := range scene.after {
				show(output)
				waitSameTerminal(p, tmux, pane, fmt.Sprintf("after %q", output))
			}
		})
	}
}
