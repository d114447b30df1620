package tmuxctl

import (
	"regexp"
	"strings"
)

// Quote makes s one argument in tmux's command language. It carries every byte
// but NUL, at which tmux cuts the argument.
//
// Some commands go on to expand formats in an argument; the constructors here
// deal with that where it applies.
func Quote(s string) string {
	out := make([]byte, 0, len(s)+len(s)/2+2)
	out = append(out, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9':
			out = append(out, c)
		default:
			out = append(out, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		}
	}
	return string(append(out, '"'))
}

var hashRun = regexp.MustCompile(`#+\[?`)

// escapeFormat protects text where tmux expands formats, and #(...) would run a
// command. tmux halves a run of #, except before a [.
func escapeFormat(text string) string {
	return hashRun.ReplaceAllStringFunc(text, func(run string) string {
		if strings.HasSuffix(run, "[") {
			return run
		}
		return run + run
	})
}

// unescape decodes tmux's \ooo escapes in place.
func unescape(b []byte) []byte {
	out := b[:0]
	for i := 0; i < len(b); i++ {
		c := b[i]
		if c == '\\' && i+3 < len(b) && b[i+1]&^3 == '0' && b[i+2]&^7 == '0' && b[i+3]&^7 == '0' {
			c = b[i+1]&3<<6 | b[i+2]&7<<3 | b[i+3]&7
			i += 3
		}
		out = append(out, c)
	}
	return out
}
