package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Processes is a reading of each process's children and CPU time.
type Processes struct {
	Children map[int][]int
	// reaped is the CPU time of children that have ended.
	reaped map[int]time.Duration
}

// ReadProcesses reads all of them.
func ReadProcesses() Processes {
	const tick = 10 * time.Millisecond
	p := Processes{map[int][]int{}, map[int]time.Duration{}}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, err := os.ReadFile(path)
		if err != nil {
			continue // it has just ended
		}
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')'):]))
		number := func(field int) int { n, _ := strconv.Atoi(fields[field-2]); return n } // as proc(5) counts them
		var pid int
		_, _ = fmt.Sscan(string(stat), &pid)
		p.Children[number(4)] = append(p.Children[number(4)], pid)
		p.reaped[pid] = time.Duration(number(16)+number(17)) * tick
	}
	return p
}

// CPU is the time that these processes and all below them have used.
func (p Processes) CPU(pids ...int) (sum time.Duration) {
	for _, pid := range pids {
		// This is clock_getcpuclockid(3). The ticks in /proc are too coarse for many small processes.
		var own unix.Timespec
		_ = unix.ClockGettime(int32(^pid<<3|2), &own)
		sum += time.Duration(own.Nano()) + p.reaped[pid] + p.CPU(p.Children[pid]...)
	}
	return sum
}
