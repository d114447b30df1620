// Package cli owns what the two programs' command lines share: the variables,
// the help, completion and exit codes. It does not know any command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/version"
)

// Run runs the command of grammar that args choose, and ends the process if that fails.
func Run(name string, grammar any, args []string, options ...kong.Option) {
	parser := kong.Must(grammar, append([]kong.Option{
		kong.Name(name),
		kong.PostBuild(nameVariablesApart),
		kong.DefaultEnvars("OWLMUX"),
		kong.NamedMapper("path", kong.MapperFunc(decodePath)),
		kong.ShortUsageOnError(),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(context.Background(), (*context.Context)(nil)),
		kong.Vars{"version": name + " " + version.String()},
	}, options...)...)
	kongplete.Complete(parser)
	tidyVariables(parser.Model)
	parsed, err := parser.Parse(args)
	parser.FatalIfErrorf(err)
	if err := parsed.Run(); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\n", name, Describe(err))
		if failure, ok := errors.AsType[exitError](err); ok {
			os.Exit(failure.code)
		}
		os.Exit(1)
	}
}

type exitError struct {
	error
	code int
}

// Exit makes a failure that scripts tell from others by its code.
func Exit(code int, format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), code}
}

// Describe adds a problem's code, for scripts and for searching the docs.
func Describe(err error) string {
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		return fmt.Sprintf("%s [%s]", problem.Printable(strings.ReplaceAll(err.Error(), "\n", " ")), p.Code)
	}
	return err.Error()
}

// nameVariablesApart puts the command's name into the variable of each flag that is
// tagged "apart". One that was set for another command must not change who may do what.
func nameVariablesApart(k *kong.Kong) error {
	for _, command := range k.Model.Leaves(false) {
		for _, flag := range command.Flags {
			if flag.Tag.Has("apart") {
				name := strings.NewReplacer(" ", "_", "-", "_").Replace("owlmux " + command.Path() + " " + flag.Name)
				flag.Envs = []string{strings.ToUpper(name)}
				flag.Tag.Envs = flag.Envs
			}
		}
	}
	return nil
}

// DefaultDir is name in the directory that an XDG variable holds, or else in usual.
func DefaultDir(variable, usual, name string) string {
	if base := os.Getenv(variable); filepath.IsAbs(base) {
		usual = base
	}
	return filepath.Join(usual, name)
}
