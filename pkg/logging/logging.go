// Package logging owns the look of both programs' logs. It does not know what is logged.
package logging

import (
	"os"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/term"
)

// Flags are the logging options, for kong.
type Flags struct {
	LogLevel string `default:"info" enum:"debug,info,warn,error" help:"Least severe level to log: ${enum}."`
}

// Logger writes to standard error: text on a terminal, and otherwise JSON lines.
func (f Flags) Logger() zerolog.Logger {
	log := zerolog.New(os.Stderr)
	if term.IsTerminal(int(os.Stderr.Fd())) {
		log = zerolog.New(zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.TimeOnly})
	}
	level, _ := zerolog.ParseLevel(f.LogLevel)
	return log.Level(level).With().Timestamp().Logger()
}
