package relay

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// No state and no --sshd leads anywhere but to loopback, and no text passes for a fingerprint that it does not hold.
func FuzzStateAndFlags(f *testing.F) {
	const digest = "uNiVztksCsDhcc0u9e8BujQXVUpKZIDTMczCvj3tD2s"
	for _, seed := range []string{
		`{"version":1,"server":"https://owl.example","sshd":"[::1]:22","machine":"0f8fad5b-d9cb-469f-a165-70867728950e","seed":"` + digest + `="}`,
		" LocalHost:22\r\n", "[::ffff:127.0.0.1]:22", "256 sha256:" + digest + "= host (ED25519)",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if sshd, err := parseSSHD(text); err == nil && (!sshd.Addr().IsLoopback() || sshd.Port() == 0) {
			t.Fatalf("%q leads to %s", text, sshd)
		}
		if sameFingerprint(text, "SHA256:"+digest) && !strings.Contains(text, digest) {
			t.Fatalf("%q passed for the fingerprint", text)
		}
		if err := os.WriteFile(filepath.Join(dir, stateFile), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		state, err := Load(dir)
		if err != nil {
			return
		}
		if dialer, err := state.dialer(nil); err != nil || !dialer.SSHD.Addr().IsLoopback() {
			t.Fatalf("%+v leads to %s, %v", state, dialer.SSHD, err)
		}
		if err := state.save(dir); err != nil {
			t.Fatal(err)
		}
		if again, err := Load(dir); err != nil || !reflect.DeepEqual(again, state) {
			t.Fatalf("%+v was saved as %+v, %v", state, again, err)
		}
	})
}
