package tmuxhost

import (
	"strings"
	"testing"
)

// What a Machine says of its tmux is taken as printed, and a server's name means one run of it.
func FuzzInstallationsAndServers(f *testing.F) {
	f.Add("/tmp/tmux-0/default\x00boot-id\x00LANG=C\x00/usr/bin/tmux\x00tmux 3.3a\x00next-3.7\nhook\x00/bin/x\x00\x00no server\x00")
	f.Add("0f8fad5b-d9cb:4242:1700000000")
	f.Fuzz(func(t *testing.T, text string) {
		for _, i := range parseInstallations(text) {
			printed := strings.Contains(text, "\x00"+i.binary+"\x00"+i.version+"\x00"+i.running)
			if !printed || strings.ContainsAny(i.running, " \n") || i.merit() == 4 && !i.expects(i.running) || len([]rune(i.complaint)) > 300 {
				t.Fatalf("got %+v", i)
			}
		}
		if boot, server, err := parseServer(text); err == nil {
			name := (&installation{boot: boot}).name(server)
			if sameBoot, same, err := parseServer(name); err != nil || sameBoot != boot || same != server || server.PID < 1 {
				t.Fatalf("%q became %q", text, name)
			}
		}
	})
}
