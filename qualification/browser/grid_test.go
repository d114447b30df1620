package browser

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/owlmux/owlmux/qualification/rig"
)

// This file describes a terminal as text, once from xterm.js and once from tmux.
// It shares no code with the server or the page, whose reading of tmux it is there to judge.

// comparedHistory is the scrollback that must converge. Older rows are read from tmux.
const comparedHistory = 24

// grid is a terminal's state, and its rows from the last of its history on.
type grid struct {
	State string   `json:"state"`
	Rows  [][]cell `json:"rows"`
	// Continues says for each row that it goes on from the one before.
	Continues []bool `json:"continues"`
}

// cell is text and its looks. Colours are "" for the default, "N" or "#rrggbb".
type cell struct {
	Text  string `json:"text"`
	Looks looks  `json:"looks"`
}

type looks struct {
	Fg string `json:"fg"`
	Bg string `json:"bg"`
	// Attributes has bit N set for SGR N, and bit 0 for an overline.
	Attributes      int    `json:"attributes"`
	Underline       int    `json:"underline"`
	UnderlineColour string `json:"underlineColour"`
	Link            string `json:"link"`
}

func (l looks) drawsOnBlanks() bool { return l.Underline > 0 || l.Attributes&(1|1<<7|1<<9) != 0 }

// describe writes the grid as lines, leaving out what this tmux does not report in its own grid.
func (g grid) describe(tmux grid, version string) []string {
	lines := []string{g.State}
	for y, row := range g.Rows {
		reported := tmux.Rows[min(y, len(tmux.Rows)-1)]
		hasTab := slices.ContainsFunc(reported, func(c cell) bool { return c.Text == "\t" })
		hasLink := slices.ContainsFunc(reported, func(c cell) bool { return c.Looks.Link != "" })
		var line []byte
		var current looks
		shown := 0
		for _, c := range row {
			for _, character := range c.Text {
				l, blank := c.Looks, character == ' ' || character == '\t'
				if l.Underline == 0 || version == "3.2a" {
					l.UnderlineColour = ""
				}
				if !hasLink {
					l.Link = ""
				}
				if blank && hasTab {
					// A tab does not say how wide it is.
					if l, character = (looks{}), ' '; strings.HasSuffix(string(line), " ") {
						continue
					}
				} else if blank && !l.drawsOnBlanks() {
					l = looks{Bg: l.Bg}
				}
				if l != current {
					line, current = fmt.Appendf(line, "%v", l), l
				}
				line = append(line, string(character)...)
				if !blank || l.drawsOnBlanks() || l.Bg != "" && !strings.HasPrefix(version, "3.3") {
					shown = len(line)
				}
			}
		}
		continues := g.Continues[y] && y > 0 && inked(row) != "" && inked(g.Rows[y-1]) != ""
		lines = append(lines, map[bool]string{true: "↪"}[continues]+string(line[:shown]))
	}
	return lines
}

func inked(row []cell) string {
	var text strings.Builder
	for _, c := range row {
		text.WriteString(strings.Trim(c.Text, " \t"))
	}
	return text.String()
}

// Without wrapping, xterm.js leaves the cursor past the last column, and draws it where tmux has it.
const tmuxState = "size #{pane_width}x#{pane_height} " +
	"cursor #{?#{e|<:#{cursor_x},#{pane_width}},#{cursor_x},#{e|-:#{pane_width},#{?wrap_flag,0,1}}},#{cursor_y} visible #{cursor_flag} " +
	"region #{scroll_region_upper}-#{scroll_region_lower} alternate #{alternate_on} origin #{origin_flag} wrap #{wrap_flag} " +
	"insert #{insert_flag} keys #{keypad_cursor_flag} keypad #{keypad_flag} " +
	"mouse #{mouse_standard_flag}#{mouse_button_flag}#{mouse_all_flag} sgr #{mouse_sgr_flag}"

// xterm.js has no public word on the scroll region, a hidden cursor, the mouse encoding, underlines or links.
const xtermGrid = `({ cols, rows, modes, buffer: { active }, _core: core }, _, history) => {
	const state = [
		"size", cols + "x" + rows, "cursor", Math.min(active.cursorX, cols - !modes.wraparoundMode) + "," + active.cursorY,
		"visible", +!core.coreService.isCursorHidden,
		"region", core.buffer.scrollTop + "-" + core.buffer.scrollBottom, "alternate", +(active.type === "alternate"),
		"origin", +modes.originMode, "wrap", +modes.wraparoundMode, "insert", +modes.insertMode,
		"keys", +modes.applicationCursorKeysMode, "keypad", +modes.applicationKeypadMode,
		"mouse", { none: "000", vt200: "100", drag: "010", any: "001" }[modes.mouseTrackingMode],
		"sgr", +(core.coreMouseService.activeEncoding === "SGR"),
	].join(" ");
	const colour = (packed) => ["", String(packed & 255), String(packed & 255), "#" + (packed & 0xffffff).toString(16).padStart(6, "0")][packed >> 24 & 3];
	const sgr = { isOverline: 0, isBold: 1, isDim: 2, isItalic: 3, isBlink: 5, isInverse: 7, isInvisible: 8, isStrikethrough: 9 };
	const looksOf = (c) => c.isAttributeDefault() ? {} : {
		fg: colour(c.fg), bg: colour(c.bg),
		attributes: Object.entries(sgr).reduce((bits, [is, n]) => c[is]() ? bits | 1 << n : bits, 0),
		underline: c.getUnderlineStyle() && (c.hasExtendedAttrs() && c.extended._ext >> 26 & 7 || 1),
		underlineColour: c.hasExtendedAttrs() ? colour(c.extended._ext) : "",
		link: c.hasExtendedAttrs() && core._oscLinkService.getLinkData(c.extended.urlId)?.uri || "",
	};
	const first = Math.max(active.baseY - history, 0);
	const lines = Array.from({ length: active.baseY + rows - first }, (_, y) => active.getLine(first + y));
	return { state, continues: lines.map((line) => line.isWrapped), rows: lines.map((line) => {
		const runs = [];
		for (let x = 0, last; x < cols; x++) {
			const c = line.getCell(x), looks = looksOf(c), key = JSON.stringify(looks);
			const text = c.getWidth() ? c.getChars() || " " : c.getChars() && "stray " + c.getChars();
			if (key === last) runs.at(-1).text += text;
			else runs.push({ text, looks });
			last = key;
		}
		return runs;
	}) };
}`

