package api

import (
	"cmp"
	"encoding/binary"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/transfer"
)

// The binary frames of transfers. Each has the transfer's number next, which the
// client chooses. A request is binary too, since names can outgrow a text frame.
const (
	FrameUpload   byte = 0x10
	FrameDownload byte = 0x11
	// FrameChunk goes either way.
	FrameChunk  byte = 0x12
	FrameAsk    byte = 0x13
	FrameCancel byte = 0x14
)

// transfers is what those frames can do. None of it waits for the Machine.
type transfers interface {
	Upload(id uint32, request transfer.UploadRequest, client transfer.Client) error
	Download(id uint32, request transfer.DownloadRequest, client transfer.Client) error
	TakeChunk(id uint32, chunk []byte)
	AskChunks(id, count uint32)
	CancelTransfer(id uint32)
}

// TransferFrame makes a frame of a transfer.
func TransferFrame(kind byte, id uint32, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{kind}, id), payload...)
}

func isTransfer(kind websocket.MessageType, frame []byte) bool {
	return kind == websocket.MessageBinary && len(frame) >= frameHeader && FrameUpload <= frame[0] && frame[0] <= FrameCancel
}

func applyTransfer(c wire, a transfers, admit gate, frame []byte) (err error) {
	id, payload := binary.BigEndian.Uint32(frame[1:]), frame[frameHeader:]
	client := transferClient{c, id}
	kind, input := frame[0], 0
	if kind == FrameChunk {
		input = len(payload)
	}
	switch refusal := admit(binaryFrames[kind], input); {
	case kind == FrameUpload:
		begin(client, refusal, payload, a.Upload)
	case kind == FrameDownload:
		begin(client, refusal, payload, a.Download)
	case refusal != nil:
		err = refusal
	case kind == FrameChunk:
		a.TakeChunk(id, payload)
	case kind == FrameAsk && len(payload) == 4:
		a.AskChunks(id, binary.BigEndian.Uint32(payload))
	case kind == FrameCancel && len(payload) == 0:
		a.CancelTransfer(id)
	default:
		err = malformed("a transfer's frame of the wrong length")
	}
	return err
}

// begin answers a refusal under the transfer's number, so that the client knows which one it ends.
func begin[R any](client transferClient, refusal error, payload []byte, start func(uint32, R, transfer.Client) error) {
	var request R
	err := cmp.Or(refusal, decodeJSON(payload, &request))
	if err == nil {
		err = start(client.id, request, client)
	}
	if err != nil {
		client.Tell(transfer.Event{State: transfer.Failed, Problem: problem.From(err)})
	}
}

// transferClient ignores a failed write, which also ends the attachment.
type transferClient struct {
	wire wire
	id   uint32
}

func (c transferClient) Tell(event transfer.Event) {
	event.Type, event.Transfer = "transfer", c.id
	_ = sendEvent(c.wire, event)
}

func (c transferClient) Deliver(chunk []byte) {
	_ = c.wire.write(websocket.MessageBinary, TransferFrame(FrameChunk, c.id, chunk))
}
