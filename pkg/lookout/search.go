package lookout

import (
	"regexp"
	"slices"
	"strings"

	"github.com/owlmux/owlmux/tmuxctl"
)

// Match is the first place where a pattern matches new text.
type Match struct {
	// Line is the whole line, or lines, that the match lies in.
	Line   string   `json:"line"`
	Text   string   `json:"match"`
	Groups []string `json:"groups,omitempty"`
}

// Search looks for a match that ends in new text, and moves the place on. It
// reports false, having done neither, if it needs a reading with more history.
func (p *Place) Search(tail tmuxctl.Tail, pattern *regexp.Regexp) (_ *Match, deepEnough bool) {
	*p = p.on(tail.Alternate)
	ink := inkOf(tail.Rows)
	old := p.divide(tail, ink)
	if old == nil {
		return nil, false
	}
	*p = p.advance(tail, ink, old)
	lines := newLines(tail.Lines, ink, old)
	// Spaces at a line's end may be padding, a prompt's one, or both.
	for _, spaces := range []string{"", " "} {
		if match := find(lines, spaces, pattern); match != nil {
			return match, true
		}
	}
	return nil, true
}

// line is a joined line whose text is new from an offset.
type line struct {
	text    string
	newFrom int
}

// newLines follows the rows' ink through the joined lines, and keeps those with any that is new, and blank ones between them.
func newLines(joined, ink []string, old []int) (lines []line) {
	row, at, inked := 0, 0, 0
	for _, text := range joined {
		newFrom, blank := -1, true
		for i := range len(text) {
			if isBlank(text[i]) {
				continue
			}
			for ; row < len(ink) && at == len(ink[row]); row++ {
				at = 0
			}
			if row == len(ink) {
				return lines[:inked]
			}
			if newFrom < 0 && at >= old[row] {
				newFrom = i
			}
			if newFrom >= 0 && blank {
				newFrom = 0
			}
			at, blank = at+1, false
		}
		if newFrom >= 0 {
			lines = append(lines, line{text, newFrom})
			inked = len(lines)
		} else if blank && len(lines) > 0 {
			lines = append(lines, line{text: text})
		}
	}
	return lines[:inked]
}

func find(lines []line, spaces string, pattern *regexp.Regexp) *Match {
	var all strings.Builder
	var stale [][2]int
	for _, l := range lines {
		if l.newFrom > 0 {
			stale = append(stale, [2]int{all.Len(), all.Len() + l.newFrom})
		}
		trimmed := strings.TrimRight(l.text, " \t")
		if all.WriteString(trimmed); trimmed != l.text {
			all.WriteString(spaces)
		}
		all.WriteByte('\n')
	}
	text := strings.TrimSuffix(all.String(), "\n")
	// Asking for every match at once could take far more memory than the text.
	for wanted := 1; ; wanted *= 8 {
		found := pattern.FindAllStringSubmatchIndex(text, wanted)
		for _, at := range found {
			if !slices.ContainsFunc(stale, func(span [2]int) bool { return span[0] < at[1] && at[1] <= span[1] }) {
				return describe(text, at)
			}
		}
		if len(found) < wanted {
			return nil
		}
	}
}

func describe(text string, at []int) *Match {
	start, last := strings.LastIndexByte(text[:at[0]], '\n')+1, max(at[0], at[1]-1)
	rest, _, _ := strings.Cut(text[last:], "\n")
	match := &Match{Line: text[start:last] + rest, Text: text[at[0]:at[1]]}
	for i := 2; i < len(at); i += 2 {
		match.Groups = append(match.Groups, text[max(at[i], 0):max(at[i+1], 0)])
	}
	return match
}

// Digest changes whenever a pane's screen does, or its history grows.
func Digest(tail tmuxctl.Tail) uint32 {
	return sum(tail.Rows[screenStart(tail):]...) + uint32(tail.History)
}
