package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/alecthomas/kong"
)

// Each script asks the program itself, through COMP_LINE, so none goes out of date.
// Where that has no answer, the shell offers files.
var completionScripts = map[string]string{
	"bash": "complete -o default -C %[1]s %[1]s\n",
	"zsh": `#compdef %[1]s
_%[1]s() {
	local -a offers=(${(f)"$(COMP_LINE="${words[1,CURRENT]}" %[1]s)"})
	compadd -a offers || _files
}
if [[ $funcstack[1] == _%[1]s ]]; then _%[1]s; else compdef _%[1]s %[1]s; fi
`,
	"fish": "complete -c %[1]s -a '(COMP_LINE=(commandline -cp | string collect) %[1]s)'\n",
}

// Completion is the command that prints a shell's completion script.
type Completion struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

// Help implements [kong.HelpProvider].
func (Completion) Help() string {
	program := filepath.Base(os.Args[0])
	return `The packages install these. Otherwise, put the first line in ~/.bashrc, or the like in your shell's start-up file.

Examples:

  source <(` + program + ` completion bash)
  source <(` + program + ` completion zsh)
  ` + program + ` completion fish | source`
}

// Run implements the command.
func (c Completion) Run(parser *kong.Kong) error {
	_, err := fmt.Printf(completionScripts[c.Shell], parser.Model.Name)
	return err
}
