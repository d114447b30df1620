package embedded

import (
	"errors"
	"os"
	"os/user"
	"runtime"
	"strconv"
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
	return undo, errors.Join(err, syscall.Setgroups(groupsOf(account.Uid)), syscall.Setgid(gid), syscall.Setresuid(uid, uid, 0))
}

// groupsOf lists those that the account's service has too, through which it may read a certificate's key.
func groupsOf(uid uint32) (groups []int) {
	account, err := user.LookupId(strconv.Itoa(int(uid)))
	if err != nil {
		return nil
	}
	ids, _ := account.GroupIds()
	for _, id := range ids {
		if group, err := strconv.Atoi(id); err == nil {
			groups = append(groups, group)
		}
	}
	return groups
}
