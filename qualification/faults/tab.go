package faults

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/faults/history"
	"github.com/owlmux/owlmux/qualification/rig"
)

// tab takes control of a pane and types until it is told of a break. It has no
// timeout of its own, so only the cluster can excuse a lost token.
type tab struct {
	pane *pane

	mu        sync.Mutex
	typed     []history.Token
	inControl bool
	heard     time.Time
	told      string
	// over is set once nothing more counts as told, such as our own closing.
	over bool
}

func (t *tab) run(w *writers) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer t.tell("")
	ws, _, err := websocket.Dial(w.typing, w.api.URL.String()+"/api/v1/attach", nil) //nolint:bodyclose // the library closes it
	if err != nil {
		return
	}
	defer ws.CloseNow()
	defer t.tell("")
	ws.SetReadLimit(-1)
	go t.listen(ctx, ws)

	// A write that fails shows as a closed socket.
	_ = wsjson.Write(ctx, ws, api.Request{Type: "hello", Key: w.api.Key})
	_ = wsjson.Write(ctx, ws, api.Request{Type: "attach", Machine: t.pane.machine, Session: &t.pane.session.ID, Server: t.pane.session.Server})
	_ = wsjson.Write(ctx, ws, api.Request{Type: "take", TakeOver: true})
	var last history.Token
	for wait := time.Millisecond; w.pause(wait) && !t.isOver(); {
		if token, typing := t.takeToken(w); typing {
			last, wait = token, typeEvery
			_ = ws.Write(ctx, websocket.MessageBinary, append(frame(api.FrameKeys, uint32(t.pane.id)), token.String()...))
		} else {
			wait = min(2*wait, 8*time.Millisecond)
		}
	}
	// If this runs out, the checker finds a loss that nobody was told of.
	for end := time.Now().Add(rig.Patience); last != 0 && !t.isOver() && time.Now().Before(end); time.Sleep(typeEvery) {
		if strings.Contains(t.pane.received(), last.String()) {
			return
		}
	}
}

func frame(kind byte, number uint32) []byte {
	return binary.BigEndian.AppendUint32([]byte{kind}, number)
}

func (t *tab) takeToken(w *writers) (history.Token, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.inControl {
		return 0, false
	}
	t.typed = append(t.typed, w.next())
	return t.typed[len(t.typed)-1], true
}

func (t *tab) listen(ctx context.Context, ws *websocket.Conn) {
	for {
		kind, data, err := ws.Read(ctx)
		if err != nil {
			t.tell("closed")
			return
		}
		var event api.Event
		if kind == websocket.MessageBinary {
			_ = ws.Write(ctx, kind, frame(api.FrameCredit, uint32(len(data))))
		} else if err := json.Unmarshal(data, &event); err != nil {
			t.pane.t.Errorf("a tab was sent %q: %v", data, err)
		}
		t.mu.Lock()
		displaced := t.inControl && event.Type == "control" && event.State != workspace.Yours
		t.inControl, t.heard = t.inControl || event.State == workspace.Yours, time.Now()
		t.mu.Unlock()
		if displaced {
			t.tell("lost control")
		} else if event.Problem != nil {
			t.tell(string(event.Code))
		}
	}
}

// tell ends the tab. Only the first reason counts.
func (t *tab) tell(reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.over {
		t.told, t.over = reason, true
	}
}

func (t *tab) isOver() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.over
}

func (t *tab) lively() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !t.over && time.Since(t.heard) < stalledAfter
}

func (t *tab) hangs(since time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.inControl && !t.over && t.heard.Before(since)
}
