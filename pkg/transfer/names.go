package transfer

import (
	"path"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// nameMax is what file systems take, in bytes.
	nameMax = 255
	// longestExtension tells an extension from a sentence that has a full stop in it.
	longestExtension = 16
)

// safeName makes a browser's file name one harmless element of a path.
func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '/' || r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return '_'
		}
		return r
	}, name)
	if strings.Trim(name, ". ") == "" {
		return "file"
	}
	return name
}

// withSuffix puts suffix before a safe name's extension, and shortens the name to fit.
func withSuffix(name, suffix string) string {
	extension := path.Ext(name)
	if strings.HasSuffix(name, ".tar"+extension) {
		extension = ".tar" + extension
	}
	if len(extension) > longestExtension || extension == name {
		extension = ""
	}
	stem := strings.TrimSuffix(name, extension)
	stem = stem[:min(len(stem), nameMax-len(suffix)-len(extension))]
	return strings.ToValidUTF8(stem, "") + suffix + extension
}
