package tunnel

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/owlmux/owlmux/pkg/problem"
)

// maxFrame bounds the buffer that yamux keeps for as long as a link lasts.
const maxFrame = 64 << 10

var errSSHDDown = problem.New(problem.SSHDDown, "The relay is connected, but sshd on the Machine does not answer. Start sshd there.")

// Dial opens a connection to sshd. It does not wait for the relay: if sshd is
// down, the first read says so.
func (l *Link) Dial() (net.Conn, error) { return l.dial(firstWindow) }

// DialBulk is Dial for a connection that must keep no key waiting on a slow link.
func (l *Link) DialBulk() (net.Conn, error) { return l.dial(minBulkWindow) }

func (l *Link) dial(least int) (net.Conn, error) {
	stream, err := l.session.OpenStream()
	if err != nil {
		return nil, err
	}
	if least < firstWindow {
		// yamux adds credit modulo 2³², so this takes back what would be a second of queue at 2 Mbit/s.
		// None of that has been used: sshd only greets until we have spoken.
		l.conn.grant(stream.StreamID(), uint32(least-firstWindow))
	}
	s := &sshdStream{Stream: stream, link: l, in: flow{least: least, lag: 2}, out: flow{least: least, lag: 1}, granted: int64(least)}
	s.roomier.L = &s.mu
	return s, nil
}

// sshdStream is a node's end of a stream. It paces both directions: its writes
// by waiting, and the relay's by the credit that it grants in yamux's place.
type sshdStream struct {
	*yamux.Stream
	link     *Link
	answered atomic.Bool

	mu      sync.Mutex
	roomier sync.Cond
	in, out flow
	granted int64
}

func (s *sshdStream) Read(p []byte) (int, error) {
	if !s.answered.Load() {
		var status [1]byte
		if _, err := io.ReadFull(s.Stream, status[:]); err != nil {
			return 0, problem.ErrLinkLost
		}
		if status[0] != sshdAnswered {
			return 0, errSSHDDown
		}
		s.answered.Store(true)
	}
	n, err := s.Stream.Read(p)
	s.mu.Lock()
	probe, due := s.in.move(n, time.Now())
	s.unlockAndGrant()
	if due {
		go s.measure(&s.in, probe)
	}
	return n, err
}

func (s *sshdStream) unlockAndGrant() {
	window := int64(s.in.window())
	credit := s.in.moved + window - s.granted
	if credit < window/4 {
		s.mu.Unlock()
		return
	}
	s.granted += credit
	s.mu.Unlock()
	s.link.conn.grant(s.StreamID(), uint32(credit))
}

func (s *sshdStream) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		s.mu.Lock()
		for s.wake(time.Now()); s.out.room() == 0; {
			s.roomier.Wait()
		}
		n := min(len(p)-written, s.out.room(), maxFrame)
		probe, due := s.out.move(n, time.Now())
		s.unlockAndGrant()
		n, err = s.Stream.Write(p[written : written+n])
		if written += n; due {
			go s.measure(&s.out, probe)
		}
	}
	return written, err
}

// wake comes before a write. A read would not do for the incoming flow: how long
// its bytes were on their way is unknown, so they would seem to have taken no time.
func (s *sshdStream) wake(now time.Time) {
	quickest, stale := s.link.distance.recall(now)
	if stale {
		go s.link.ping()
	}
	for _, f := range []*flow{&s.in, &s.out} {
		if f.rested(now, staleAfter) {
			f.restart(now, quickest)
		}
	}
	if s.out.rested(now, minQueue) {
		s.out.resume(now)
	}
}

func (s *sshdStream) measure(f *flow, p probe) {
	took, quickest := s.link.ping()
	s.mu.Lock()
	defer s.unlockAndGrant()
	// The answer comes after all that was written before the ping, and all that the relay sent before it.
	delivered := progress{p.moved, time.Now()}
	if f == &s.in {
		delivered.bytes = f.moved
	}
	f.answer(p, delivered, took, quickest)
	s.roomier.Broadcast()
}

// Close also ends a blocked read, which yamux's half-close would not.
func (s *sshdStream) Close() error {
	return errors.Join(s.Stream.Close(), s.SetDeadline(time.Now()))
}
