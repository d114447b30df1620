package access

import "flag"

// The rig, which seeds the other packages' properties, imports this one.
func init() { _ = flag.Set("rapid.seed", "1") }
