package tmuxctl_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/owlmux/owlmux/tmuxctl"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Create a session with a plain tmux process, attach to it, type, and read the answer.
func Example() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	tmux := func(args ...string) *exec.Cmd {
		cmd := exec.Command("tmux", append([]string{"-u", "-S", filepath.Join(dir, "socket"), "-f", os.DevNull}, args...)...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "SHELL=/bin/sh", "HOME=" + dir}
		return cmd
	}
	defer func() { _ = tmux("kill-server").Run() }()

	script := must(tmuxctl.NewSession("demo", 80, 24, tmuxctl.Program{}).Script())
	create := tmux("start-server", ";", "source-file", "-")
	create.Stdin = strings.NewReader(script.Input)
	created := must(script.Result(must(create.Output())))

	control := tmux(tmuxctl.AttachArgs(created.Server, created.Session.ID)...)
	stdin, stdout := must(control.StdinPipe()), must(control.StdoutPipe())
	if err := control.Start(); err != nil {
		panic(err)
	}
	var output string
	answered := make(chan struct{}, 1)
	client := tmuxctl.NewClient(struct {
		io.Reader
		io.Writer
	}{stdout, stdin}, tmuxctl.NewGate(), func(n tmuxctl.Notification) {
		if n, ok := n.(tmuxctl.Output); ok && !strings.Contains(output, "is 42") {
			if output += string(n.Data); strings.Contains(output, "is 42") {
				answered <- struct{}{}
			}
		}
	})

	pane := tmuxctl.Target{Session: created.Session.ID, Pane: created.Session.Pane}
	must(tmuxctl.SendKeys(pane, []byte("echo it is $((6*7))\r")).Do(ctx, client))
	<-answered
	rows := must(tmuxctl.CaptureText(pane, 0).Do(ctx, client))
	fmt.Println(created.Session.Name, pane.Pane, len(rows), strings.Contains(strings.Join(rows, "\n"), "it is 42"))

	stdin.Close()
	<-client.Done()
	_ = control.Wait()
	// Output: demo %0 24 true
}

func ExampleParseLayout() {
	layout := must(tmuxctl.ParseLayout("5e1b,80x24,0,0{40x24,0,0,0,39x24,41,0[39x12,41,0,1,39x11,41,13,2]}"))
	for pane := range layout.Panes() {
		fmt.Printf("%s is %dx%d at %d,%d\n", pane.Pane, pane.Cols, pane.Rows, pane.X, pane.Y)
	}
	// Output:
	// %0 is 40x24 at 0,0
	// %1 is 39x12 at 41,0
	// %2 is 39x11 at 41,13
}

func ExampleQuote() {
	fmt.Println(tmuxctl.Quote("a; b"))
	// Output: "a\073\040b"
}
