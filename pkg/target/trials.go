package target

import (
	"context"
	"errors"
	"maps"
	"net"
	"sync"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
)

// Trials paces logins with keys that a host may not know yet. By default OpenSSH
// charges 5 s for each that fails, forgives a second each second, and above 15 s
// shuts out all of loopback, and with it the key that works. So a host gets one
// trial at a time, two failures, and then one each refusalRest.
type Trials struct {
	mu sync.Mutex
	// hosts goes by host key, since several Machines may share an sshd.
	hosts map[string]*hostTrials
}

type hostTrials struct {
	// over is nil unless a trial is under way.
	over     chan struct{}
	forgiven time.Time
}

// Prove is [Login.Prove] in its turn.
func (t *Trials) Prove(ctx context.Context, login Login, dial func() (net.Conn, error)) error {
	return t.run(ctx, string(login.HostKey.Marshal()), func() error { return login.Prove(ctx, dial) })
}

func (t *Trials) run(ctx context.Context, hostKey string, trial func() error) error {
	host, busy, err := t.begin(hostKey)
	for ; busy != nil; host, busy, err = t.begin(hostKey) {
		select {
		case <-busy:
		case <-ctx.Done():
			return problem.ErrBusy
		}
	}
	if err != nil {
		return err
	}
	err = trial()

	t.mu.Lock()
	defer t.mu.Unlock()
	host.forgiven = time.Now().Add(max(time.Until(host.forgiven), 0) + restAfter(err))
	close(host.over)
	host.over = nil
	return err
}

// restAfter is twice what OpenSSH charges for a trial, which is 1 s if that ends before any login.
func restAfter(outcome error) time.Duration {
	switch {
	case outcome == nil, errors.Is(outcome, problem.ErrLinkLost):
		return 0
	case errors.Is(outcome, errHostProved), problem.Is(outcome, problem.SSHDDown):
		return 2 * time.Second
	}
	return refusalRest
}

// begin takes the host's turn, or says what to wait for.
func (t *Trials) begin(hostKey string) (_ *hostTrials, busy <-chan struct{}, _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.hosts, func(_ string, h *hostTrials) bool { return h.over == nil && time.Now().After(h.forgiven) })
	if t.hosts == nil {
		t.hosts = map[string]*hostTrials{}
	}
	host := t.hosts[hostKey]
	if host == nil {
		host = &hostTrials{forgiven: time.Now()}
		t.hosts[hostKey] = host
	}
	if host.over != nil {
		return nil, host.over, nil
	}
	if wait := time.Until(host.forgiven) - refusalRest; wait > 0 {
		return nil, nil, problem.New(problem.RateLimited,
			"Logins on this host have just failed, and more could make its sshd shut out the credential that works, so none was tried. "+
				"Check its authorized_keys, and try again in %s.", problem.WholeSeconds(wait)).After(wait)
	}
	host.over = make(chan struct{})
	return host, nil, nil
}
