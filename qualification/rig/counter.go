package rig

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"
)

// Programs that count in lines of one length, which show a cut anywhere.
const (
	// Counter floods. BusyCounter stays just short of that.
	Counter     = "seq -f '<%.0f>' 1000000000 9999999999"
	BusyCounter = `bash -c 'for ((i=1000000000;;)); do for n in {1..30}; do echo "<$((i++))>"; done; read -t 0.001; done'`
	SlowCounter = `bash -c 'for ((i=1000000000;;i++)); do echo "<$i>"; read -t 0.001; done'`

	countedLine = len("<1000000000>")
)

var notCounting = regexp.MustCompile("\x1b\\][^\x1b]*\x1b\\\\|\x1b\\[[^@-~]*[@-~]|\x1b[()].|\x1b.|[\x00-\x20]")

// HasCounted reports whether a counter's latest snapshot has whole lines of output after it.
func (v *View) HasCounted(pane string) bool {
	pictures := v.Pictures[pane]
	return len(pictures) > 0 && len(pictures[len(pictures)-1].Output) > 3*countedLine
}

// CheckCount requires that each snapshot of a counter and the output after it count on by one.
func (v *View) CheckCount(t testing.TB, pane string) {
	t.Helper()
	for _, picture := range v.Pictures[pane] {
		snapshot := notCounting.ReplaceAll(picture.Snapshot, nil)
		text := slices.Concat(snapshot, notCounting.ReplaceAll(picture.Output[:min(len(picture.Output), 8<<10)], nil))
		var want []byte
		for n := Must(strconv.Atoi(string(text[1 : countedLine-1])))(t); len(want) < len(text); n++ {
			want = fmt.Appendf(want, "<%d>", n)
		}
		if !bytes.HasPrefix(want, text) {
			t.Fatalf("a gap or a repeat: the snapshot ends %q and the output begins %.40q", snapshot[max(len(snapshot)-40, 0):], text[len(snapshot):])
		}
	}
}
