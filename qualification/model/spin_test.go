package model

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

//go:embed ownership.pml
var source []byte

const sourceName = "ownership.pml"

// verifier is the program that spin generates for one setting of the model.
type verifier struct {
	t        *testing.T
	dir      string
	defines  []string
	liveness bool
}

// build takes the model's settings as in "L=4 ORDERS=1". Optimizing pays only for a long search.
func build(t *testing.T, settings string, optimize bool) *verifier {
	v := &verifier{t: t, dir: t.TempDir()}
	for setting := range strings.FieldsSeq(settings) {
		v.defines = append(v.defines, "-D"+setting)
	}
	v.liveness = slices.Contains(v.defines, "-DLIVENESS")
	rig.Check(t, os.WriteFile(filepath.Join(v.dir, sourceName), source, 0o600))
	v.run("spin", v.spinArgs("-a")...)

	// Every step touches shared state, so partial order reduction would gain nothing.
	flags := []string{"-w", "-DNOREDUCE", "-DNOFAIR", "-DMEMLIM=4096", "-o", "pan", "pan.c"}
	if !v.liveness {
		flags = append(flags, "-DSAFETY")
	}
	if optimize {
		flags = append(flags, "-O1")
	}
	v.run("gcc", flags...)
	return v
}

// spinArgs keeps statements unmerged (-o3), or a witness would count as reached once it had been tried.
func (v *verifier) spinArgs(action ...string) []string {
	return slices.Concat(v.defines, []string{"-o3"}, action, []string{sourceName})
}

func (v *verifier) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(v.t.Context(), program, args...)
	cmd.Dir = v.dir
	return cmd
}

func (v *verifier) run(program string, args ...string) string {
	v.t.Helper()
	output, err := v.command(program, args...).CombinedOutput()
	if err != nil {
		v.t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, output)
	}
	return string(output)
}

// search stops at the first error. Later options override the defaults.
func (v *verifier) search(options ...string) report {
	args := []string{"-m1000000", "-w22"}
	if v.liveness {
		args = append(args, "-a")
	}
	return report(v.run("./pan", append(args, options...)...))
}

// counterexample is the end of the run that a search rejected, and the state it led to.
func (v *verifier) counterexample() string {
	// spin's exit status only repeats that the run is wrong.
	output, _ := v.command("spin", v.spinArgs("-t", "-p")...).CombinedOutput()
	lines := strings.Split(string(output), "\n")
	return strings.Join(lines[max(len(lines)-200, 0):], "\n")
}

// report is what a search printed. Its exit status is 0 whatever it found.
type report string

var (
	cutShort         = regexp.MustCompile(`max search depth too small|out of memory|reached -DMEMLIM bound|Search not completed`)
	statesStored     = regexp.MustCompile(`(\S+) states, stored`)
	unreachedWitness = regexp.MustCompile(`(?m)^\t\S+, state \d+, "printf\('(.*)'\)"$`)
)

func (r report) says(text string) bool { return strings.Contains(string(r), text) }

func (r report) foundNoError() bool { return r.says("errors: 0\n") }

func (r report) exhaustive() bool {
	return r.says("Full statespace search") && !cutShort.MatchString(string(r))
}

func (r report) states() string {
	if match := statesStored.FindStringSubmatch(string(r)); match != nil {
		return match[1]
	}
	return "no"
}

// unreached lists the model's witnesses that no run came to.
func (r report) unreached() (witnesses []string) {
	_, section, _ := strings.Cut(string(r), "unreached in proctype Witness\n")
	section, _, _ = strings.Cut(section, "unreached in ")
	for _, match := range unreachedWitness.FindAllStringSubmatch(section, -1) {
		witnesses = append(witnesses, match[1])
	}
	return witnesses
}
