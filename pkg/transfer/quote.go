package transfer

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

// Quote makes an absolute path of a file one word that bash, dash, zsh and fish all
// read back exactly. It holds nothing that a terminal or a line editor acts on.
func Quote(path string) string {
	switch {
	case bareWord.MatchString(path):
		return path
	case strings.ContainsFunc(path, untypable):
		// dash and fish have no $'…'.
		var format strings.Builder
		for _, b := range []byte(path) {
			if b < utf8.RuneSelf && bareWord.Match([]byte{b}) {
				format.WriteByte(b)
			} else {
				fmt.Fprintf(&format, `\%03o`, b)
			}
		}
		return `"$(printf '` + format.String() + `')"`
	}
	return quotable.ReplaceAllStringFunc(path, func(run string) string {
		if run == `'` || run == `\` {
			return `\` + run
		}
		return "'" + run + "'"
	})
}

func untypable(r rune) bool {
	return r == utf8.RuneError || !unicode.IsGraphic(r) && !unicode.Is(unicode.Join_Control, r)
}

// shellPiece matches a quoted part of a shell's word, or an escaped character.
var shellPiece = regexp.MustCompile("(?s)'[^']*'|\"[^\"]*\"|^`.*`$|^“.*”$|^‘.*’$|\\\\.")

// readings returns what a path that someone pasted can mean, the most literal first.
func readings(pasted string) []string {
	literal := strings.TrimSpace(pasted)
	unquoted := shellPiece.ReplaceAllStringFunc(literal, func(piece string) string {
		inner := []rune(piece)[1:]
		if piece[0] == '\\' {
			return string(inner)
		}
		return string(inner[:len(inner)-1])
	})
	if unquoted == literal || unquoted == "" {
		return []string{literal}
	}
	return []string{literal, unquoted}
}
