package faults

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/owlmux/owlmux/qualification/rig"
)

var addressesGiven atomic.Uint32

// freeAddress is on a loopback IP of its own, so that no other test takes the
// port before it is used, or while its process restarts.
func freeAddress(t testing.TB) string {
	pid := os.Getpid()
	ip := fmt.Sprintf("127.%d.%d.%d", 1+pid>>8%254, pid%256, 1+addressesGiven.Add(1)%254)
	listener := rig.Must(net.Listen("tcp", ip+":0"))(t)
	defer listener.Close()
	return listener.Addr().String()
}

// askForStamps has the kernel note when each packet arrives. On loopback that is
// during the sender's write(2), however long we take to read it.
func askForStamps(_, _ string, raw syscall.RawConn) (err error) {
	controlErr := raw.Control(func(fd uintptr) {
		err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1)
	})
	return errors.Join(controlErr, err)
}

// read returns the next chunk, with the time at which its last byte was written.
func read(conn *net.TCPConn, d direction) chunk {
	c := chunk{direction: d}
	raw, err := conn.SyscallConn()
	if err == nil {
		err = raw.Read(func(fd uintptr) bool {
			var data [8 << 10]byte
			var control [64]byte
			n, controlLen, _, _, errno := unix.Recvmsg(int(fd), data[:], control[:], 0)
			switch {
			case errors.Is(errno, unix.EAGAIN):
				return false
			case errno != nil:
				c.end = errno
			case n == 0:
				c.end = io.EOF
			default:
				c.data, c.written = append(c.data, data[:n]...), stampIn(control[:controlLen])
			}
			return true
		})
	}
	if err != nil {
		c.end = err
	}
	if c.written.IsZero() {
		c.written = time.Now()
	}
	return c
}

func stampIn(control []byte) time.Time {
	var stamp unix.Timespec
	if messages, _ := unix.ParseSocketControlMessage(control); len(messages) == 1 {
		if _, err := binary.Decode(messages[0].Data, binary.NativeEndian, &stamp); err == nil {
			return time.Unix(stamp.Unix())
		}
	}
	return time.Time{}
}
