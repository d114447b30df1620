package rig

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/owlmux/owlmux/pkg/attention"
)

// Work prints for long enough to count as work.
const Work = `for i in 1 2 3 4; do echo "step $i"; sleep 1; done`

// Counted returns a program that stands for this tmux, for --tmux, and how often that has run.
func (m *Tmux) Counted() (binary string, runs func() int) {
	binary = filepath.Join(TempDir(m.t), "tmux")
	Check(m.t, os.WriteFile(binary+".runs", nil, 0o600))
	Check(m.t, os.WriteFile(binary, fmt.Appendf(nil, "#!/bin/sh\necho >>%s.runs\nexec %s \"$@\"\n", binary, m.Binary), 0o700))
	return binary, func() int { return bytes.Count(Must(os.ReadFile(binary+".runs"))(m.t), []byte("\n")) }
}

// WaitQuiet waits until tmux has had no output in a target's window for this many seconds.
func (m *Tmux) WaitQuiet(target string, seconds int) {
	m.t.Helper()
	Eventually(m.t, target+" is quiet", func() bool {
		return Must(strconv.Atoi(m.Format(target, "#{e|-:%s,#{window_activity}}")))(m.t) >= seconds
	})
}

// Card is a session as the overview has it, or the zero value.
func (s *Server) Card(machine, session string) attention.Session {
	s.t.Helper()
	sessions := Must(s.API.Overview(context.Background(), machine))(s.t).Sessions
	if i := slices.IndexFunc(sessions, func(card attention.Session) bool { return card.Name == session }); i >= 0 {
		return sessions[i]
	}
	return attention.Session{}
}

// WaitMark waits until a session is listed as needing a person for this reason, or with none as not needing one.
func (s *Server) WaitMark(machine, session string, reason attention.Reason) (card attention.Session) {
	s.t.Helper()
	if !HoldsInTime(func() bool {
		card = s.Card(machine, session)
		return card.Name == session && (card.NeedsYou == nil && reason == "" || card.NeedsYou != nil && card.NeedsYou.Reason == reason)
	}) {
		s.t.Fatalf("%s was never marked %q: %+v, %+v", session, reason, card, card.NeedsYou)
	}
	return card
}
