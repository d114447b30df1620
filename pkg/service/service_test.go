package service

import (
	"encoding/xml"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const odd = `it's "100%h" $HOME\n; <&> é`

func oddService(system bool) Service {
	return Service{
		Program: "/opt/" + odd + "/owlmux-relay", State: "/srv/" + odd, Reads: []string{"/home/" + odd + ".pem"},
		System: system, Owner: &user.User{Uid: "1000", Username: "o'brien", HomeDir: "/home/o'brien"},
	}
}

// At the level "debug", systemd prints each unit as it understood it.
func TestSystemdReadsTheUnitsAsMeant(t *testing.T) {
	for scope, s := range map[string]Service{"--user": oddService(false), "--system": oddService(true)} {
		dir := t.TempDir()
		file := filepath.Join(dir, unitName(s))
		if err := os.WriteFile(file, []byte(systemd{}.definition(s)), 0o644); err != nil {
			t.Fatal(err)
		}
		verify := func(level string) string {
			cmd := exec.Command("systemd-analyze", scope, "verify", file)
			cmd.Env = append(os.Environ(), "XDG_RUNTIME_DIR="+dir, "SYSTEMD_LOG_LEVEL="+level)
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%s: %v\n%s", scope, err, out)
			}
			return string(out)
		}
		if complaints := verify("info"); strings.Contains(complaints, unitName(s)) {
			t.Errorf("%s: %s", scope, complaints)
		}
		// It shows a command line with a shell's escapes, and before $$ is reduced.
		want := []string{`run --state "/srv/it's \"100%h\" \$\$HOME\\n; <&> é"`}
		if s.System {
			want = append(want, "BindPaths: "+s.State+":"+s.State, "BindReadOnlyPaths: -"+s.Reads[0]+":"+s.Reads[0], "User: 1000")
		}
		understood := verify("debug")
		for _, text := range want {
			if !strings.Contains(understood, text) {
				t.Errorf("%s: systemd did not understand %s in:\n%s", scope, text, systemd{}.definition(s))
			}
		}
	}
}

func TestThePlistHoldsPathsAsText(t *testing.T) {
	for _, s := range []Service{oddService(false), oddService(true)} {
		var job struct {
			Keys      []string `xml:"dict>key"`
			Strings   []string `xml:"dict>string"`
			Arguments []string `xml:"dict>array>string"`
		}
		if err := xml.Unmarshal([]byte(launchd{}.definition(s)), &job); err != nil {
			t.Fatal(err)
		}
		keys, texts := []string{"Label", "ProgramArguments", "KeepAlive", "ProcessType"}, []string{s.Name(), "Interactive"}
		if s.System {
			keys, texts = append(keys, "UserName"), append(texts, "o'brien")
		}
		if !slices.Equal(job.Keys, keys) || !slices.Equal(job.Strings, texts) || !slices.Equal(job.Arguments, []string{s.Program, "run", "--state", s.State}) {
			t.Errorf("%+v", job)
		}
	}
}

func TestEachStateHasItsOwnName(t *testing.T) {
	s, seen := oddService(false), map[string]bool{}
	for i, state := range []string{"/home/o'brien/.local/state/owlmux-relay", "/a/owlmux-relay", "/b/owlmux-relay", "/a/b c", "/a/b-c", "/é", "/" + strings.Repeat("x", 255)} {
		s.State = state
		name := s.Name()
		if seen[name] || (name == "owlmux-relay") != (i == 0) || len(name) > 64 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
			t.Errorf("%s is named %q", state, name)
		}
		seen[name] = true
	}
}

// These come before any service manager is asked.
func TestRefusals(t *testing.T) {
	s := oddService(false)
	s.Owner.HomeDir = t.TempDir()
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.File()), 0o700), os.WriteFile(s.File(), []byte("[Unit]\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for state, want := range map[string]string{s.State: "left as it is", "/srv/x\nExecStartPre=/bin/true": "control characters"} {
		s.State = state
		if _, err := s.Install(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", state, err)
		}
	}
}
