package target

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/owlmux/owlmux/pkg/problem"
)

// FuzzTrialsStayUnderPenalties starts a trial for each byte, and keeps OpenSSH's account of the failures.
func FuzzTrialsStayUnderPenalties(f *testing.F) {
	f.Add(make([]byte, 20))
	f.Add([]byte("\x00\x00\x01\x02\x03\x24\x28\x04\x04\x04\x29\x00\x2a\xf0\x00\x00\x00\x14\x14\x14\x14\x14\x14"))
	f.Fuzz(func(t *testing.T, steps []byte) {
		synctest.Test(t, func(t *testing.T) {
			var (
				trials  Trials
				running sync.WaitGroup
				penalty [2]time.Time
			)
			for _, step := range steps[:min(len(steps), 100)] {
				time.Sleep(time.Duration(step>>2) * time.Second)
				host, succeeds := step&1, step&2 != 0
				running.Go(func() {
					err := trials.run(t.Context(), string(host), func() error {
						if time.Sleep(300 * time.Millisecond); succeeds {
							return nil
						}
						owed := max(time.Until(penalty[host]), 0) + 5*time.Second
						// The last 5 s are left to the server's usual login, should that fail too.
						if penalty[host] = time.Now().Add(owed); owed > 10*time.Second {
							t.Errorf("sshd's penalty stands at %s", owed)
						}
						return problem.New(problem.SSHDenied, "no")
					})
					if wait := problem.From(err).Wait(); problem.Is(err, problem.RateLimited) && (wait <= 0 || wait > refusalRest) {
						t.Errorf("told to wait %s", wait)
					}
				})
			}
			running.Wait()
			time.Sleep(refusalRest)
			if err := trials.run(t.Context(), "\x00", func() error { return nil }); err != nil {
				t.Errorf("after a rest: %v", err)
			}
		})
	})
}
