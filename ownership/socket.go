package ownership

import (
	"errors"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// Socket is a TCP connection that, once adopted, checks its incarnation's
// deadline before every write(2). It lies beneath TLS and every buffer of ours,
// and hides the connection's other ways to write.
type Socket struct {
	net.Conn
	tcp   *net.TCPConn
	raw   syscall.RawConn
	owner atomic.Pointer[Incarnation]
	// closing makes a second Close wait, as the first does, for a write in progress.
	closing sync.Mutex
}

// NewSocket wraps a connection, which must not be used directly afterwards.
func NewSocket(tcp *net.TCPConn) (*Socket, error) {
	raw, err := tcp.SyscallConn()
	return &Socket{Conn: tcp, tcp: tcp, raw: raw}, err
}

// Listener accepts a [*Socket] for each connection.
type Listener struct{ *net.TCPListener }

// Accept implements [net.Listener].
func (l Listener) Accept() (net.Conn, error) {
	tcp, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return NewSocket(tcp)
}

// Adopt ties socket to the incarnation: its writes are checked, and the fence resets it.
func (in *Incarnation) Adopt(socket *Socket) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if err := in.checkLocked(); err != nil {
		return err
	}
	if !socket.owner.CompareAndSwap(nil, in) && socket.owner.Load() != in {
		return errors.New("the socket belongs to another incarnation")
	}
	in.sockets[socket] = struct{}{}
	return nil
}

// Write checks again after each wait for room, which can outlast the lease.
func (s *Socket) Write(p []byte) (written int, err error) {
	waitErr := s.raw.Write(func(fd uintptr) (done bool) {
		for written < len(p) {
			if owner := s.owner.Load(); owner != nil {
				if err = owner.Check(); err != nil {
					return true
				}
			}
			n, errno := unix.Write(int(fd), p[written:])
			switch {
			case errno == nil:
				written += n
			case errors.Is(errno, unix.EAGAIN):
				return false
			case !errors.Is(errno, unix.EINTR):
				err = os.NewSyscallError("write", errno)
				return true
			}
		}
		return true
	})
	if err == nil {
		err = waitErr
	}
	return written, err
}

// Reset closes the socket and discards what the kernel has not yet sent.
func (s *Socket) Reset() {
	// Both fail only on a socket that is closed already.
	_ = s.tcp.SetLinger(0)
	_ = s.Close()
}

// Close implements [net.Conn].
func (s *Socket) Close() error {
	s.closing.Lock()
	defer s.closing.Unlock()
	err := s.tcp.Close()
	if owner := s.owner.Load(); owner != nil {
		owner.mu.Lock()
		defer owner.mu.Unlock()
		delete(owner.sockets, s)
	}
	return err
}