func readTmux(p *Page, tmux *rig.Tmux, pane string) (g grid, version string) {
	const divider = "\n=divider=\n"
	capture := []string{";", "display-message", "-p", strings.Trim(divider, "\n"), ";", "capture-pane", "-p", "-e", "-t", pane, "-S", fmt.Sprint(-comparedHistory)}
	command := slices.Concat([]string{"display-message", "-p", "-t", pane, "#{version} #{pane_height} " + tmuxState}, capture, []string{"-N"}, capture, []string{"-J"})
	parts := strings.Split(string(rig.Must(tmux.Command(command...).Output())(p.t)), divider)
	head := strings.SplitN(parts[0], " ", 3)
	g = grid{State: head[2], Rows: parseCapture(parts[1])}

	// A row goes on from the last unless a line ends after just as much text.
	lineEnds, length := map[int]bool{}, 0
	for _, line := range parseCapture(parts[2]) {
		length += len(inked(line))
		lineEnds[length] = true
	}
	length = 0
	for _, row := range g.Rows {
		g.Continues = append(g.Continues, !lineEnds[length])
		length += len(inked(row))
	}
	if strings.Contains(g.State, "alternate 1") {
		history := len(g.Rows) - rig.Must(strconv.Atoi(head[1]))(p.t)
		g.Rows, g.Continues = g.Rows[history:], g.Continues[history:]
	}
	return g, head[0]
}

// waitSameTerminal waits until xterm.js has tmux's cells, wraps, scrollback, cursor and modes, and returns them.
func waitSameTerminal(p *Page, tmux *rig.Tmux, pane, when string) (screen string) {
	p.t.Helper()
	p.Wait(func() error {
		theirs, version := readTmux(p, tmux, pane)
		want := theirs.describe(theirs, version)
		got := OnPane[grid](p, pane, xtermGrid, comparedHistory).describe(theirs, version)
		for i := range min(len(got), len(want)) {
			if got[i] != want[i] {
				return fmt.Errorf("%s, line %d of pane %s differs:\nxterm: %q\ntmux:  %q\nin %s", when, i, pane, got[i], want[i], want[0])
			}
		}
		if len(got) != len(want) {
			return fmt.Errorf("%s, xterm has %d rows and tmux %d", when, len(got)-1, len(want)-1)
		}
		screen = strings.Join(want, "\n")
		return nil
	})
	return screen
}

var (
	captureToken = regexp.MustCompile(`(?s)\x1b\[([0-9;:]*)m|\x1b\]8;[^;]*;([^\x1b]*)\x1b\\|.`)
	// As tmux draws them.
	drawingFrom, drawingTo = "+,-.0`abcdefghijklmnopqrstuvwxyz{|}~", []rune("→←↑↓▮◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")
)

// parseCapture reads the output of capture-pane -e.
func parseCapture(captured string) [][]cell {
	rows := [][]cell{nil}
	var pen looks
	var drawing bool
	for _, token := range captureToken.FindAllStringSubmatch(captured, -1) {
		switch text := token[0]; {
		case strings.HasPrefix(text, "\x1b["):
			pen.apply(strings.Split(token[1], ";"))
		case strings.HasPrefix(text, "\x1b]"):
			pen.Link = token[2]
		case text == "\x0e", text == "\x0f":
			drawing = text == "\x0e"
		case text == "\n":
			rows = append(rows, nil)
		case "\u0080" <= text && text <= "\u009f":
			// tmux keeps a C1 control with the cell before it, and draws nothing.
		default:
			if i := strings.Index(drawingFrom, text); drawing && i >= 0 {
				text = string(drawingTo[i])
			}
			rows[len(rows)-1] = append(rows[len(rows)-1], cell{text, pen})
		}
	}
	return rows
}

func (l *looks) apply(params []string) {
	next := func() int {
		// tmux prints 4:2 to 4:5 for underlines, and 5:3 for an overline.
		n, _ := strconv.Atoi(strings.Replace(params[0], ":", "00", 1))
		params = params[1:]
		return n
	}
	for len(params) > 0 {
		code := next()
		colour := map[int]*string{3: &l.Fg, 9: &l.Fg, 4: &l.Bg, 10: &l.Bg, 5: &l.UnderlineColour}[code/10]
		switch {
		case code == 0:
			*l = looks{Link: l.Link}
		case code == 4, code/1000 == 4:
			l.Underline = max(code-4000, 1)
		case code == 5003:
			l.Attributes |= 1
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
