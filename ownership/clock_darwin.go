package ownership

import "golang.org/x/sys/unix"

// bootClockID runs on during sleep, unlike Linux's clock of this name.
const bootClockID = unix.CLOCK_MONOTONIC
