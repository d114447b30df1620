package faults

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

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
