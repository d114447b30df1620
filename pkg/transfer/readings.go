package transfer

import (
	"regexp"
	"strings"
)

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
