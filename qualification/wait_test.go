package qualification

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
)

// script is an agent that drives one Machine through the command line.
type script struct {
	*rig.Server
	t       *testing.T
	machine string
	tmux    *rig.Tmux
}

func (s script) in(t *testing.T) script { return script{s.In(t), t, s.machine, s.tmux.In(t)} }

func (s script) send(pane, keys string) { s.CLI(keys, "pane", "send", s.machine, pane).Succeeds() }

func (s script) wait(pane string, args ...string) *rig.Process {
	return s.StartCLI(append([]string{"pane", "wait", s.machine, pane}, args...)...)
}

// wantNew requires that the line which matches, since the last send, is this one.
func (s script) wantNew(pane, pattern, line string) {
	s.t.Helper()
	rig.WantEqual(s.t, "the match", s.wait(pane, "--since-send", "--pattern", pattern).Succeeds(), line+"\n")
}

func (s script) wantNothingNew(pane, pattern string) {
	s.t.Helper()
	rig.WantEqual(s.t, "the status for "+pattern, s.wait(pane, "--since-send", "--pattern", pattern, "--timeout", "0").Wait(), 2)
}

// run sends a command, and returns once it has ended, having asked OwlMux nothing more.
func (s script) run(pane, command string) {
	s.t.Helper()
	done := fmt.Sprint(time.Now().UnixNano())
	s.send(pane, command+`; printf '\033]2;%s\033\\' `+done+"\n")
	rig.Eventually(s.t, command+" ends", func() bool { return s.tmux.Format(pane, "#{pane_title}") == done })
}

func (s script) create(args ...string) (session tmuxhost.Session) {
	s.t.Helper()
	rig.Check(s.t, json.Unmarshal([]byte(s.CLI("", append([]string{"sessions", "new", s.machine}, args...)...).Succeeds()), &session))
	return session
}

func TestScripts(t *testing.T) {
	t.Parallel()
	server := rig.NewServer(t)
	// Its waits would be counted on a shared server.
	defer startLongWaits(t, rig.NewServer(t))()
	rig.EachVersion(t, func(t *testing.T, tmux *rig.Tmux) {
		s := script{server.In(t), t, filepath.Base(tmux.Dir), tmux}
		s.NewMachine(s.machine, tmux)
		tmux.NewShell("first")
		for name, test := range map[string]func(script){
			"a new session is exactly as asked":       newSessionIsAsAsked,
			"nothing after a send is missed":          nothingIsMissed,
			"what came before a send is ignored":      oldTextIsIgnored,
			"what a pager covered stays old":          coveredTextStaysOld,
			"a full history loses no place":           fullHistoryKeepsThePlace,
			"waits are bounded":                       waitsAreBounded,
			"quiet comes after the last output":       quietFollowsOutput,
			"the status tells how it ended":           statusTellsTheEnd,
			"a wait disturbs nothing, and leaves too": waitDisturbsNothing,
		} {
			t.Run(name, func(t *testing.T) { test(s.in(t)) })
		}
		restartedTmuxIsAnotherPane(s)
	})
}

// startLongWaits starts two that do not fit in a request, which ends after 20 s. Other tests fill that time.
func startLongWaits(t *testing.T, server *rig.Server) (finish func()) {
	tmux := rig.NewTmux(t)
	pane := tmux.NewShell("still")
	server.NewMachine("patient", tmux)
	quiet := server.StartCLI("pane", "wait", "patient", pane, "--quiet", "21s")
	answer := make(chan workspace.WaitResult, 1)
	go func() {
		defer close(answer)
		answer <- server.WaitOnce("patient", workspace.WaitRequest{Target: pane, Pattern: "never", Timeout: 600})
	}()
	return func() {
		quiet.Succeeds()
		rig.WantEqual(t, "the outcome of one request", (<-answer).Outcome, workspace.Pending)
	}
}

