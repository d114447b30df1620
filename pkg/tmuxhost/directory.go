package tmuxhost

import (
	"context"
	"strings"

	"github.com/owlmux/owlmux/pkg/problem"
)

// directory returns the absolute path of a directory that the account can enter. A relative one starts at its home.
func (h *Host) directory(ctx context.Context, dir string) (string, error) {
	if strings.ContainsRune(dir, 0) {
		return "", problem.New(problem.Invalid, "A directory's name cannot hold a NUL byte. Leave it out.")
	}
	path := dir
	if dir == "~" {
		path = "~/"
	} else if !strings.HasPrefix(dir, "/") && !strings.HasPrefix(dir, "~/") {
		path = "~/" + dir
	}
	out, err := h.runShell(ctx, `cd `+pathWord(path)+` >/dev/null && printf %s "$PWD"`)
	if err != nil {
		// Looking changed nothing, however it ended.
		return "", problem.From(err)
	}
	if out.Status != 0 {
		return "", problem.New(problem.NotFound,
			"The Machine has no directory %.300q that this account can enter, so no session was created. A relative path starts at the account's home.", dir)
	}
	return string(out.Stdout), nil
}
