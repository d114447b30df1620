package transfer

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/pkg/sftp"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/target"
)

const (
	// subsystemTimeout is how long start-up files may run before they count as having taken over.
	subsystemTimeout = 3 * time.Second
	serverTimeout    = 30 * time.Second
)

// runServer prints a line first, as the sign that it has been read.
const runServer = `echo
for server in /usr/lib/openssh /usr/libexec/openssh /usr/lib/ssh /usr/libexec /usr/libexec/ssh /usr/local/libexec; do
	[ ! -x "$server/sftp-server" ] || exec "$server/sftp-server"
done`

var errNoSFTP = problem.New(problem.SFTPMissing,
	`The Machine's sshd offers no working SFTP. Put the line "Subsystem sftp internal-sftp" in its sshd_config, in place of any other for sftp, and reload sshd.`)

// connect opens an SFTP session that lasts as long as ctx.
func connect(ctx context.Context, account *target.Target) (*sftp.Client, error) {
	server, err := account.Subsystem("sftp")
	if errors.Is(err, target.ErrNoSubsystem) {
		return nil, errNoSFTP
	}
	if err != nil {
		return nil, err
	}
	if files, err := greet(ctx, server, subsystemTimeout); err == nil {
		return files, nil
	}

	// A start-up file read our greeting, or ran something else. A shell gets past both.
	if server, err = account.StartBulk(ctx, runServer); err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if _, err := server.Read(make([]byte, 1)); err != nil {
		return nil, err
	}
	return greet(ctx, server, serverTimeout)
}

// greet closes server if it fails, and otherwise when ctx ends.
func greet(ctx context.Context, server io.ReadWriteCloser, timeout time.Duration) (*sftp.Client, error) {
	context.AfterFunc(ctx, func() { _ = server.Close() })
	answered := make(chan *sftp.Client, 1)
	go func() {
		// Concurrent reads would take a short one, which is usual under /proc, for the end.
		files, _ := sftp.NewClientPipe(&afterChatter{Reader: bufio.NewReader(server)}, server, sftp.UseConcurrentReads(false), sftp.UseConcurrentWrites(true))
		answered <- files
	}()
	select {
	case files := <-answered:
		if files != nil {
			return files, nil
		}
	case <-time.After(timeout):
	case <-ctx.Done():
	}
	_ = server.Close()
	return nil, errNoSFTP
}

// afterChatter drops what start-up files print ahead of the server's first packet.
type afterChatter struct {
	*bufio.Reader
	found bool
}

func (r *afterChatter) Read(b []byte) (int, error) {
	for !r.found {
		// A length under 64 KiB, the type SSH_FXP_VERSION, and the version 3.
		head, err := r.Peek(9)
		if err != nil {
			return 0, err
		}
		if r.found = string(head[:2]) == "\x00\x00" && string(head[4:]) == "\x02\x00\x00\x00\x03"; !r.found {
			_, _ = r.Discard(1)
		}
	}
	return r.Reader.Read(b)
}

// refused tells the Machine's "no" from a broken link. SFTP says little about why.
func refused(err error) bool {
	_, status := errors.AsType[*sftp.StatusError](err)
	return status || errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission)
}
