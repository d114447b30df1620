package rig

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Root is the repository's top directory.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Block is a fenced block of a page, with the heading that it stands under.
type Block struct{ Heading, Language, Text string }

// Blocks reads the fenced blocks of a page, whose path starts at [Root].
func Blocks(t testing.TB, page string) (blocks []Block) {
	t.Helper()
	var heading, indent string
	var open *Block
	for line := range strings.Lines(string(Must(os.ReadFile(filepath.Join(Root(), page)))(t))) {
		before, language, fence := strings.Cut(line, "```")
		switch fence = fence && strings.TrimSpace(before) == ""; {
		case fence && open == nil:
			open, indent = &Block{Heading: heading, Language: strings.TrimSpace(language)}, before
		case fence:
			blocks, open = append(blocks, *open), nil
		case open != nil:
			open.Text += strings.TrimPrefix(line, indent)
		case strings.HasPrefix(line, "#"):
			heading = strings.TrimSpace(strings.TrimLeft(line, "#"))
		}
	}
	return blocks
}

// Manual returns the blocks in one language under a page's heading, so that a test runs what users are told to.
// In them, each pair of swaps replaces an example value, which must occur, with the test's own.
func Manual(t testing.TB, page, heading, language string, swaps ...string) (texts []string) {
	t.Helper()
	var all string
	for _, block := range Blocks(t, page) {
		if block.Heading == heading && block.Language == language {
			all += block.Text
			texts = append(texts, strings.NewReplacer(swaps...).Replace(block.Text))
		}
	}
	if len(texts) == 0 {
		t.Fatalf("%s has no %s block under %q", page, language, heading)
	}
	for i := 0; i < len(swaps); i += 2 {
		if !strings.Contains(all, swaps[i]) {
			t.Fatalf("%s has no %q under %q", page, swaps[i], heading)
		}
	}
	return texts
}

func pathWithBinaries() string { return "PATH=" + binDir + ":" + os.Getenv("PATH") }

// Script runs a script to its end or its first failure, with the built binaries on its PATH.
func Script(t testing.TB, env []string, stdin, script string) *Process {
	t.Helper()
	return Run(t, append([]string{pathWithBinaries()}, env...), stdin, "/bin/sh", "-ec", script)
}
