package embedded

import (
	"errors"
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

// become changes the account of all our threads. Root stays as the saved id, which no program that we start inherits.
func become(account *syscall.Credential) (undo func() error, err error) {
	uid, gid, ownUID, ownGID := int(account.Uid), int(account.Gid), os.Getuid(), os.Getgid()
	groups, err := syscall.Getgroups()
	undo = func() error {
		return errors.Join(syscall.Setresuid(ownUID, 0, 0), syscall.Setgid(ownGID), syscall.Setgroups(groups))
	}
	return undo, errors.Join(err, syscall.Setgroups(nil), syscall.Setgid(gid), syscall.Setresuid(uid, uid, 0))
}
