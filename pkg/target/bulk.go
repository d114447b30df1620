package target

import (
	"context"
	"errors"
	"io"

	"golang.org/x/crypto/ssh"
)

// ErrNoSubsystem says that sshd has no subsystem of that name.
var ErrNoSubsystem = errors.New("sshd refused the subsystem")

// stream is a program's standard input and output. Closing it ends the input, and kills nothing.
type stream struct {
	io.Reader
	io.Writer
	close func()
}

func (s stream) Close() error {
	s.close()
	return nil
}

// Subsystem starts one of sshd's subsystems on a connection for bulk data. Its
// output begins with whatever the login shell's start-up files print.
func (t *Target) Subsystem(name string) (io.ReadWriteCloser, error) {
	var s stream
	var stderr io.Reader
	var accepted bool
	session, done, err := t.bulk.open(func(session *ssh.Session) error {
		var errs [4]error
		s.Writer, errs[0] = session.StdinPipe()
		s.Reader, errs[1] = session.StdoutPipe()
		stderr, errs[2] = session.StderrPipe()
		// A refusal is no error here, since another connection would fare no better.
		accepted, errs[3] = session.SendRequest("subsystem", true, ssh.Marshal(struct{ Name string }{name}))
		return errors.Join(errs[:]...)
	})
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(io.Discard, stderr)
		done()
	}()
	s.close = closer(session)
	if !accepted {
		s.close()
		return nil, ErrNoSubsystem
	}
	return s, nil
}

// StartBulk is [Target.Start] on a connection for bulk data.
func (t *Target) StartBulk(ctx context.Context, script string) (io.ReadWriteCloser, error) {
	sh, err := t.startShell(ctx, &t.bulk)
	if err != nil {
		return nil, err
	}
	process := sh.become(script)
	return stream{process, process, sh.close}, nil
}
