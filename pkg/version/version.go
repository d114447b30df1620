// Package version owns the name of this build. It knows nothing else.
package version

import (
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
)

// stamp is set by the linker.
var stamp string

// String names this build.
func String() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}

// Build is [String], made exact where that does not identify the source: after
// an edit, or outside git. It works only on Linux.
func Build() (string, error) {
	name := String()
	if name != "(devel)" && name != "unknown" && !strings.HasSuffix(name, "dirty") {
		return name, nil
	}
	self, err := elf.Open("/proc/self/exe")
	if err != nil {
		return "", err
	}
	defer self.Close()
	note := self.Section(".note.go.buildid")
	if note == nil {
		return "", errors.New("this binary has neither a version nor a build id; build it with `make build`")
	}
	id, err := note.Data()
	return fmt.Sprintf("%s+%.4x", name, sha256.Sum256(id)), err
}
