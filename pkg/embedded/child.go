package embedded

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	// outputGrace is how long an ended child's own children may keep us
	// waiting for its last words.
	outputGrace = 100 * time.Millisecond
	tailLines   = 5
)

// A child is a process that ends when we do, and that a terminal's Ctrl-C does
// not reach.
type child struct {
	process *os.Process
	done    chan struct{}
	err     error // set before done closes; quotes the last lines of stderr
}

// startChild runs cmd, passes each line of its stderr to onLine, and has the
// kernel send it onOurDeath should we die first.
func startChild(cmd *exec.Cmd, onOurDeath syscall.Signal, onLine func(string)) (*child, error) {
	stderr, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	cmd.Stderr = w
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	setDeathSignal(cmd.SysProcAttr, onOurDeath)

	c := &child{done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The death signal follows the thread that forked, not the process,
		// so that thread must stay ours for as long as the child lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(c.done)
		defer stderr.Close()
		err := cmd.Start()
		started <- err
		if err != nil {
			return
		}
		tail := make(chan string)
		go func() { tail <- readLines(stderr, onLine) }()
		c.err = cmd.Wait()
		_ = stderr.SetReadDeadline(time.Now().Add(outputGrace))
		if words := <-tail; c.err != nil && words != "" {
			c.err = fmt.Errorf("%w: %s", c.err, words)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	c.process = cmd.Process
	return c, nil
}

// stop asks the child to end, and kills it if it has not within patience.
func (c *child) stop(ask syscall.Signal, patience time.Duration) error {
	_ = c.process.Signal(ask) // fails only if it has ended already
	kill := time.AfterFunc(patience, func() { _ = c.process.Kill() })
	defer kill.Stop()
	<-c.done
	return c.err
}

// readLines drains r, and returns its last few lines.
func readLines(r io.Reader, onLine func(string)) string {
	var tail []string
	for lines := bufio.NewReader(r); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return strings.Join(tail, "; ")
		}
		if text := strings.TrimSpace(string(line)); text != "" {
			onLine(text)
			tail = append(tail[max(0, len(tail)+1-tailLines):], text)
		}
	}
}
