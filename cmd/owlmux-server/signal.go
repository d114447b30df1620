package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilSignal ends with Ctrl-C or SIGTERM. A second signal ends the process at once.
func untilSignal(ctx context.Context) context.Context {
	ctx, restore := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, restore)
	return ctx
}
