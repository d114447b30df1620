package tmuxctl

import (
	"regexp"
	"strconv"
)

// OldestVersion is the oldest tmux that this package works with.
const OldestVersion = "3.2a"

var versionNumber = regexp.MustCompile(`(\d+)\.(\d+)([a-z]?)`)

// Supports reports whether a version, as "tmux -V" or [Server] gives it, is
// [OldestVersion] or later. A build without a number, such as "master", passes.
func Supports(version string) bool {
	match := versionNumber.FindStringSubmatch(version)
	if match == nil {
		return true
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	return major > 3 || major == 3 && (minor > 2 || minor == 2 && match[3] != "")
}
