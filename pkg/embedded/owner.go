package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// AsOwner runs do as the account that a data directory belongs to, so that root leaves
// nothing of its own there. The whole process changes its account, so nothing else may be going on.
func AsOwner(dataDir string, do func() error) error {
	if err := CheckSystem(); err != nil {
		return err
	}
	info, err := os.Stat(dataDir)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && int(owner(info).Uid) == os.Geteuid():
		return do()
	case err != nil:
		return err
	case os.Geteuid() != 0:
		return fmt.Errorf("%s belongs to another account (%s); run this as that one or as root, or choose another with --data", dataDir, AccountName(owner(info).Uid))
	}
	undo, err := become(owner(info))
	if err != nil {
		return errors.Join(fmt.Errorf("cannot act as %s, who owns %s: %w; run this as that account", AccountName(owner(info).Uid), dataDir, err), undo())
	}
	return errors.Join(do(), undo())
}

func owner(info fs.FileInfo) *syscall.Credential {
	stat := info.Sys().(*syscall.Stat_t)
	return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
}

// AccountName is "uid N" for an account without one.
func AccountName(uid uint32) string {
	id := strconv.FormatUint(uint64(uid), 10)
	if account, err := user.LookupId(id); err == nil {
		return account.Username
	}
	return "uid " + id
}
