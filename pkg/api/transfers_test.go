package api

import (
	"testing"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/transfer"
)

// transferCounter counts what a transfer's frame does, and the answers that it gets.
type transferCounter struct {
	wire
	calls, answers int
}

func (c *transferCounter) write(websocket.MessageType, []byte) error { c.answers++; return nil }
func (c *transferCounter) TakeChunk(uint32, []byte)                  { c.calls++ }
func (c *transferCounter) AskChunks(uint32, uint32)                  { c.calls++ }
func (c *transferCounter) CancelTransfer(uint32)                     { c.calls++ }

func (c *transferCounter) Upload(_ uint32, r transfer.UploadRequest, _ transfer.Client) error {
	return c.begun(transfer.NewUpload(r))
}

func (c *transferCounter) Download(_ uint32, r transfer.DownloadRequest, _ transfer.Client) error {
	return c.begun(transfer.NewDownload(r))
}

func (c *transferCounter) begun(_ any, err error) error {
	if err == nil {
		c.calls++
	}
	return err
}

// A transfer's frame does exactly one thing, or nothing and is explained once.
func FuzzTransferFrames(f *testing.F) {
	for kind := FrameUpload; kind <= FrameCancel; kind++ {
		for _, payload := range []string{"", "four", "null", `{"pane":"%1","path":"x"}`, `{"pane":"%1","files":[{"name":"x","size":1}]}`} {
			f.Add(TransferFrame(kind, 1, []byte(payload)))
		}
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		if !isTransfer(websocket.MessageBinary, frame) {
			return
		}
		var c transferCounter
		if problem.Is(applyTransfer(&c, &c, admitAll, frame), problem.Invalid) {
			c.answers++
		}
		if c.calls+c.answers != 1 {
			t.Fatalf("%d calls and %d answers", c.calls, c.answers)
		}
	})
}
