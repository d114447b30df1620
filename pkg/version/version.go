// Package version owns the name of this build. It knows nothing else.
package version

import "runtime/debug"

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
