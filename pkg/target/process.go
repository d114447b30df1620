package target

import (
	"context"
	"fmt"
	"io"
	"sync"
)

// Process is a script that has a shell to itself.
type Process struct {
	sh *shell
	// input keeps a write apart from the close, which the SSH library does not.
	input sync.Mutex
}

// become ends with exit, or sh would run the script's unread input as commands.
func (sh *shell) become(script string) *Process {
	// A failed write shows as the end of the output.
	_, _ = fmt.Fprintf(sh.stdin, "{\n%s\nexit; }\n", script)
	return &Process{sh: sh}
}

func (p *Process) Read(b []byte) (int, error) { return p.sh.stdout.Read(b) }

func (p *Process) Write(b []byte) (int, error) {
	p.input.Lock()
	defer p.input.Unlock()
	return p.sh.stdin.Write(b)
}

// Finish closes the script's input, and reports whether its end was then seen.
// Once readerDone is closed, Finish discards the remaining output itself.
func (p *Process) Finish(ctx context.Context, readerDone <-chan struct{}) bool {
	defer p.sh.close()
	_, err := await(ctx, p.sh, func() (Result, error) {
		p.input.Lock()
		_ = p.sh.stdin.Close()
		p.input.Unlock()
		<-readerDone
		_, _ = io.Copy(io.Discard, p)
		<-p.sh.exited
		return Result{}, nil
	})
	return err == nil && p.sh.clean
}
