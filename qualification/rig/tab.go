package rig

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/pkg/wsio"
	"github.com/owlmux/owlmux/tmuxctl"
)

// Tab is an attachment that speaks the protocol itself, and obeys no page.
type Tab struct {
	t       testing.TB
	ws      *wsio.Conn
	changed chan struct{}
	// transfers holds each [Transfer] by its number.
	transfers sync.Map

	mu          sync.Mutex
	view        View
	withholding bool
	owed        int
}

// View is all that a tab has been told.
type View struct {
	Layout   *projection.Layout
	Control  workspace.Control
	Refusals []problem.Code
	Keys     *projection.Keys
	// Alerts and Copies are the "alert" and "clipboard" frames.
	Alerts, Copies []api.SignalEvent
	Pongs          int
	Done           int
	End            *problem.Problem
	Ending         attachments.Ending
	Closed         bool
	// Pictures holds, for each pane, every snapshot with the output that followed it.
	Pictures map[string][]*Picture
	Bytes    int
}

// Picture is a snapshot and the live output after it.
type Picture struct {
	Cols, Rows       int
	Snapshot, Output []byte
}

// Latest is a pane's last snapshot and output together.
func (v *View) Latest(pane string) string {
	if pictures := v.Pictures[pane]; len(pictures) > 0 {
		last := pictures[len(pictures)-1]
		return string(last.Snapshot) + string(last.Output)
	}
	return ""
}

// Dial opens a socket and sends nothing.
func (s *Server) Dial() *Tab {
	s.t.Helper()
	ws, _, err := wsio.Dial(context.Background(), s.URL+"/api/v1/attach", http.DefaultClient) //nolint:bodyclose // the library closes it
	Check(s.t, err)
	ws.SetReadLimit(-1)
	tab := &Tab{t: s.t, ws: ws, changed: make(chan struct{}, 1)}
	s.t.Cleanup(tab.Close)
	go tab.read()
	return tab
}

// Open asks for an attachment, without waiting.
func (s *Server) Open(machine string, session tmuxhost.Identity) *Tab {
	s.t.Helper()
	tab := s.Dial()
	tab.Ask(s.API.Key, machine, session)
	return tab
}

// Ask sends the first two frames.
func (tab *Tab) Ask(key, machine string, session tmuxhost.Identity) {
	tab.Send(api.Request{Type: "hello", Key: key})
	tab.Send(api.Request{Type: "attach", Machine: machine, Session: &session.ID, Server: session.Server, Deflate: true})
}

// Attach opens a session by name, and waits for its first screen.
func (s *Server) Attach(machine, session string) *Tab {
	s.t.Helper()
	tab := s.Open(machine, s.Session(machine, session).Identity)
	tab.WaitLive()
	return tab
}

func (tab *Tab) read() {
	for {
		kind, frame, err := tab.ws.Read(context.Background())
		if err == nil && tab.routeTransfer(kind, frame) {
			continue
		}
		tab.mu.Lock()
		switch {
		case err != nil:
			tab.view.Closed = true
		case kind == websocket.MessageText:
			tab.view.takeEvent(frame)
		default:
			tab.view.TakeFrame(frame)
			tab.owed += len(frame)
		}
		tab.mu.Unlock()
		tab.settle()
		select {
		case tab.changed <- struct{}{}:
		default:
		}
		if err != nil {
			return
		}
	}
}

func (v *View) takeEvent(frame []byte) {
	var event api.Event
	if err := json.Unmarshal(frame, &event); err != nil {
		panic(err)
	}
	switch event.Type {
	case "layout":
		v.Layout = event.Layout
	case "control":
		v.Control = event.State
	case "refused":
		v.Refusals = append(v.Refusals, event.Code)
	case "end":
		v.End, v.Ending = event.Problem, attachments.Ending{Reason: event.Reason, Detail: event.Detail}
	case "keys":
		v.Keys = event.Keys
	case "done":
		v.Done++
	case "alert", "clipboard":
		var signal api.SignalEvent
		if err := json.Unmarshal(frame, &signal); err != nil {
			panic(err)
		}
		if event.Type == "alert" {
			v.Alerts = append(v.Alerts, signal)
		} else {
			v.Copies = append(v.Copies, signal)
		}
	case "pong":
		v.Pongs++
	}
}

// TakeFrame adds a binary frame. It panics on output that has no snapshot before it.
func (v *View) TakeFrame(frame []byte) {
	if v.Pictures == nil {
		v.Pictures = map[string][]*Picture{}
	}
	v.Bytes += len(frame)
	pane, body := tmuxctl.PaneID(binary.BigEndian.Uint32(frame[1:])).String(), frame[5:]
	if frame[0]&projection.FrameDeflated != 0 {
		var err error
		if body, err = io.ReadAll(flate.NewReader(bytes.NewReader(body))); err != nil {
			panic(err)
		}
	}
	if frame[0]&^projection.FrameDeflated == projection.FrameSnapshot {
		cols, rows := binary.BigEndian.Uint16(body), binary.BigEndian.Uint16(body[2:])
		v.Pictures[pane] = append(v.Pictures[pane], &Picture{Cols: int(cols), Rows: int(rows), Snapshot: body[4:]})
		return
	}
	last := v.Pictures[pane][len(v.Pictures[pane])-1]
	last.Output = append(last.Output, body...)
}

