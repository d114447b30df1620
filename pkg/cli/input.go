package cli

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// tidyVariables takes the programs' variables as a file of settings leaves them: a line's end is dropped, and an
// empty one is unset. Not so one that limits access or fills a list, where a value that was lost must not come to mean "all".
func tidyVariables(model *kong.Application) {
	var strict []string
	for _, command := range model.Leaves(false) {
		for _, flag := range command.Flags {
			if flag.Tag.Has("apart") || flag.IsSlice() {
				strict = append(strict, flag.Envs...)
			}
		}
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if !strings.HasPrefix(name, "OWLMUX_") {
			continue
		}
		if value = strings.TrimRight(value, "\r\n"); value == "" && !slices.Contains(strict, name) {
			_ = os.Unsetenv(name)
		} else {
			_ = os.Setenv(name, value)
		}
	}
}

// decodePath replaces kong's, with which an empty path comes to mean the working directory.
func decodePath(ctx *kong.DecodeContext, target reflect.Value) error {
	var path string
	if err := ctx.Scan.PopValueInto("path", &path); err != nil {
		return err
	}
	switch {
	case path == "" && (ctx.Value.HasDefault || ctx.Value.Required):
		return errors.New("the path is empty; give one")
	case path == "", path == "-":
		target.SetString(path)
	default:
		target.SetString(kong.ExpandPath(path))
	}
	return nil
}
