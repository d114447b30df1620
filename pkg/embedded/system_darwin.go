package embedded

import (
	"errors"
	"os"
	"syscall"
)

// CheckSystem fails on a system where no node can run.
func CheckSystem() error {
	return errors.New("a node and its data directory need Linux, so run this command there; " +
		"on macOS, the operator's commands reach a node through --server, and owlmux-relay makes this Mac a Machine")
}

// These need a [Dir], which [OpenDir] refuses here.

func setDeathSignal(*syscall.SysProcAttr, syscall.Signal) { panic(CheckSystem()) }

func lookAsOwner(*os.File) (undo func()) { panic(CheckSystem()) }

func become(*syscall.Credential) (undo func() error, err error) { panic(CheckSystem()) }
