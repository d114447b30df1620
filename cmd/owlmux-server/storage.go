package main

import (
	"strings"
	"time"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/logging"
	"github.com/owlmux/owlmux/pkg/node"
)

// storage is how a command that works on the database itself finds it.
type storage struct {
	Data        string `default:"${data}" type:"path" help:"The data directory, as for serve."`
	DatabaseURL string `placeholder:"URL" help:"The PostgreSQL, as for serve. Without it, the private one."`
	logging.Flags
}

func (s storage) config() node.Config {
	return node.Config{
		DataDir: s.Data, DatabaseURL: strings.TrimSpace(s.DatabaseURL), Secret: environment("OWLMUX_SECRET"),
		// It takes no lease. This only bounds how long it may sit on a lock.
		Timing: ownership.Timing{TTL: time.Minute},
	}
}
