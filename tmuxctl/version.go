package tmuxctl

import (
	"cmp"
	"regexp"
	"strconv"
)

// OldestVersion is the oldest tmux that this package works with.
const OldestVersion = "3.2a"

var versionNumber = regexp.MustCompile(`(\d+)\.(\d+)([a-z]?)`)

// Supports reports whether a version, as "tmux -V" or [Server] gives it, is
// [OldestVersion] or later. A build without a number, such as "master", passes.
func Supports(version string) bool { return atLeast(version, 3, 2, "a") }

func atLeast(version string, major, minor int, patch string) bool {
	match := versionNumber.FindStringSubmatch(version)
	if match == nil {
		return true
	}
	hasMajor, _ := strconv.Atoi(match[1])
	hasMinor, _ := strconv.Atoi(match[2])
	return cmp.Or(cmp.Compare(hasMajor, major), cmp.Compare(hasMinor, minor), cmp.Compare(match[3], patch)) >= 0
}
