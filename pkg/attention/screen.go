package attention

import (
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	previewRows = 8
	previewCols = 200
	// promptRows is the most that a greeting and a first prompt fill.
	promptRows = 3
	// promptSigns end the usual prompts, or begin them.
	promptSigns = "$%#>❯➜λ»"
)

var (
	timeOfDay = regexp.MustCompile(`\d?\d:\d\d(:\d\d)?`)
	seed      = maphash.MakeSeed()
)

// screen is what is kept of a pane's rows.
type screen struct {
	// says changes with the text, but not with a clock in a shell's prompt.
	says    uint64
	preview []string
	shell   bool
	// unused says that a shell shows nothing but its first prompt.
	unused bool
}

func readScreen(pane tmuxctl.Placed, rows []string) screen {
	s := screen{shell: slices.Contains(tmuxctl.Shells, strings.TrimPrefix(pane.Command, "-"))}
	text := strings.Join(rows, "\n")
	if s.shell {
		text = timeOfDay.ReplaceAllLiteralString(text, "")
	}
	// A screen full of one line changes only in the size of its history.
	s.says = maphash.String(seed, text) + uint64(pane.History)

	rows = slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return strings.TrimFunc(row, isBlankOrBorder) == "" })
	firstPrompt := slices.IndexFunc(rows, func(row string) bool { return strings.ContainsAny(row, promptSigns) })
	s.unused = s.shell && pane.History == 0 && len(rows) <= promptRows && firstPrompt == len(rows)-1
	for _, row := range rows[max(0, len(rows)-previewRows):] {
		runes := []rune(row)
		s.preview = append(s.preview, string(runes[:min(len(runes), previewCols)]))
	}
	return s
}

// isBlankOrBorder covers Unicode's box drawing, with which programs frame their prompts.
func isBlankOrBorder(r rune) bool { return r == ' ' || r == '\t' || '─' <= r && r <= '╿' }
