package target

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/problem"
)

const (
	// maxOutput bounds what Run returns, and what a login shell may print first.
	maxOutput = 64 << 20
	maxStderr = 2 << 10
)

// ErrInterrupted says that a script was sent and its end was not seen. It may have run.
var ErrInterrupted = fmt.Errorf("the script was interrupted: %w", problem.ErrLinkLost)

// Quote makes s one word for /bin/sh.
func Quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// Process is a running script. Its output holds nothing that the login shell printed.
type Process struct {
	session *ssh.Session
	stdin   io.WriteCloser
	stdout  *bufio.Reader
	stderr  tail
	marker  string
	begun   bool
	done    func()
}

// Start runs a script in /bin/sh. If it fails, nothing ran. Write to the
// process only once it has produced output.
//
// The script travels on standard input, so the login shell has nothing to
// misquote and no command line shows it. The braces make sh read it whole
// before it runs any, and the exit keeps sh from running later input.
func (t *Target) Start(script string) (*Process, error) {
	p := &Process{marker: rand.Text()}
	var err error
	p.session, p.done, err = t.open(func(session *ssh.Session) error {
		session.Stderr = &p.stderr
		stdin, err1 := session.StdinPipe()
		stdout, err2 := session.StdoutPipe()
		p.stdin, p.stdout = stdin, bufio.NewReader(stdout)
		return errors.Join(err1, err2, session.Start("exec /bin/sh"))
	})
	if err != nil {
		return nil, err
	}
	// A failed write shows when the output is read.
	_, _ = fmt.Fprintf(p.stdin, "{ echo; echo %[1]s; echo %[1]s >&2\n%s\nexit; }\n", p.marker, script)
	return p, nil
}

func (p *Process) Read(b []byte) (int, error) {
	for skipped := 0; !p.begun; {
		line, err := p.stdout.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return 0, err
		}
		if skipped += len(line); skipped > maxOutput {
			return 0, io.EOF
		}
		p.begun = string(line) == p.marker+"\n"
	}
	return p.stdout.Read(b)
}

func (p *Process) Write(b []byte) (int, error) { return p.stdin.Write(b) }

// CloseInput ends the script's standard input.
func (p *Process) CloseInput() { _ = p.stdin.Close() }

// Close stops listening to the script, which is not killed.
func (p *Process) Close() {
	_ = p.session.Close()
	p.done()
}

// Result is how a script ended.
type Result struct {
	Status int
	Stdout []byte
	Stderr string
}

// Finish reads the rest of the output, waits for the script's end and closes
// the process. No one else may be reading.
func (p *Process) Finish(ctx context.Context) (Result, error) {
	type outcome struct {
		Result
		error
	}
	// A frozen sshd never confirms a close, so the wait is left behind, to end with its connection.
	finished := make(chan outcome, 1)
	go func() {
		result, err := p.wait()
		finished <- outcome{result, err}
	}()
	defer p.Close()
	select {
	case o := <-finished:
		return o.Result, o.error
	case <-ctx.Done():
		return Result{}, ErrInterrupted
	}
}

func (p *Process) wait() (Result, error) {
	stdout, _ := io.ReadAll(io.LimitReader(p, maxOutput+1))
	if len(stdout) > maxOutput {
		return Result{}, problem.New(problem.TooLarge, "The Machine's answer is larger than %d MiB. Ask for less.", maxOutput>>20)
	}
	result := Result{Stdout: stdout}
	err := p.session.Wait()
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		result.Status = exit.ExitStatus()
	} else if err != nil {
		return Result{}, ErrInterrupted
	}
	result.Stderr = p.stderr.after(p.marker)
	if !p.begun {
		return Result{}, problem.New(problem.SSHDenied,
			"The login works, but the account's shell did not run /bin/sh. Remove any ForceCommand or command= for this key, and give the account a real shell. %s",
			result.Stderr)
	}
	return result, nil
}

// Run runs a script to its end.
func (t *Target) Run(ctx context.Context, script string) (Result, error) {
	p, err := t.Start(script)
	if err != nil {
		return Result{}, err
	}
	p.CloseInput()
	return p.Finish(ctx)
}

// tail keeps the end of standard error.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, b...)
	t.text = t.text[max(len(t.text)-maxStderr, 0):]
	return len(b), nil
}

func (t *tail) after(marker string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := t.text
	if _, rest, found := bytes.Cut(text, []byte(marker)); found {
		text = rest
	}
	return strings.Join(strings.Fields(string(text)), " ")
}
