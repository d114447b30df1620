package tmuxctl

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
)

// maxInFlight is how many commands may await their replies before Start waits.
const maxInFlight = 1024

// ErrClosed says that the connection ended. A command that was already written
// may or may not have run.
var ErrClosed = errors.New("the tmux control client is closed")

// Client is one control-mode connection. It is safe for concurrent use.
// To end it, close tmux's standard input and wait for [Client.Done].
type Client struct {
	gate     *Gate
	inFlight chan struct{}
	attached chan struct{}
	done     chan struct{}

	// writing keeps lines whole, and in the order of queue.
	writing sync.Mutex
	w       io.Writer

	mu    sync.Mutex
	queue []*request
	err   error
}

// NewClient reads from tmux until it exits.
//
// notify, and the callbacks given to [Command.Start], run on one goroutine in
// the order tmux spoke. They must not block or send commands: tmux buffers
// without bound for a client that does not read, or stops the pane's program.
func NewClient(tmux io.ReadWriter, gate *Gate, notify func(Notification)) *Client {
	c := &Client{
		gate:     gate,
		inFlight: make(chan struct{}, maxInFlight),
		attached: make(chan struct{}),
		done:     make(chan struct{}),
		w:        tmux,
	}
	go c.read(tmux, notify)
	return c
}

// WaitAttached returns once the client is attached, or why it never will be.
func (c *Client) WaitAttached(ctx context.Context) error {
	select {
	case <-c.attached:
		return nil
	case <-c.done:
		return c.Err()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Done is closed when the connection has ended and every callback has run.
func (c *Client) Done() <-chan struct{} { return c.done }

// Err says why the connection ended, wrapping [ErrClosed], or nil while it lasts.
func (c *Client) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Start sends the command and returns without waiting for tmux. If it returns
// an error, nothing was sent. Otherwise done is called exactly once.
func (cmd Command[T]) Start(ctx context.Context, c *Client, done func(T, error)) error {
	if cmd.invalid != nil {
		return cmd.invalid
	}
	return c.send(ctx, cmd.steps, cmd.notifies, func(r reply, err error) {
		var result T
		if err == nil {
			result, err = cmd.decode(r)
		}
		done(result, err)
	})
}

// Do sends the command and waits for its result. Cancelling ctx does not take it back.
func (cmd Command[T]) Do(ctx context.Context, c *Client) (T, error) {
	var (
		zero, result T
		failure      error
		answered     = make(chan struct{})
	)
	err := cmd.Start(ctx, c, func(value T, err error) {
		result, failure = value, err
		close(answered)
	})
	if err != nil {
		return zero, err
	}
	select {
	case <-answered:
		return result, failure
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}

func (c *Client) send(ctx context.Context, steps []step, notifies bool, finish func(reply, error)) error {
	// An early command can overtake the attach.
	err := c.WaitAttached(ctx)
	if err != nil {
		return err
	}
	leaveGate := func() {}
	if notifies {
		if leaveGate, err = c.gate.Change(ctx); err != nil {
			return err
		}
	}
	select {
	case c.inFlight <- struct{}{}:
	case <-ctx.Done():
		leaveGate()
		return context.Cause(ctx)
	}
	release := func() {
		<-c.inFlight
		leaveGate()
	}
	err = c.write(plan(steps, func(r reply, err error) {
		release()
		finish(r, err)
	}))
	if err != nil {
		release()
	}
	return err
}

func (c *Client) write(requests []*request) error {
	var lines string
	for _, r := range requests {
		lines += joinSteps(r.steps)
	}
	c.writing.Lock()
	defer c.writing.Unlock()

	c.mu.Lock()
	err := c.err
	if err == nil {
		c.queue = append(c.queue, requests...)
	}
	c.mu.Unlock()
	if err != nil {
		return err
	}
	if _, err := io.WriteString(c.w, lines); err != nil {
		// Part of the line may have gone out, so nothing may follow it. The
		// reader fails the request when the connection ends.
		c.fail(err)
	}
	return nil
}

func (c *Client) fail(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = fmt.Errorf("%w: %w", ErrClosed, cause)
	}
}

func (c *Client) nextRequest() *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) == 0 {
		return nil
	}
	r := c.queue[0]
	c.queue[0], c.queue = nil, c.queue[1:]
	return r
}

func (c *Client) read(tmux io.Reader, notify func(Notification)) {
	defer close(c.done)
	markAttached := sync.OnceFunc(func() { close(c.attached) })
	d := decoder{next: c.nextRequest, notify: func(n Notification) {
		notify(n)
		if _, ok := n.(SessionChanged); ok {
			markAttached()
		}
	}}

	lines := bufio.NewScanner(tmux)
	lines.Buffer(make([]byte, 32<<10), maxReply)
	lines.Split(splitLines)
	var err error
	for err == nil && lines.Scan() {
		err = d.feed(lines.Bytes())
	}
	if err = errors.Join(err, lines.Err()); err == nil {
		err = io.EOF
	}
	c.fail(err)

	if d.current != nil {
		d.current.finish(reply{}, c.Err())
	}
	for r := c.nextRequest(); r != nil; r = c.nextRequest() {
		r.finish(reply{}, c.Err())
	}
}

// splitLines differs from bufio.ScanLines in keeping CR, and in dropping a last
// line that was cut short.
func splitLines(data []byte, _ bool) (int, []byte, error) {
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		return end + 1, data[:end], nil
	}
	return 0, nil, nil
}
