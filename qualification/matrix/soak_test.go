package matrix

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

var (
	soakSeed    = flag.Uint64("soak.seed", 1, "the seed of the random actions; it repeats each user's choices, not their timing")
	soakHazards = flag.Bool("soak.hazards", false, "on every version, let panes close during an attach, which can crash an old tmux")
)

const (
	users = 4
	// fewSessions is when a user who looks for one creates another instead.
	fewSessions = 6
)

// paneProgram is chosen by the pane's number. Users' keys end some too.
//
// Up to 3.6, tmux crashes if a pane closes at the very instant that a control client
// connects, or that its window's other pane closes. No client can prevent that. So there
// a closing pane locks the file $2 for a moment, and so does a tab that opens. Odd
// sessions have remain-on-exit, and their panes die at any instant.
const paneProgram = `n=${TMUX_PANE#%}
trap : INT QUIT
case $((n % 6)) in
0) timeout --foreground 0.$((n % 9 + 1)) yes flood ;;
1) sleep 0.$((n % 7)); seq 30000 ;;
2) printf '\033[?2004h'; for i in 1 2 3 4 5 6 7 8 9; do printf '\033]2;%s\007\a' $i; seq 2000; sleep 0.3; done ;;
3) ;;
*) cat ;;
esac
case $1$TMUX in apart*[02468])
	trap '' INT QUIT HUP
	exec 9<"$2"
	flock 9
	sleep 0.1 >/dev/null 2>&1 &
esac
`

// soak is one tmux server under several random users.
type soak struct {
	*testing.T
	ctx     context.Context
	stop    context.CancelFunc
	server  *rig.Server
	machine string
	tmux    *rig.Tmux
	program string
	// keyboard is held for a run of writing, or most writes would only be refused.
	keyboard sync.Mutex

	mu       sync.Mutex
	left     int
	mix      map[string]int
	refusals map[problem.Code]int
}

func TestRandomActionsNeverHarmTmux(t *testing.T) {
	t.Parallel()
	rig.EachVersion(t, func(t *testing.T, tmux *rig.Tmux) {
		keeper, received := tmux.NewRecorder("keeper", "")
		program := filepath.Join(tmux.Dir, "program")
		rig.Check(t, os.WriteFile(program, []byte(paneProgram), 0o600))
		timing, version := "apart", tmux.Format(keeper, "#{version}")
		if *soakHazards || version >= "3.7" {
			timing = "together"
		}
		tmux.Run("set", "-g", "default-command", fmt.Sprintf("exec sh %s %s %[1]s", program, timing))
		for _, hook := range []string{"after-new-session", "after-new-window"} {
			tmux.Run("set-hook", "-g", hook, "if -F '#{m:*[13579],#{session_id}}' 'set -w remain-on-exit on'")
		}
		events := []string{"client-attached", "pane-exited", "pane-died"}
		for _, event := range events {
			tmux.Run("set", "-g", "@"+event, "0", ";", "set-hook", "-g", event, fmt.Sprintf("set -gF @%s '#{e|+:#{@%[1]s},1}'", event))
		}
		const keeperState = "#{pid} #{pane_pid} #{window_panes} #{session_windows} #{window_width}x#{window_height} #{pane_dead}"
		kept, settings := tmux.Format(keeper, keeperState), settingsOf(tmux)

		total := rig.Either(400, 10_000)
		s := &soak{T: t, tmux: tmux, program: program, left: total, mix: map[string]int{}, refusals: map[problem.Code]int{}}
		s.server = rig.NewServer(t)
		s.machine = s.server.NewMachine("box", tmux).Name
		s.run()
		t.Logf("actions: %s", tally(s.mix))
		t.Logf("refusals: %s", tally(s.refusals))
		if tmux.PID() == 0 || tmux.Format(keeper, keeperState) != kept {
			t.Fatalf("tmux crashed, or the keeper changed, after %d actions", total-s.left)
		}
		if t.Failed() {
			return
		}

		rig.Eventually(t, "every client has left", func() bool { return tmux.Clients() == 0 })
		rig.WantEqual(t, "what the keeper read", received(), "")
		rig.WantEqual(t, "the buffers", tmux.Run("list-buffers"), "")
		rig.WantEqual(t, "the options, hooks and bindings", settingsOf(tmux), settings)
		for _, event := range events {
			count := rig.Must(strconv.Atoi(tmux.Run("show", "-gv", "@"+event)))(t)
			if t.Logf("%s: %d", event, count); count == 0 {
				t.Errorf("there was no %s", event)
			}
		}
		if refused := s.refusals[problem.NotWriter] + s.refusals[problem.ControlHeld]; refused > total/3 {
			t.Errorf("%d actions only met the writer rule", refused)
		}
	})
}

func (s *soak) run() {
	s.ctx, s.stop = context.WithCancel(s.Context())
	defer s.stop()
	var running sync.WaitGroup
	for i := range uint64(users) {
		running.Go(func() {
			// One that fails ends the others too.
			defer s.stop()
			(&user{soak: s, Rand: rand.New(rand.NewPCG(*soakSeed, i))}).live()
		})
	}
	running.Wait()
}

// holdClosings is a tab's side of what paneProgram describes.
func (s *soak) holdClosings() (release func()) {
	file := rig.Must(os.Open(s.program))(s)
	rig.Check(s, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	return func() { _ = file.Close() }
}

// count notes an action that tmux was sent, or that was refused with a reason.
func (s *soak) count(action string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mix[action]++
	if s.left--; s.left == 0 {
		s.stop()
	}
}

// refused allows what a race with a pane's exit or with another user can cause.
func (s *soak) refused(code problem.Code, detail any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals[code]++
	proper := []problem.Code{problem.NotWriter, problem.ControlHeld, problem.NotFound, problem.TmuxFailed, problem.Conflict, problem.Ended}
	if !slices.Contains(proper, code) {
		s.Errorf("%s: %v", code, detail)
		s.stop()
	}
}

// settingsOf leaves out what the test's own hooks set, and what tmux sets when a window is renamed.
func settingsOf(tmux *rig.Tmux) string {
	text := tmux.Run("show", "-s", ";", "show", "-gH", ";", "show", "-gwH", ";", "list-keys", ";", "show-environment", "-g")
	for _, pane := range list(tmux, "#{pane_id}", "list-panes", "-a") {
		// The pane may be exiting.
		if own, err := tmux.Try("show", "-H", "-t", pane, ";", "show", "-wH", "-t", pane, ";", "show", "-pH", "-t", pane); err == nil {
			text += "\n" + own
		}
	}
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		return slices.Contains([]string{"", "remain-on-exit on", "automatic-rename off"}, line) ||
			strings.HasPrefix(line, "@pane-") || strings.HasPrefix(line, "@client-") || strings.HasPrefix(line, "default-size")
	}), "\n")
}

func tally[K ~string](counts map[K]int) string {
	var parts []string
	sum := 0
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		parts, sum = append(parts, fmt.Sprintf("%s %d", key, counts[key])), sum+counts[key]
	}
	return fmt.Sprintf("%d (%s)", sum, strings.Join(parts, ", "))
}
