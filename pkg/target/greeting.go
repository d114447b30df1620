package target

import (
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	// greetEvery is how long a start-up file that reads a line waits for another.
	greetEvery = 250 * time.Millisecond
	// startupLimit is how long start-up files may take.
	startupLimit = 15 * time.Second
)

// greeting undoes the options and the PATH that would break a script, and
// answers only once. A start-up file that reads a few characters gets spaces.
const greeting = `        set +aefuC; command -v cat >/dev/null || PATH=$PATH:/usr/bin:/bin; ` +
	`[ -n "$greeted" ] || printf '\n%%s\n' %s; greeted=1` + "\n"

// greet waits until /bin/sh reads our input, and drops what the login shell
// printed before. Its start-up files share that input, and may take some of it.
func (sh *shell) greet() error {
	marker, answered := rand.Text(), make(chan struct{})
	var greeter sync.WaitGroup
	defer greeter.Wait()
	defer close(answered)
	greeter.Go(func() {
		for limit := time.After(startupLimit); ; {
			// A failed write shows as the end of the output.
			_, _ = fmt.Fprintf(sh.stdin, greeting, marker)
			select {
			case <-answered:
				return
			case <-time.After(greetEvery):
			case <-limit:
				// Whatever reads in our place now ends, which a silent link does not.
				sh.abandoned = true
				_ = sh.stdin.Close()
				return
			}
		}
	})
	_, err := sh.readUntil(marker)
	return err
}

func noCommands(stderr string) error {
	return problem.New(problem.SSHDenied, "The login works, but the account's shell did not run /bin/sh within %s. "+
		"If its start-up files run another program, such as `exec tmux` or `exec fish`, put `[ -t 0 ] &&` before that. "+
		"Otherwise give the account a real shell, and remove any ForceCommand or command= for this key. %s", startupLimit, stderr)
}
