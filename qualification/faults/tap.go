package faults

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"
	"sync"

	"github.com/owlmux/owlmux/qualification/faults/history"
)

// tap records when nodes write to tunnels, by reading the WebSocket frames on their links.
type tap struct {
	mu      sync.Mutex
	tunnels []*history.Tunnel
	// open holds the flows of admitted tunnels that their nodes have not closed.
	open map[*history.Tunnel]*flow
}

func (t *tap) watch(node string) func(*flow) watcher {
	return func(f *flow) watcher {
		if !f.isTunnel {
			return func(chunk) {}
		}
		tunnel := &history.Tunnel{Node: node, Opened: f.opened}
		var readers [2]frameReader
		return func(c chunk) {
			t.mu.Lock()
			defer t.mu.Unlock()
			for _, frame := range readers[c.direction].add(c.data) {
				switch {
				case c.direction == request && tunnel.Machine == "":
					var identity struct{ Machine string }
					_ = json.Unmarshal(frame, &identity) // a tunnel without a Machine has no claim
					tunnel.Machine = identity.Machine
				case c.direction == request:
				case !tunnel.Admitted.IsZero():
					tunnel.Writes = append(tunnel.Writes, c.written)
				case !bytes.HasPrefix(frame, []byte(`{"deployment"`)) && !bytes.HasPrefix(frame, []byte(`{"problem"`)):
					// Whatever is neither greeting nor refusal counts as serving the relay.
					tunnel.Admitted, tunnel.Writes = c.written, append(tunnel.Writes, c.written)
					t.tunnels, t.open[tunnel] = append(t.tunnels, tunnel), f
				}
			}
			if c.direction == reply && c.end != nil {
				delete(t.open, tunnel)
			}
		}
	}
}

// served lists the tunnels that nodes are serving, and their flows, oldest first.
func (t *tap) served() (nodes []string, flows []*flow) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, tunnel := range t.tunnels {
		if f := t.open[tunnel]; f != nil {
			nodes, flows = append(nodes, tunnel.Node), append(flows, f)
		}
	}
	return nodes, flows
}

func (t *tap) record(h *history.History) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, tunnel := range t.tunnels {
		h.Tunnels = append(h.Tunnels, *tunnel)
	}
}

// frameReader splits one direction of an upgraded HTTP connection into frames.
type frameReader struct {
	pending           []byte
	upgraded, refused bool
}

// add returns the payloads of the frames that data completes.
func (r *frameReader) add(data []byte) (frames [][]byte) {
	r.pending = append(r.pending, data...)
	if !r.upgraded {
		header, rest, whole := bytes.Cut(r.pending, []byte("\r\n\r\n"))
		if !whole {
			return nil
		}
		r.pending, r.upgraded = rest, true
		r.refused = !bytes.HasPrefix(header, []byte("GET ")) && !bytes.HasPrefix(header, []byte("HTTP/1.1 101"))
	}
	for !r.refused {
		payload, size := cutFrame(r.pending)
		if size == 0 {
			break
		}
		frames, r.pending = append(frames, payload), r.pending[size:]
	}
	return frames
}

// cutFrame returns the first frame's payload and its whole size, which is 0 if it is incomplete.
func cutFrame(data []byte) (payload []byte, size int) {
	var head [14]byte
	copy(head[:], data)
	start, length := 2, int(head[1]&0x7f)
	switch length {
	case 126:
		start, length = 4, int(binary.BigEndian.Uint16(head[2:]))
	case 127:
		start, length = 10, int(binary.BigEndian.Uint64(head[2:]))
	}
	var mask [4]byte
	if head[1]&0x80 != 0 {
		start += copy(mask[:], head[start:])
	}
	if len(data) < start+length {
		return nil, 0
	}
	payload = slices.Clone(data[start : start+length])
	for i := range payload {
		payload[i] ^= mask[i%4]
	}
	return payload, start + length
}
