// Package shellword owns how text is quoted in a command that a person pastes.
// It does not know what the text is.
package shellword

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	bareWord = regexp.MustCompile(`^[\pL\pM\pN_./+,:@-]+$`)
	// Between single quotes, fish gives a backslash a meaning too.
	quotable = regexp.MustCompile(`['\\]|[^'\\]+`)
)

// Quote makes text that is not empty one word that bash, dash, zsh and fish all
// read back exactly. It holds nothing that a terminal or a line editor acts on.
func Quote(text string) string {
	switch {
	case bareWord.MatchString(text):
		return text
	case strings.ContainsFunc(text, Untypable):
		// dash and fish have no $'…'.
		var format strings.Builder
		for _, b := range []byte(text) {
			if b < utf8.RuneSelf && bareWord.Match([]byte{b}) {
				format.WriteByte(b)
			} else {
				fmt.Fprintf(&format, `\%03o`, b)
			}
		}
		return `"$(printf '` + format.String() + `')"`
	}
	return quotable.ReplaceAllStringFunc(text, func(run string) string {
		if run == `'` || run == `\` {
			return `\` + run
		}
		return "'" + run + "'"
	})
}

// Untypable reports whether Quote must have printf make r.
func Untypable(r rune) bool {
	return r == utf8.RuneError || !unicode.IsGraphic(r) && !unicode.Is(unicode.Join_Control, r)
}
