package embedded

import (
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// CheckSystem fails on a system where no node can run.
func CheckSystem() error { return nil }

func setDeathSignal(attr *syscall.SysProcAttr, signal syscall.Signal) { attr.Pdeathsig = signal }

// lookAsOwner makes this goroutine read files as dir's owner, until undo. In a
// container, even root may not look into another account's processes.
func lookAsOwner(dir *os.File) (undo func()) {
	info, err := dir.Stat()
	if err != nil || os.Geteuid() != 0 {
		return func() {}
	}
	runtime.LockOSThread()
	gid, _ := unix.SetfsgidRetGid(int(owner(info).Gid))
	uid, _ := unix.SetfsuidRetUid(int(owner(info).Uid))
	return func() {
		_, _ = unix.Setfsuid(uid), unix.Setfsgid(gid)
		runtime.UnlockOSThread()
	}
}
