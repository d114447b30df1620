package target

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
)

// greetEvery is how long a start-up file that reads a line waits for another.
const greetEvery = 250 * time.Millisecond

var errSlowLogin = problem.New(problem.Unreachable,
	"The account's shell took too long to start. Check the Machine's load and the shell's start-up files, then try again.")

// greeting undoes the options and the PATH that would break a script, and
// answers only once. A start-up file that reads a few characters gets spaces.
const greeting = `        set +aefuC; command -v cat >/dev/null || PATH=$PATH:/usr/bin:/bin; ` +
	`[ -n "$greeted" ] || printf '\n%%s\n' %s; greeted=1` + "\n"

// greet waits until /bin/sh reads our input, and drops what the login shell
// printed before. Its start-up files share that input, and may take some of it.
func (sh *shell) greet(ctx context.Context) error {
	var giveUp <-chan time.Time
	if deadline, bounded := ctx.Deadline(); bounded {
		// This leaves time to learn why.
		giveUp = time.After(time.Until(deadline) * 4 / 5)
	}
	marker, answered := rand.Text(), make(chan struct{})
	var greeter sync.WaitGroup
	var gaveUp bool
	greeter.Go(func() {
		for {
			// A failed write shows as the end of the output.
			_, _ = fmt.Fprintf(sh.stdin, greeting, marker)
			select {
			case <-answered:
				return
			case <-time.After(greetEvery):
			case <-giveUp:
				// Whatever reads in our place now ends, which a silent link does not.
				gaveUp = true
				_ = sh.stdin.Close()
				return
			}
		}
	})
	_, err := sh.readUntil(marker)
	close(answered)
	if greeter.Wait(); err == nil && gaveUp {
		return errSlowLogin
	}
	return err
}

func noCommands(stderr string) error {
	return problem.New(problem.SSHDenied, "The login works, but the account's shell did not run /bin/sh. "+
		"If its start-up files run another program, such as `exec tmux` or `exec fish`, put `[ -t 0 ] &&` before that. "+
		"Otherwise give the account a real shell, and remove any ForceCommand or command= for this key. %s", stderr)
}
