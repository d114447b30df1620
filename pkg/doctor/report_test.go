package doctor

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode"
)

func TestFailedPartsTheCauseFromTheFix(t *testing.T) {
	for said, want := range map[string][2]string{
		`sshd refused the login as "a. b; c". Check it; then retry.`: {`sshd refused the login as "a. b; c".`, "Check it; then retry."},
		"/a.b is damaged: EOF; restore it. Nothing was changed":      {"/a.b is damaged: EOF.", "Restore it."},
		"it is missing; install it\n  /bin has 15.":                  {"It is missing. /bin has 15.", "Install it."},
		"no advice": {"No advice.", ""},
	} {
		if c := Key.Failed(errors.New(said)); [2]string{c.Finding, c.Fix} != want {
			t.Errorf("%q became %+v", said, c)
		}
	}
}

func FuzzFailed(f *testing.F) {
	f.Add("tmux failed: \x1b]0;title\a\r\nok. Try \"again; now\\")
	f.Fuzz(func(t *testing.T, said string) {
		c := Tmux.Failed(errors.New(said))
		c.Machines = []string{said}
		text := Report{c}.String()
		if strings.Count(text, "\n") > 2 || strings.ContainsFunc(strings.ReplaceAll(text, "\n", ""), unicode.IsControl) {
			t.Fatalf("printed %q", text)
		}
	})
}

func TestAlongJoinsMachinesAndBlamesTheNearestFault(t *testing.T) {
	var r Report
	for i := range 10_000 {
		c := Tunnel.Fault("Away.").Advise("Start it.")
		c.Machines = []string{fmt.Sprint("m", i)}
		r = append(r, c)
	}
	r = append(r, Database.Fault("Unsafe."))
	const want = `data      not checked  Fix "database" first.
database  FAULT        Unsafe.
tunnel    FAULT        m0, m1, m2, m3 and 9996 more: Away.
          fix:         Start it.
sshd      not checked  Fix "tunnel" first.
key       not checked  Fix "tunnel" first.
`
	if got := r.Along(Data, Database, Tunnel, SSHD, Key).String(); got != want {
		t.Fatal(got)
	}
}
