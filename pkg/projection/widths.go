package projection

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	// maxWidths bounds the characters measured in one picture. For more, the page's own widths stand.
	maxWidths = 1024
	firstWide = 0x3000
	// unasked and unanswered stand for a width.
	unasked, unanswered = -1, -2
)

// undisputed are common characters that have had one width for as long as there have been terminals.
var undisputed = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x00, Hi: 0xac, Stride: 1},
	{Lo: 0xae, Hi: 0x2ff, Stride: 1},
	{Lo: 0x391, Hi: 0x482, Stride: 1},
	{Lo: 0x2010, Hi: 0x2027, Stride: 1},
	{Lo: 0x2500, Hi: 0x259f, Stride: 1},
	{Lo: 0x2800, Hi: 0x28ff, Stride: 1},
	{Lo: 0x3000, Hi: 0x3029, Stride: 1},
	{Lo: 0x3041, Hi: 0x3096, Stride: 1},
	{Lo: 0x30a0, Hi: 0x30ff, Stride: 1},
	{Lo: 0x4e00, Hi: 0x9fa5, Stride: 1},
	{Lo: 0xac00, Hi: 0xd7a3, Stride: 1},
	{Lo: 0xff01, Hi: 0xff5e, Stride: 1},
}}

func isDisputed(r rune) bool { return r >= 0xad && !unicode.Is(undisputed, r) }

// widthTable holds the cells that this tmux gives each character seen. That
// depends on its version, its C library and its options, so it is asked.
type widthTable map[rune]int

// of guesses where tmux has not said.
func (t widthTable) of(c rune) int {
	if width, listed := t[c]; listed && width >= 0 {
		return width
	}
	return choose(c >= firstWide, 2, 1)
}

func (s *picture) disputed() []rune {
	found := map[rune]bool{}
	for _, r := range slices.Concat(s.history, s.visible, s.hidden) {
		for _, piece := range r.runs {
			for _, c := range piece.text {
				if isDisputed(c) {
					found[c] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))[:min(len(found), maxWidths)]
}

// note adds the picture's characters, and reports whether it has all their widths that it ever will.
func (t *widthTable) note(s *picture) (complete bool) {
	if *t == nil || len(*t) > 4*maxWidths {
		*t = widthTable{}
	}
	complete = true
	for _, c := range s.disputed() {
		if _, listed := (*t)[c]; !listed {
			(*t)[c] = unasked
		}
		complete = complete && (*t)[c] != unasked
	}
	return complete
}

// appendRules tells the page which release's rules join characters into cells, and the widths in the picture.
func (t widthTable) appendRules(out []byte, s *picture) []byte {
	minor := 2
	for minor < 7 && s.AtLeast(3, minor+1) {
		minor++
	}
	var widths []string
	for _, c := range s.disputed() {
		if width, listed := t[c]; listed && width >= 0 {
			widths = append(widths, fmt.Sprintf("%x:%d", c, min(width, 2)))
		}
	}
	return appendPrivate(out, "widths", minor, choose(s.AtLeast(3, 4) && !s.NarrowSelector, 1, 0), strings.Join(widths, ","))
}

// measure asks for the widths that pictures have lacked. The next capture's reply comes after the answer.
func (s *Session) measure(ctx context.Context, p *pane) error {
	var characters []rune
	s.mu.Lock()
	for c, width := range p.widths {
		if width == unasked {
			characters, p.widths[c] = append(characters, c), unanswered
		}
	}
	s.mu.Unlock()
	if len(characters) == 0 {
		return nil
	}
	return tmuxctl.Widths(characters).Start(ctx, s.client, func(widths map[rune]int, _ error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		maps.Copy(p.widths, widths)
	})
}
