package projection

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/owlmux/owlmux/tmuxctl"
)

// The kinds of binary frame. After the kind comes the pane, as a uint32.
const (
	// FrameOutput then holds bytes.
	FrameOutput byte = 1
	// FrameSnapshot then holds columns and rows, each a uint16, and bytes.
	FrameSnapshot byte = 2
	// FrameDeflated is added to a kind when all that follows the pane is compressed.
	FrameDeflated byte = 0x80

	frameHeader = 5
	// leastDeflated leaves alone an echo, which would gain nothing and whose length would tell more.
	leastDeflated = 256
)

func startFrame(kind byte, id tmuxctl.PaneID, room int) []byte {
	return binary.BigEndian.AppendUint32(append(make([]byte, 0, frameHeader+room), kind), uint32(id))
}

// frame is shared by its viewers, and compressed once for those who ask. It is guarded by the session's lock.
type frame struct{ plain, deflated []byte }

var deflaters = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, 2) // it fails only for a level that does not exist
	return w
}}

// sentTo compresses each frame by itself, so that its length depends on no other text.
func (f *frame) sentTo(v *Viewer) []byte {
	if !v.options.Deflate || len(f.plain) < leastDeflated {
		return f.plain
	}
	if f.deflated == nil {
		out := bytes.NewBuffer(append([]byte{f.plain[0] | FrameDeflated}, f.plain[1:frameHeader]...))
		w := deflaters.Get().(*flate.Writer)
		defer deflaters.Put(w)
		w.Reset(out)
		// A buffer takes every write.
		_, _ = w.Write(f.plain[frameHeader:])
		_ = w.Close()
		f.deflated = choose(out.Len() < len(f.plain), out.Bytes(), f.plain)
	}
	return f.deflated
}
