package rig

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/transfer"
	"github.com/owlmux/owlmux/tmuxctl"
)

// Transfer is an upload or a download of a [Tab]. It keeps the whole window full.
type Transfer struct {
	// Ready is the event of that name, once it has come.
	Ready transfer.Event
	// Written is what each event of that name said.
	Written []int64
	// Patience bounds the wait for each event.
	Patience time.Duration

	tab       *Tab
	id        uint32
	news      chan transferNews
	unwritten int
	last      *transfer.Event
}

type transferNews struct {
	event transfer.Event
	chunk []byte
}

var lastTransfer atomic.Uint32

// routeTransfer reports whether a frame was a transfer's, and if so passes it on.
func (tab *Tab) routeTransfer(kind websocket.MessageType, frame []byte) bool {
	var news transferNews
	switch {
	case kind == websocket.MessageBinary && frame[0] == api.FrameChunk:
		news.event.Transfer, news.chunk = binary.BigEndian.Uint32(frame[1:]), frame[5:]
	case kind != websocket.MessageText || json.Unmarshal(frame, &news.event) != nil || news.event.Type != "transfer":
		return false
	}
	if t, known := tab.transfers.Load(news.event.Transfer); known {
		t.(*Transfer).news <- news
	}
	return true
}

func (tab *Tab) begin(kind byte, request any) *Transfer {
	t := &Transfer{Patience: Patience, tab: tab, id: lastTransfer.Add(1), news: make(chan transferNews, 4*transfer.Window)}
	tab.transfers.Store(t.id, t)
	t.Raw(kind, Must(json.Marshal(request))(tab.t))
	t.next(io.Discard)
	return t
}

func (tab *Tab) paneID(pane string) *tmuxctl.PaneID {
	var id tmuxctl.PaneID
	Check(tab.t, id.UnmarshalText([]byte(pane)))
	return &id
}

// BeginUpload returns once the upload is ready, or has failed.
func (tab *Tab) BeginUpload(pane string, private bool, files ...transfer.File) *Transfer {
	return tab.begin(api.FrameUpload, transfer.UploadRequest{Pane: tab.paneID(pane), Private: private, Files: files})
}

// BeginDownload returns once the download is ready, or has failed.
func (tab *Tab) BeginDownload(pane, path string) *Transfer {
	return tab.begin(api.FrameDownload, transfer.DownloadRequest{Pane: tab.paneID(pane), Path: path})
}

// Upload drops one file on a pane, and returns the last event.
func (tab *Tab) Upload(pane, name, content string) transfer.Event {
	return tab.BeginUpload(pane, false, transfer.File{Name: name, Size: int64(len(content))}).Send(strings.NewReader(content)).End()
}

// Download returns a file's content and the last event.
func (tab *Tab) Download(pane, path string) (string, transfer.Event) {
	var content strings.Builder
	last := tab.BeginDownload(pane, path).Receive(&content)
	return content.String(), last
}

// Raw sends any frame under the transfer's number.
func (t *Transfer) Raw(kind byte, payload []byte) {
	t.tab.Raw(websocket.MessageBinary, api.TransferFrame(kind, t.id, payload))
}

// Ask allows a download more chunks.
func (t *Transfer) Ask(chunks uint32) {
	t.Raw(api.FrameAsk, binary.BigEndian.AppendUint32(nil, chunks))
}

// Send sends one file, or the first chunks of one.
func (t *Transfer) Send(content io.Reader) *Transfer {
	for chunk := make([]byte, transfer.Chunk); t.last == nil; {
		if t.unwritten == transfer.Window {
			t.next(io.Discard)
			continue
		}
		n, _ := io.ReadFull(content, chunk)
		if n == 0 {
			break
		}
		t.unwritten++
		t.Raw(api.FrameChunk, chunk[:n])
	}
	return t
}

// Flush waits until all that was sent is written.
func (t *Transfer) Flush() *Transfer {
	for t.unwritten > 0 && t.last == nil {
		t.next(io.Discard)
	}
	return t
}

// Receive takes a download to its end.
func (t *Transfer) Receive(into io.Writer) transfer.Event {
	for t.Ask(transfer.Window); t.last == nil; t.Ask(1) {
		t.next(into)
	}
	return *t.last
}

// End waits for the last event.
func (t *Transfer) End() transfer.Event {
	for t.last == nil {
		t.next(io.Discard)
	}
	return *t.last
}

func (t *Transfer) next(into io.Writer) {
	select {
	case news := <-t.news:
		switch news.event.State {
		case transfer.Ready:
			t.Ready = news.event
		case transfer.Written:
			t.unwritten--
			t.Written = append(t.Written, news.event.Bytes)
		case transfer.Done, transfer.Failed:
			t.last = &news.event
		default:
			Must(into.Write(news.chunk))(t.tab.t)
		}
	case <-time.After(t.Patience):
		t.tab.t.Fatal("timed out waiting for news of a transfer")
	}
}