func newSessionIsAsAsked(s script) {
	t, tmux := s.t, s.tmux
	// An old tmux prefers the size of any native client.
	native := tmux.AttachNative("first", 80, 24)
	defer func() {
		native.Run("kill-server")
		// A detach in the instant of the next test's attach could crash tmux.
		rig.Eventually(t, "the native client leaves", func() bool { return tmux.Run("list-clients", "-F", "#{?client_control_mode,,x}") == "" })
	}()
	const odd = `it's #{pid} ##[x] #(touch ran) $HOME;`
	dir := filepath.Join(rig.Must(filepath.EvalSymlinks(tmux.Dir))(t), odd)
	rig.Check(t, os.Mkdir(dir, 0o700))
	words := []string{odd, "", "a,b", "--", "-x", ";", "two\nlines"}
	created := s.create(append([]string{"#{pid} 新", "--dir", dir + "\r\n", "--cols", "101", "--rows", "31", "--",
		"sh", "-c", `printf '%s|' "$PWD" "$@" >args; echo written; exec cat`, "sh"}, words...)...)
	rig.WantEqual(t, "the name", created.Name, "#{pid} 新")
	rig.WantEqual(t, "the session", tmux.Format(created.Pane.String(), "#{session_id} #{window_width}x#{window_height}"), created.ID.String()+" 101x31")
	// An attach in the instant in which a short command ends would crash tmux.
	rig.WantEqual(t, "its last attach", tmux.Format(created.Pane.String(), "#{?session_last_attached,some,none}"), "none")
	rig.WantEqual(t, "its window's options", tmux.Run("show-options", "-w", "-t", created.Pane.String()), "")
	s.wait(created.Pane.String(), "--pattern", "written").Succeeds()
	rig.WantEqual(t, "the arguments", string(rig.Must(os.ReadFile(filepath.Join(dir, "args")))(t)), dir+"|"+strings.Join(words, "|")+"|")

	unnamed := s.create("--", "echo $((6*7)) '#{pid}'; exec cat")
	rig.WantEqual(t, "one word goes to a shell", s.wait(unnamed.Name, "--pattern", "42").Succeeds(), "42 #{pid}\n")

	s.CLI("", "sessions", "new", s.machine, "lost", "--dir", dir+"/missing").Fails("no directory", "[not_found]")
	s.CLI("", "sessions", "new", s.machine, "lost", "make").Fails("unexpected argument make")
	_, err := s.API.NewSession(t.Context(), s.machine, api.NewSession{Name: "lost", Command: []string{"cat\x00"}})
	rig.WantProblem(t, err, problem.Invalid)
	if _, err := tmux.Try("has-session", "-t", "=lost"); err == nil {
		t.Fatal("a refused session was created")
	}
}

func nothingIsMissed(s script) {
	pane := s.tmux.NewShell("missed")
	s.run(pane, "echo early $((1+1)); seq 900")
	s.wantNew(pane, `^early \d$`, "early 2")

	s.send(pane, "printf 'from %0200d to\\n' 7\n")
	s.wantNew(pane, `^from 0+7 to$`, fmt.Sprintf("from %0200d to", 7))

	waiting := s.wait(pane, "--pattern", `^exit=(\d+)\nlast$`, "--json")
	s.WaitWaits(1)
	s.send(pane, "seq 700; echo exit=$((40+2)); echo last; seq 700\n")
	var result workspace.WaitResult
	rig.Check(s.t, json.Unmarshal([]byte(waiting.Succeeds()), &result))
	rig.WantEqual(s.t, "the result", fmt.Sprint(result.Outcome, result.Pane, result.Groups), "matched"+pane+" [42]")
}

func oldTextIsIgnored(s script) {
	pane := s.tmux.NewShell("again")
	s.wait(pane, "--since-send", "--pattern", "x").Fails("No `pane send`")
	s.run(pane, `tests() { read -p 'Go? '; seq 100 160; echo "passed $REPLY"; }`)
	for _, answer := range []string{"a", "a", "b"} {
		s.send(pane, "tests\n")
		s.wantNew(pane, `^Go\? $`, "Go? ")
		s.wantNothingNew(pane, "passed")
		s.send(pane, answer+"\n")
		s.wantNew(pane, "passed", "passed "+answer)
		s.wantNothingNew(pane, `Go\? `)
	}

	s.run(pane, "printf '%0300d\\n' 0; echo before $((1+1))")
	s.run(pane, "echo after $((1+1))")
	s.tmux.Run("resize-window", "-t", pane, "-x", "33", "-y", "20")
	s.wantNew(pane, `(before|after) 2`, "after 2")

	s.run(pane, `printf '\033[H\033[2J\033[3J'; echo cleared $((1+1))`)
	s.wantNew(pane, "cleared 2", "cleared 2")
}

func fullHistoryKeepsThePlace(s script) {
	pane := s.tmux.NewShell("full")
	s.run(pane, "seq 2500")
	for round := range 5 {
		s.run(pane, fmt.Sprintf("echo round $((%d)); seq %d", round, 170+round*290))
		s.wantNew(pane, `^round \d`, fmt.Sprint("round ", round))
	}
}

func quietFollowsOutput(s script) {
	pane := s.tmux.NewShell("quiet")
	s.tmux.Run("split-window", "-d", "-t", pane, "while :; do echo $((n+=1)); sleep 0.1; done")
	s.send(pane, "for i in $(seq 25); do echo $i; sleep 0.05; done; echo over $((1+1))\n")
	rig.WantEqual(s.t, "the output", s.wait(pane, "--quiet", "1s").Succeeds(), "")
	if screen := s.tmux.Screen(pane); !strings.Contains(screen, "over 2") {
		s.t.Fatalf("it was quiet too soon:\n%s", screen)
	}
	s.tmux.Run("kill-session", "-t", pane)
}

