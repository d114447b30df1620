package main

import "os"

// widenPipe has no call to make: macOS sizes its pipes by itself.
func widenPipe(*os.File) {}