// Withhold stops or resumes returning credit.
func (tab *Tab) Withhold(withholding bool) {
	tab.mu.Lock()
	tab.withholding = withholding
	tab.mu.Unlock()
	tab.settle()
}

func (tab *Tab) settle() {
	tab.mu.Lock()
	owed := tab.owed
	if tab.withholding {
		owed = 0
	}
	tab.owed -= owed
	tab.mu.Unlock()
	if owed > 0 {
		tab.Raw(websocket.MessageBinary, binary.BigEndian.AppendUint32([]byte{api.FrameCredit}, uint32(owed)))
	}
}

// Raw sends any frame. A closed socket shows in the view.
func (tab *Tab) Raw(kind websocket.MessageType, frame []byte) {
	_ = tab.ws.Write(context.Background(), kind, frame)
}

// Send sends a text frame.
func (tab *Tab) Send(request api.Request) {
	tab.Raw(websocket.MessageText, Must(json.Marshal(request))(tab.t))
}

// Type sends keys.
func (tab *Tab) Type(pane, keys string) { tab.input(api.FrameKeys, pane, keys) }

// Paste sends a paste.
func (tab *Tab) Paste(pane, text string) { tab.input(api.FramePaste, pane, text) }

func (tab *Tab) input(kind byte, pane, text string) {
	tab.Raw(websocket.MessageBinary, append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(*tab.paneID(pane))), text...))
}

// Do sends a verb, and waits until it is done.
func (tab *Tab) Do(verb api.Request) {
	tab.t.Helper()
	var before int
	tab.Look(func(v *View) { before = v.Done })
	verb.Type = "verb"
	tab.Send(verb)
	tab.Wait(string(verb.Verb)+" is done", func(v *View) bool { return v.Done > before })
}

// TakeOver takes control, at a size unless that is 0×0, and waits until it has it.
func (tab *Tab) TakeOver(cols, rows int) {
	tab.t.Helper()
	tab.Send(api.Request{Type: "take", TakeOver: true, Cols: cols, Rows: rows})
	tab.WaitControl(workspace.Yours)
}

// Close drops the socket without a word.
func (tab *Tab) Close() { _ = tab.ws.CloseNow() }

// Look runs see on the view.
func (tab *Tab) Look(see func(*View)) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	see(&tab.view)
}

// Wait waits until the view meets a condition.
func (tab *Tab) Wait(what string, condition func(*View) bool) {
	tab.t.Helper()
	for timeout := time.After(Patience); ; {
		var met, closed bool
		var state string
		tab.Look(func(v *View) {
			if met, closed = condition(v), v.Closed; !met {
				state = fmt.Sprintf("control %q, refusals %v, end %v", v.Control, v.Refusals, v.End)
			}
		})
		if met {
			return
		}
		if closed {
			tab.t.Fatalf("the tab closed before %s: %s", what, state)
		}
		select {
		case <-tab.changed:
		case <-timeout:
			tab.t.Fatalf("timed out waiting until %s: %s", what, state)
		}
	}
}

// WaitLive waits until every pane shown has a snapshot.
func (tab *Tab) WaitLive() {
	tab.t.Helper()
	tab.Wait("every pane is shown", func(v *View) bool {
		return v.Layout != nil && v.Control != "" &&
			!slices.ContainsFunc(v.Layout.Panes, func(p projection.Pane) bool { return v.Pictures[p.ID.String()] == nil })
	})
}

// WaitText waits until a pane's picture holds text.
func (tab *Tab) WaitText(pane, text string) {
	tab.t.Helper()
	tab.Wait(fmt.Sprintf("%s shows %q", pane, text), func(v *View) bool { return strings.Contains(v.Latest(pane), text) })
}

// WaitControl waits for a state of control.
func (tab *Tab) WaitControl(control workspace.Control) {
	tab.t.Helper()
	tab.Wait("control is "+string(control), func(v *View) bool { return v.Control == control })
}

// WaitRefusals waits for exactly these refusals, and forgets them.
func (tab *Tab) WaitRefusals(codes ...problem.Code) {
	tab.t.Helper()
	tab.Wait(fmt.Sprintf("the refusals are %v", codes), func(v *View) bool { return slices.Equal(v.Refusals, codes) })
	tab.Look(func(v *View) { v.Refusals = nil })
}

// WaitEnd waits until the attachment ends for this reason.
func (tab *Tab) WaitEnd(code problem.Code) {
	tab.t.Helper()
	tab.Wait("it ends as "+string(code), func(v *View) bool { return v.End != nil && v.End.Code == code })
}
