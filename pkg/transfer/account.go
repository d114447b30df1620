package transfer

import (
	"context"
	"time"

	"github.com/pkg/sftp"

	"github.com/owlmux/owlmux/pkg/target"
)

// keepWarm is how long an idle SFTP session is kept.
const keepWarm = 2 * time.Minute

// Account is the files of one login.
//
// Most sshds start SFTP through the login shell, whose start-up files can take
// far longer than a screenshot does. So one session is kept, and used again.
type Account struct {
	login *target.Target
	idle  chan *session
}

type session struct {
	files *sftp.Client
	// ctx ends with the session, whichever side ends it.
	ctx    context.Context
	hangUp context.CancelFunc
	expiry *time.Timer // runs while it is idle
}

// NewAccount does not touch the Machine.
func NewAccount(login *target.Target) *Account {
	return &Account{login: login, idle: make(chan *session, 1)}
}

// take gives up connecting when ctx ends.
func (a *Account) take(ctx context.Context) (s *session, err error) {
	select {
	case s = <-a.idle:
		if s.expiry.Stop() && s.ctx.Err() == nil {
			return s, nil
		}
	default:
	}
	s = &session{}
	s.ctx, s.hangUp = context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, s.hangUp)()
	if s.files, err = connect(s.ctx, a.login); err != nil {
		s.hangUp()
		return nil, err
	}
	s.expiry = time.AfterFunc(keepWarm, s.hangUp)
	s.expiry.Stop()
	go func() {
		_ = s.files.Wait()
		// It would hold a lost connection's buffers until it fired.
		s.expiry.Stop()
		s.hangUp()
	}()
	return s, nil
}

func (a *Account) keep(s *session) {
	s.expiry.Reset(keepWarm)
	select {
	case a.idle <- s:
	default:
		s.hangUp()
	}
}
