package browser

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/owlmux/owlmux/qualification/rig"
)

// This file describes a terminal as text, once from xterm.js and once from tmux.
// It shares no code with the server, whose reading of tmux it is there to judge.

// cell is a character and its looks. Colours are "" for the default, "N" or "#rrggbb".
type cell struct {
	Text  string `json:"text"`
	Looks looks  `json:"looks"`
}

type looks struct {
	Fg string `json:"fg"`
	Bg string `json:"bg"`
	// Attributes has bit N set for SGR N.
	Attributes int `json:"attributes"`
}

// describeRows writes looks wherever they change, and leaves out plain blanks at a row's end.
func describeRows(rows [][]cell) (lines []string) {
	for _, row := range rows {
		for len(row) > 0 && row[len(row)-1] == (cell{Text: " "}) {
			row = row[:len(row)-1]
		}
		var line strings.Builder
		var current looks
		for _, c := range row {
			if c.Looks != current {
				current = c.Looks
				fmt.Fprintf(&line, "{%s/%s/%b}", current.Fg, current.Bg, current.Attributes)
			}
			line.WriteString(c.Text)
		}
		lines = append(lines, line.String())
	}
	return lines
}

const tmuxState = "size #{pane_width}x#{pane_height} cursor #{cursor_x},#{cursor_y} visible #{cursor_flag} " +
	"region #{scroll_region_upper}-#{scroll_region_lower} alternate #{alternate_on} origin #{origin_flag} wrap #{wrap_flag} " +
	"insert #{insert_flag} keys #{keypad_cursor_flag} keypad #{keypad_flag} " +
	"mouse #{mouse_standard_flag}#{mouse_button_flag}#{mouse_all_flag} sgr #{mouse_sgr_flag}"

// xterm.js has no public word on the scroll region, a hidden cursor or the mouse encoding.
const xtermState = `({ cols, rows, modes, buffer: { active }, _core: core }) => [
	"size", cols + "x" + rows, "cursor", active.cursorX + "," + active.cursorY, "visible", +!core.coreService.isCursorHidden,
	"region", core.buffer.scrollTop + "-" + core.buffer.scrollBottom, "alternate", +(active.type === "alternate"),
	"origin", +modes.originMode, "wrap", +modes.wraparoundMode, "insert", +modes.insertMode,
	"keys", +modes.applicationCursorKeysMode, "keypad", +modes.applicationKeypadMode,
	"mouse", { none: "000", vt200: "100", drag: "010", any: "001" }[modes.mouseTrackingMode],
	"sgr", +(core.coreMouseService.activeEncoding === "SGR"),
].join(" ")`

const xtermCells = `({ cols, buffer: { active } }) => Array.from({ length: active.length }, (_, y) => {
	const colour = (isDefault, isRGB, n) => isDefault ? "" : isRGB ? "#" + n.toString(16).padStart(6, "0") : String(n);
	const sgr = { isBold: 1, isDim: 2, isItalic: 3, isUnderline: 4, isBlink: 5, isInverse: 7, isInvisible: 8, isStrikethrough: 9 };
	const row = Array.from({ length: cols }, (_, x) => active.getLine(y).getCell(x)).filter((c) => c.getWidth() > 0);
	while (row.length > 0 && row.at(-1).isAttributeDefault() && !row.at(-1).getChars()) row.pop();
	return row.map((c) => ({
		text: c.getChars() || " ",
		looks: {
			fg: colour(c.isFgDefault(), c.isFgRGB(), c.getFgColor()),
			bg: colour(c.isBgDefault(), c.isBgRGB(), c.getBgColor()),
			attributes: Object.entries(sgr).reduce((bits, [is, n]) => c[is]() ? bits | 1 << n : bits, 0),
		},
	}));
})`

// waitSameTerminal waits until xterm.js has tmux's cells, scrollback, cursor and modes.
func waitSameTerminal(p *Page, tmux *rig.Tmux, pane, when string) {
	p.t.Helper()
	p.Wait(func() error {
		capture := []string{"capture-pane", "-p", "-e", "-N", "-t", pane}
		if tmux.Format(pane, "#{alternate_on}") == "0" {
			capture = append(capture, "-S", "-")
		}
		captured := strings.TrimSuffix(string(rig.Must(tmux.Command(capture...).Output())(p.t)), "\n")
		want := append([]string{tmux.Format(pane, tmuxState)}, describeRows(parseCapture(captured))...)
		got := append([]string{OnPane[string](p, pane, xtermState)}, describeRows(OnPane[[][]cell](p, pane, xtermCells))...)
		for i := range min(len(got), len(want)) {
			if got[i] != want[i] {
				return fmt.Errorf("%s, line %d differs:\nxterm: %q\ntmux:  %q", when, i, got[i], want[i])
			}
		}
		if len(got) != len(want) {
			return fmt.Errorf("%s, xterm has %d rows and tmux %d", when, len(got)-1, len(want)-1)
		}
		return nil
	})
}

var (
	captureToken = regexp.MustCompile(`(?s)\x1b\[([0-9;]*)m|.`)
	lineDrawing  = strings.NewReplacer("j", "┘", "k", "┐", "l", "┌", "m", "└", "n", "┼", "q", "─", "x", "│")
)

// parseCapture reads the output of capture-pane -e.
func parseCapture(captured string) [][]cell {
	rows := [][]cell{nil}
	var pen looks
	var drawing bool
	for _, token := range captureToken.FindAllStringSubmatch(captured, -1) {
		switch text := token[0]; text[0] {
		case '\x1b':
			pen.apply(strings.Split(token[1], ";"))
		case '\x0e', '\x0f':
			drawing = text == "\x0e"
		case '\n':
			rows = append(rows, nil)
		default:
			if drawing {
				text = lineDrawing.Replace(text)
			}
			rows[len(rows)-1] = append(rows[len(rows)-1], cell{text, pen})
		}
	}
	return rows
}

func (l *looks) apply(params []string) {
	next := func() int {
		n, _ := strconv.Atoi(params[0])
		params = params[1:]
		return n
	}
	for len(params) > 0 {
		code, colour := next(), &l.Fg
		if code/10 == 4 || code/10 == 10 {
			colour = &l.Bg
		}
		switch {
		case code == 0:
			*l = looks{}
		case code < 10:
			l.Attributes |= 1 << code
		case code >= 90:
			*colour = strconv.Itoa(8 + code%10)
		case code%10 < 8:
			*colour = strconv.Itoa(code % 10)
		case code%10 == 9:
			*colour = ""
		case next() == 5:
			*colour = strconv.Itoa(next())
		default:
			*colour = fmt.Sprintf("#%02x%02x%02x", next(), next(), next())
		}
	}
}
