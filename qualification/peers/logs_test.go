package peers

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

var (
	words  = strings.Fields("compiled linking cache request worker package object finished retrying module target fetched test passed index archive")
	levels = []string{"INFO", "INFO", "DEBUG", "WARN"}
)

// A style makes the message of a log's line.
type style func(*rand.Rand) string

func phrase(r *rand.Rand, word func() string) string {
	parts := make([]string, 3+r.IntN(8))
	for i := range parts {
		parts[i] = word()
	}
	return strings.Join(parts, " ")
}

func plain(r *rand.Rand) string {
	return phrase(r, func() string { return words[r.IntN(len(words))] })
}

func coloured(r *rand.Rand) string {
	return phrase(r, func() string {
		return fmt.Sprintf("\x1b[%d;%dm%s\x1b[0m", r.IntN(2), 31+r.IntN(6), words[r.IntN(len(words))])
	})
}

func cjk(r *rand.Rand) string {
	return phrase(r, func() string {
		return string([]rune{'一' + r.Int32N(500), '一' + r.Int32N(500), 'ぁ' + r.Int32N(80)})
	})
}

// writeLog makes the same file for the same style and size, and returns its path.
func writeLog(b *testing.B, message style, size int) string {
	var text bytes.Buffer
	r := rand.New(rand.NewPCG(1, 1))
	for ms := 0; text.Len() < size; ms += r.IntN(20) {
		fmt.Fprintf(&text, "12:%02d:%02d.%03d %-5s [%08x] %s\n", ms/60000%60, ms/1000%60, ms%1000, levels[r.IntN(len(levels))], r.Uint32(), message(r))
	}
	path := filepath.Join(rig.TempDir(b), "log")
	rig.Check(b, os.WriteFile(path, text.Bytes(), 0o600))
	return path
}

// floodCommand prints a log as fast as it can, until it is interrupted.
func floodCommand(b *testing.B) string {
	// It is one process, since a shell's loop can miss an interrupt that comes between two.
	return "cat $(yes " + writeLog(b, plain, 10e6) + " | head -999)"
}