func statusTellsTheEnd(s script) {
	t, pane := s.t, s.tmux.NewShell("ends")
	rig.WantEqual(t, "on the timeout", s.wait(pane, "--pattern", "never", "--timeout", "200ms").Wait(), 2)
	rig.WantEqual(t, "for no pane", s.wait("%999", "--quiet", "1s").Wait(), 4)
	rig.WantEqual(t, "for no Machine", s.CLI("", "pane", "wait", "nowhere", pane, "--quiet", "1s").Wait(), 1)
	s.wait(pane, "--pattern", "(").Fails("missing closing )", "[invalid]")
	s.wait(pane, "--pattern", "a|").Fails("empty pane")
	s.wait(pane, "--pattern", strings.Repeat("a", 1025)).Fails("1024 bytes", "[too_large]")
	s.wait(pane, "--quiet", "2s", "--timeout", "1s").Fails("longer --timeout", "[invalid]")
	s.wait(pane, "--pattern", "a", "--timeout=-1s").Fails("[invalid]")
	_, err := s.API.Wait(t.Context(), s.machine, workspace.WaitRequest{Pattern: "a", Resume: "e30"})
	rig.WantProblem(t, err, problem.Invalid)

	s.tmux.Run("set", "-p", "-t", pane, "remain-on-exit", "on")
	waiting := s.wait(pane, "--pattern", "never")
	s.WaitWaits(1)
	s.send(pane, "exit 7\n")
	rig.WantEqual(t, "once it has exited", waiting.Wait(), 3)
	s.tmux.Run("kill-session", "-t", pane)

	pane = s.tmux.NewShell("vanishes")
	waiting = s.wait("vanishes", "--pattern", "never")
	s.WaitWaits(1)
	// By now the wait asks only the short question, which must not crash tmux 3.2a.
	s.tmux.WaitQuiet(pane, 2)
	s.tmux.Run("kill-session", "-t", pane)
	rig.WantEqual(t, "once it has gone", waiting.Wait(), 4)
	s.tmux.Run("has-session", "-t", "first")
}

func waitDisturbsNothing(s script) {
	t, tmux := s.t, s.tmux
	pane := tmux.NewSession("rings", `printf 'rang\a'; exec cat`)
	rig.Eventually(t, "the bell flag is up", func() bool { return tmux.Format(pane, "#{window_bell_flag}") == "1" })
	const state = "#{window_bell_flag} #{window_width}x#{window_height} #{session_attached} #{session_last_attached}"
	before := tmux.Format(pane, state)
	writer := s.Attach(s.machine, "first")
	writer.TakeOver(0, 0)
	defer writer.Close()

	s.wait(pane, "--pattern", "rang").Succeeds()
	waiting := s.wait(pane, "--pattern", "never")
	s.WaitWaits(1)
	writer.Type("%0", "echo still $((1+1))\r")
	writer.WaitText("%0", "still 2")
	rig.WantEqual(t, "tmux's state", tmux.Format(pane, state), before)
	writer.Send(api.Request{Type: "release"})
	writer.WaitControl(workspace.Free)
	waiting.Kill()
	s.WaitWaits(0)
}

func waitsAreBounded(s script) {
	ctx, leave := context.WithCancel(s.t.Context())
	var waits sync.WaitGroup
	request := workspace.WaitRequest{Target: "first", Pattern: "never", Timeout: 600}
	for range 64 {
		waits.Go(func() { _, _ = s.API.Wait(ctx, s.machine, request) })
	}
	s.WaitWaits(64)
	s.wait("first", "--quiet", "1ms").Fails("64 waits", "[too_large]")
	leave()
	waits.Wait()
	s.WaitWaits(0)
}

// A pane of a new tmux can have the old one's id.
func restartedTmuxIsAnotherPane(s script) {
	t, machine, tmux, pane := s.t, s.machine, s.tmux, "%0"
	request := workspace.WaitRequest{Target: pane, Pattern: "hello"}
	request.Resume = s.WaitOnce(machine, request).Resume
	tmux.Kill()
	rig.WantEqual(t, "the new pane", tmux.NewSession("first", "echo hello; exec cat"), pane)
	tmux.WaitFor(pane, "hello")
	rig.WantEqual(t, "the outcome", s.WaitOnce(machine, request).Outcome, workspace.Gone)
}

// What a pager or an editor covers is as old when it shows again.
func coveredTextStaysOld(s script) {
	pane := s.tmux.NewShell("covered")
	s.run(pane, `pager() { printf '\033[?1049h\033[Hpage %d' 1; read; printf '\033[?1049l'; return $1; }; echo exit=$?`)

	s.send(pane, "pager 1; echo exit=$?\n")
	s.tmux.WaitFor(pane, "page 1")
	waiting := s.wait(pane, "--since-send", "--pattern", `^exit=\d`)
	s.WaitWaits(1)
	s.tmux.Run("send-keys", "-t", pane, "Enter")
	rig.WantEqual(s.t, "after a look at the pager", waiting.Succeeds(), "exit=1\n")

	s.send(pane, "pager 2; echo exit=$?\n")
	s.wantNew(pane, `page \d`, "page 1")
	s.send(pane, "\n")
	s.wantNew(pane, `^exit=\d`, "exit=2")
}
