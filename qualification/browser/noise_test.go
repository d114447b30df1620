package browser

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// noise makes seeded random terminal output.
type noise struct {
	*rand.Rand
	// wide swaps sequences that edit part of a row for wide and joined characters. tmux
	// leaves half of such a character behind an edit, which no capture shows.
	wide bool
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (n noise) one(choices ...string) string { return pick(n.Rand, choices...) }

func (n noise) output(pieces int) string {
	var out strings.Builder
	for range pieces {
		out.WriteString(pick(n.Rand, n.text, n.text, n.text, n.pen, n.pen, n.movement, n.edit, n.mode, n.oddity)())
	}
	return out.String()
}

func (n noise) count() string {
	return n.one("", "0", "1", "2", "3", fmt.Sprint(n.IntN(12)), fmt.Sprint(n.IntN(50)), "999")
}

func (n noise) text() string {
	words := []string{"lqk", "x", " ", "  ", "word ", "%end 1 1 1", "é", "─", "\r\n", strings.Repeat("long ", n.IntN(20))}
	if n.wide {
		words = append(words, "日本語", "한", "e\u0301", "🦉", "❤\ufe0f", "✌", "👍🏽", "🇺🇸", "👩\u200d💻", "\U0001fae8", "कि")
	}
	var out strings.Builder
	for range 1 + n.IntN(6) {
		out.WriteString(n.one(words...))
	}
	return out.String()
}

func (n noise) pen() string {
	colour := func() string {
		c := func() int { return n.IntN(256) }
		return n.one("38", "48", "58") + n.one(
			fmt.Sprintf(";5;%d", c()), fmt.Sprintf(":5:%d", c()), fmt.Sprintf(";2;%d;%d;%d", c(), c(), c()),
			fmt.Sprintf(":2::%d:%d:%d", c(), c(), c()), fmt.Sprintf(":2:%d:%d:%d", c(), c(), c()), ";5;300", ";2;1")
	}
	var params []string
	for range 1 + n.IntN(3) {
		params = append(params, n.one("", "0", "0", fmt.Sprint(n.IntN(10)), fmt.Sprint(20+n.IntN(40)), fmt.Sprint(90+n.IntN(20)), fmt.Sprint("4:", n.IntN(7)), colour()))
	}
	return "\x1b[" + strings.Join(params, ";") + "m"
}

func (n noise) movement() string {
	if n.wide {
		return n.one("\r\n", "\r\n", "\x1b["+n.count()+"H\x1b[2K", "\r\x1bM\x1b[2K")
	}
	return n.one("\r", "\n", "\r\n", "\b", "\t", "\v", "\x1bD", "\x1bE", "\x1bM", "\x1b7", "\x1b8", "\x1b[s", "\x1b[u",
		"\x1b["+n.count()+n.one("A", "B", "C", "D", "E", "F", "G", "`", "d", "Z"), "\x1b["+n.count()+";"+n.count()+n.one("H", "f"))
}

func (n noise) edit() string {
	if n.wide {
		return "\r\n\x1b[" + n.one("K", "J", "L", "M", "S", "T")
	}
	return "\x1b[" + n.one(n.count()+n.one("@", "L", "M", "P", "S", "T", "X", "b"), n.one("", "1", "2")+"K", n.one("", "", "1", "2", "3")+"J")
}

func (n noise) mode() string {
	private := "\x1b[?" + n.one("1", "25", "1000", "1002", "1003", "1001", "1006", "2004", "1004", "1;25") + n.one("h", "l")
	common := n.one(private, "\x1b=", "\x1b>", "\x1b(0", "\x1b(B", "\x1b(B", "\x1b)0", "\x0e", "\x0f", "\x0f",
		"\x1b]8;;http://example.com/"+n.count()+"\x1b\\link\x1b]8;;\a")
	if n.wide {
		return common
	}
	return n.one(common, common, "\x1b[?"+n.one("6", "7", "47", "1047", "1049", "1049")+n.one("h", "l"), "\x1b[?7h", "\x1b[?6l",
		"\x1b[4"+n.one("h", "l", "l"), "\x1b["+n.count()+";"+n.count()+"r", "\x1b[r", n.one("\x1bH", "\x1b[g", "\x1b[3g"))
}

func (n noise) oddity() string {
	if n.IntN(10) == 0 && !n.wide {
		return n.one("\x1bc", "\x1b#8", "\x1b[?3l", "\x1b[!p")
	}
	return n.one("\a", "\x00", "\x7f", "\xff", "\xe6\x97!", "\u009b", "\x1b]0;title\a", "\x1bktitle\x1b\\", "\x1bPtmux;\x1b\x1b[31m\x1b\\", "\x1b_apc\x1b\\",
		"\x1b[3\x18", "\x1b[>4;1m", "\x1b[1:2C", "\x1b[5I", "\x1b[20h", "\x1b[3 q", "\x1b(A", "\x1b[?5h", "\x1b]7770;cursor;1;1\a")
}
