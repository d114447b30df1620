package rig

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/target"
)

// PasteEnv keeps the line from Add Machine to a home and an sshd of the test's, and from installing a service.
func PasteEnv(home, sshd string) []string {
	return []string{
		"HOME=" + home, "OWLMUX_BIN_DIR=" + filepath.Join(home, "bin"), "OWLMUX_STATE=" + filepath.Join(home, "state"),
		"OWLMUX_SSHD=" + sshd, "OWLMUX_FOREGROUND=true",
	}
}

// Terminal is a person's shell, on a terminal of its own.
type Terminal struct {
	tmux *Tmux
	pane string
}

// NewTerminal runs a shell's command, such as "zsh -f", and waits for its prompt.
func NewTerminal(t testing.TB, env []string, shell string) Terminal {
	t.Helper()
	command := "exec env"
	for _, variable := range env {
		command += " " + target.Quote(variable)
	}
	term := Terminal{tmux: NewTmux(t)}
	term.pane = term.tmux.NewSession("terminal", command+" "+shell)
	Eventually(t, "the shell prompts", func() bool { return term.Text() != "" })
	return term
}

// Enter types a line.
func (term Terminal) Enter(line string) {
	term.tmux.t.Helper()
	term.tmux.Run("send-keys", "-t", term.pane, "-l", "--", line+"\r")
}

// Text is all that it has shown, with wrapped lines joined.
func (term Terminal) Text() string {
	return strings.TrimSpace(term.tmux.Run("capture-pane", "-p", "-J", "-S", "-", "-t", term.pane))
}

// WaitFor waits until it has shown text.
func (term Terminal) WaitFor(text string) {
	term.tmux.t.Helper()
	if !HoldsInTime(func() bool { return strings.Contains(term.Text(), text) }) {
		term.tmux.t.Fatalf("the terminal never showed %q:\n%s", text, term.Text())
	}
}
