package rig

import (
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// WantUntouched requires that do leaves every name, mode, time and byte under dir as it was.
func WantUntouched(t testing.TB, dir string, do func()) {
	t.Helper()
	before := describeTree(t, dir)
	do()
	after := describeTree(t, dir)
	for _, line := range slices.Concat(before, after) {
		if _, kept := slices.BinarySearch(after, line); !kept {
			t.Fatalf("changed or removed: %s", line)
		}
		if _, old := slices.BinarySearch(before, line); !old {
			t.Fatalf("new: %s", line)
		}
	}
}

func describeTree(t testing.TB, dir string) (lines []string) {
	Check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		var content []byte
		if err == nil && info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		if err == nil {
			lines = append(lines, fmt.Sprintln(path, info.Mode(), info.ModTime(), crc32.ChecksumIEEE(content)))
		}
		return err
	}))
	slices.Sort(lines)
	return lines
}
