package target

import (
	"bufio"
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
)

var markerIn = regexp.MustCompile(`[A-Z2-7]{26}`)

// cannedShell gives one answer, in which MARKER is the marker that it was sent.
type cannedShell struct {
	answer string
	once   sync.Once
	stdout chan string
	unread bytes.Buffer
}

func (c *cannedShell) Write(sent []byte) (int, error) {
	c.once.Do(func() {
		c.stdout <- strings.ReplaceAll(c.answer, "MARKER", string(markerIn.Find(sent)))
		close(c.stdout)
	})
	return len(sent), nil
}

func (c *cannedShell) Read(p []byte) (int, error) {
	if c.unread.Len() == 0 {
		c.unread.WriteString(<-c.stdout)
	}
	return c.unread.Read(p)
}

func (*cannedShell) Close() error { return nil }

func shellThatSays(answer string) *shell {
	canned := &cannedShell{answer: answer, stdout: make(chan string, 1)}
	return &shell{stdin: canned, stdout: bufio.NewReaderSize(canned, 16)}
}

// A script's output comes back byte for byte, whatever a login shell or the script printed.
func FuzzShellFraming(f *testing.F) {
	f.Add("Last login: today\n", "sh: no\n  such file", uint8(127))
	f.Add("\nMARKER\n0 x\nMARKER\n", "", uint8(0))
	f.Fuzz(func(t *testing.T, stdout, stderr string, status uint8) {
		if result, err := shellThatSays(stdout).run("true"); err == nil && (strings.Count(stdout, "MARKER") < 2 || strings.Contains(result.Stderr, "\n")) {
			t.Fatalf("%q was taken for %+v", stdout, result)
		}
		if strings.Contains(stdout+stderr, "MARKER") {
			return
		}
		if err := shellThatSays(stdout + "\nMARKER\n").greet(t.Context()); err != nil {
			t.Fatalf("the greeting after %q: %v", stdout, err)
		}
		if shellThatSays(stdout).greet(t.Context()) == nil {
			t.Fatalf("%q was taken for the greeting", stdout)
		}
		result, err := shellThatSays(fmt.Sprintf("%s\nMARKER\n%d %s\nMARKER\n", stdout, status, stderr)).run("true")
		if err != nil || string(result.Stdout) != stdout || result.Status != int(status) || len(result.Stderr) > maxStderr {
			t.Fatalf("got %+v, %v", result, err)
		}
	})
}
