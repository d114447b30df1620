package target

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	// maxOutput bounds what a script may print, and what a login shell may print first.
	maxOutput = 64 << 20
	maxStderr = 2 << 10
)

// Result is how a script ended.
type Result struct {
	Status int
	Stdout []byte
	// Stderr is on one line, and cut short.
	Stderr string
}

// shell is /bin/sh reading scripts from its standard input. That leaves the
// login shell nothing to misquote, and shows nothing on a command line.
type shell struct {
	stdin  io.WriteCloser
	stdout *bufio.Reader
	exited chan struct{}
	// clean says that sshd reported the exit. It is set before exited closes.
	clean bool
	// close stops listening, and kills nothing.
	close  func()
	expiry *time.Timer // while idle
}

func (t *Target) startShell(ctx context.Context, cs *connections) (*shell, error) {
	sh := &shell{exited: make(chan struct{})}
	var stderr head
	session, done, err := cs.open(func(session *ssh.Session) error {
		session.Stderr = &stderr
		stdin, err1 := session.StdinPipe()
		stdout, err2 := session.StdoutPipe()
		sh.stdin, sh.stdout = stdin, bufio.NewReader(stdout)
		return errors.Join(err1, err2, session.Start("exec /bin/sh"))
	})
	if err != nil {
		return nil, err
	}
	sh.close = closer(session)
	go func() {
		err := session.Wait()
		_, failed := errors.AsType[*ssh.ExitError](err)
		sh.clean = err == nil || failed
		done()
		close(sh.exited)
		t.forget(sh)
	}()

	_, err = await(ctx, sh, func() (Result, error) {
		err := sh.greet(ctx)
		if errors.Is(err, ErrInterrupted) {
			if <-sh.exited; sh.clean {
				err = noCommands(oneLine(stderr.text))
			}
		}
		return Result{}, err
	})
	if err != nil {
		// None of the caller's script was sent, so this is no interruption.
		return nil, problem.From(err)
	}
	return sh, nil
}

// run ends the script's output with a marker, and follows it with the status,
// standard error and the marker again. The braces make sh read it all before it
// runs any, so a broken link cannot run half.
func (sh *shell) run(script string) (Result, error) {
	marker := rand.Text()
	// A failed write shows as the end of the output.
	_, _ = fmt.Fprintf(sh.stdin, "{ e=$( (\n%s\n) </dev/null 2>&1 >&3 3>&- ); printf '\\n%[2]s\\n%%d %%s\\n%[2]s\\n' $? \"$e\"; } 3>&1\n", script, marker)
	stdout, err := sh.readUntil(marker)
	if err != nil {
		return Result{}, err
	}
	ending, err := sh.readUntil(marker)
	if err != nil {
		return Result{}, err
	}
	number, stderr, _ := bytes.Cut(ending, []byte(" "))
	status, err := strconv.Atoi(string(number))
	if err != nil {
		return Result{}, ErrInterrupted
	}
	return Result{status, stdout, oneLine(stderr)}, nil
}

func (sh *shell) readUntil(marker string) ([]byte, error) {
	end := []byte("\n" + marker + "\n")
	// It doubles, where append would copy a long answer many times.
	var text bytes.Buffer
	for !bytes.HasSuffix(text.Bytes(), end) {
		line, err := sh.stdout.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, ErrInterrupted
		}
		if text.Write(line); text.Len() > maxOutput {
			return nil, problem.New(problem.TooLarge, "The Machine's answer is larger than %d MiB. Ask for less.", maxOutput>>20)
		}
	}
	return text.Bytes()[:text.Len()-len(end)], nil
}

func (sh *shell) hasExited() bool {
	select {
	case <-sh.exited:
		return true
	default:
		return false
	}
}

// await closes the shell if do fails or ctx ends first. A frozen sshd never
// confirms a close, so do is then left behind, to end with its connection.
func await(ctx context.Context, sh *shell, do func() (Result, error)) (Result, error) {
	var result Result
	finished := make(chan error, 1)
	go func() {
		var err error
		result, err = do()
		finished <- err
	}()
	err := ErrInterrupted
	select {
	case err = <-finished:
	case <-ctx.Done():
	}
	if err != nil {
		sh.close()
		return Result{}, err
	}
	return result, nil
}

func oneLine(text []byte) string {
	return strings.Join(strings.Fields(string(text[:min(len(text), maxStderr)])), " ")
}

// head keeps the start of the login shell's standard error. Read it after the exit.
type head struct{ text []byte }

func (h *head) Write(b []byte) (int, error) {
	h.text = append(h.text, b[:min(len(b), maxStderr-len(h.text))]...)
	return len(b), nil
}

// closer closes a session once. That is a write, which must not hold up the caller.
func closer(session *ssh.Session) func() {
	return sync.OnceFunc(func() { go func() { _ = session.Close() }() })
}
