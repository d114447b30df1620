package tmuxhost

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAValveLosesNothingAndEndsWithItsInput(t *testing.T) {
	for name, programs := range map[string]map[string]string{
		"as usual": {},
		// A shell ends like this when it cannot fork.
		"its shell dies": {"sleep": "kill -9 $PPID", "dd": "echo 1+0 records in >&2"},
		"dd warns first": {"dd": `echo ld.so: cannot preload >&2; PATH=${PATH#*:} exec dd "$@"`},
	} {
		t.Run(name, func(t *testing.T) {
			dir, text := t.TempDir(), strings.Repeat("some output\n", 1000)
			for program, script := range programs {
				if err := os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
					t.Fatal(err)
				}
			}
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
			defer cancel()
			sh := exec.CommandContext(ctx, "/bin/sh", "-c", carrier(valveFor(120*time.Millisecond)))
			sh.Env, sh.Stdin, sh.WaitDelay = []string{"PATH=" + dir + ":" + os.Getenv("PATH")}, strings.NewReader(text), time.Second
			if got, err := sh.Output(); err != nil || string(got) != text {
				t.Errorf("%d of %d bytes passed: %v", len(got), len(text), err)
			}
		})
	}
}
