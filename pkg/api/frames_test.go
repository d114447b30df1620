package api

import (
	"testing"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/tmuxctl"
)

// counter counts what a frame does.
type counter struct{ calls int }

func (c *counter) call() error                                { c.calls++; return nil }
func (c *counter) Type(tmuxctl.PaneID, []byte) error          { return c.call() }
func (c *counter) Paste(tmuxctl.PaneID, string) error         { return c.call() }
func (c *counter) Press(tmuxctl.PaneID, projection.Key) error { return c.call() }
func (c *counter) Refresh(tmuxctl.PaneID) error               { return c.call() }
func (c *counter) Ack(int) error                              { return c.call() }
func (c *counter) Take(projection.Size, bool) error           { return c.call() }
func (c *counter) SetHidden(bool)                             { c.calls++ }
func (c *counter) Release()                                   { c.calls++ }
func (c *counter) Resize(int, int, bool) error                { return c.call() }
func (c *counter) Saw(tmuxctl.WindowID)                       { c.calls++ }
func (c *counter) Act(projection.Request) error               { return nil }
func (c *counter) Done(error)                                 { c.calls++ }

func admitAll(string, int) error { return nil }

// A frame does exactly one thing, or nothing and is explained.
func FuzzFrames(f *testing.F) {
	for _, seed := range []string{
		"", "\x01\x00\x00\x00\x01keys", "\x03\x00\x00\x01\x00", `null`, `{"type":"take","cols":80,"rows":24}`,
		`{"type":"select_window","window":"@1"}`, `{"type":"select_pane","pane":null}`, `{"type":"ping"} x`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		var text, binary counter
		for c, err := range map[*counter]error{&text: applyText(&text, admitAll, frame, text.Release), &binary: applyBinary(&binary, admitAll, frame)} {
			if err == nil && c.calls != 1 || err != nil && (c.calls != 0 || problem.From(err).Code == problem.Internal) {
				t.Fatalf("%d calls, and %v", c.calls, err)
			}
		}
	})
}
