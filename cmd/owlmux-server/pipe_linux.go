package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// widenPipe lets each side wake the other less often. It does nothing to anything but a pipe.
func widenPipe(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, 256<<10) }
