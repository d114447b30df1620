package tmuxctl

import (
	"regexp"
	"strings"
)

// Directory reads the working directory of a pane's foreground program, byte for
// byte. It is empty if tmux cannot tell, or the pane is gone.
func Directory(t Target) Command[string] {
	// display-message makes do with another pane if its target is gone, so the id is printed too.
	ask := stepf("display-message -p -t %s %s", t.quoted(), Quote("#{pane_id}:#{q:pane_current_path}"))
	ask.verbatim = true
	return Command[string]{
		steps: []step{ask},
		decode: func(r reply) (string, error) {
			quoted, found := strings.CutPrefix(strings.Join(r.steps[0], "\n"), t.Pane.String()+":")
			if !found {
				return "", nil
			}
			return unquotePrinted(quoted), nil
		},
	}
}

// printedEscape matches what #{q:} adds, and what 3.4 and 3.5 add on top of it as
// they print: a second backslash before $, and C escapes for other bytes.
var printedEscape = regexp.MustCompile(`\\(\\\$|[0-3][0-7]{2}|.)`)

var cEscapes = map[byte]string{'a': "\a", 'b': "\b", 'f': "\f", 'n': "\n", 'r': "\r", 't': "\t", 'v': "\v"}

func unquotePrinted(text string) string {
	return printedEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if control, ok := cEscapes[escape[1]]; ok {
			return control
		}
		if len(escape) == len(`\ooo`) {
			return string(unescape([]byte(escape)))
		}
		return escape[len(escape)-1:]
	})
}
