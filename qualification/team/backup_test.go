package team

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/qualification/rig"
)

// The fixture was written by the first OwlMux that could, and is never written again.
const (
	fixture       = "testdata/format1.backup"
	fixtureSecret = "the-secret-of-the-format-1-fixture"
	fixtureKey    = "the-api-key-of-the-format-1-fixture"
)

func readFile(t *testing.T, path ...string) string {
	return string(rig.Must(os.ReadFile(filepath.Join(path...)))(t))
}

func names(t *testing.T, dir string) (all []string) {
	for _, entry := range rig.Must(os.ReadDir(dir))(t) {
		all = append(all, entry.Name())
	}
	return all
}

func TestEveryMachineReconnectsAfterBackupWipeAndRestore(t *testing.T) {
	t.Parallel()
	tmux := rig.NewTmux(t)
	pane, received := tmux.NewRecorder("work", "")
	s, local := rig.NewLocalServer(t, tmux)
	rig.Check(t, os.MkdirAll(s.Data+"/acme/certificates", 0o700))
	rig.Check(t, os.WriteFile(s.Data+"/acme/certificates/key", []byte("kept"), 0o600))
	s.CLI("", "machines", "rename", local, "desk").Succeeds()
	s.NewMachine("one", tmux)
	s.NewMachine("two", tmux)
	callers := []string{
		s.API.Key, issue(t, s, "ada", access.Viewer), remember(t, s, s.API.Key).secret(),
		rig.Must(s.API.AddLink(t.Context(), "one", api.NewLink{Session: "work"}))(t).Token,
	}
	typist := s.Attach("one", "work")
	typist.TakeOver(0, 0)
	machines, history := rig.Must(s.API.Machines(t.Context()))(t), story(t, s, audit.Filter{})
	// A file that is new here must be carried by a backup, or be made again by a start.
	rig.WantEqual(t, "the data directory", strings.Join(names(t, s.Data), " "), "acme address api-key lock postgres relay secret sshd")

	backups, secret := rig.TempDir(t), readFile(t, s.Data, "secret")
	for _, script := range rig.Manual(t, "docs/operations.md", "Backing up", "sh", "/var/lib/owlmux", s.Data, "/var/backups", backups) {
		made := rig.Script(t, nil, "", script)
		made.Succeeds()
		made.WaitFor("Machines: 3")
		made.WaitFor(filepath.Join(s.Data, "secret"))
	}
	rig.WantEqual(t, "files", len(names(t, backups)), 2)
	rig.WantEqual(t, "the mode", rig.Must(os.Stat(backups+"/owlmux.backup"))(t).Mode(), 0o600)
	typist.Type(pane, "0")
	rig.WaitReceived(t, received, "0")
	s.CLI("", "restore", backups+"/owlmux.backup").Fails("another server is using")

	s.Interrupt()
	rig.Check(t, os.RemoveAll(s.Data))
	restore := rig.Manual(t, "docs/operations.md", "Restoring", "sh",
		"-o owlmux -g owlmux", "-o "+rig.Account(t), "/var/lib/owlmux", s.Data, "/var/backups", backups)
	rig.Script(t, []string{"OWLMUX_SECRET=" + secret}, "", restore[0]).Succeeds()
	rig.WantEqual(t, "an automatic certificate's key", readFile(t, s.Data, "acme/certificates/key"), "kept")
	s.Start()

	rig.WantEqual(t, "Machines", len(rig.Must(s.API.Machines(t.Context()))(t)), 3)
	for i, before := range machines {
		s.WaitOnline(before.Name, before.Epoch)
		rig.WantEqual(t, "the id of "+before.Name, s.Machine(before.Name).ID, before.ID)
		s.CLI(fmt.Sprint(i+1), "pane", "send", before.Name, "work").Succeeds()
	}
	rig.WaitReceived(t, received, "0123")
	since, kept := strings.CutPrefix(story(t, s, audit.Filter{}), history+", system:backup.restore")
	if !kept || strings.Contains(since, "machine.") || strings.Contains(since, "key.") {
		t.Fatalf("the audit was %q, and is %q", history, since)
	}
	for _, caller := range callers {
		tab := s.Dial()
		tab.Ask(caller, "one", s.Session("one", "work").Identity)
		tab.WaitLive()
	}
}

func TestRestoreRefusesAndChangesNothing(t *testing.T) {
	t.Parallel()
	parent, whole := rig.TempDir(t), readFile(t, fixture)
	data, right := filepath.Join(parent, "data"), []string{"OWLMUX_SECRET=" + fixtureSecret}
	restore := func(env []string, file string) *rig.Process {
		return rig.Run(t, env, file, "owlmux-server", "restore", "-", "--data", data)
	}
	rig.WantUntouched(t, parent, func() {
		restore(nil, whole).Fails("put that in OWLMUX_SECRET")
		restore([]string{"OWLMUX_SECRET=another"}, whole).Fails("does not open this backup", "when the backup was made")
		restore(right, whole[:len(whole)-1]).Fails("cut short", "copy it again")
		restore(right, strings.ReplaceAll(whole, "\n", "\r\n")).Fails("not an OwlMux backup")
		restore(right, "").Fails("not an OwlMux backup")
		rig.Run(t, nil, "", "owlmux-server", "backup", parent+"/none/backup", "--data", data).Fails("cannot write in")
		rig.Run(t, nil, "", "owlmux-server", "backup", "-", "--data", data).Fails("holds no database")
	})

	// This is what a package's first start leaves.
	s := rig.NewServer(t)
	s.Interrupt()
	data = s.Data
	rig.WantUntouched(t, data, func() {
		restore(right, whole).Fails("replaces nothing", data+"/postgres\n", data+"/api-key\n", data+"/secret")
		s.CLI("", "backup", data+"/secret").Fails("is not a backup")
		s.CLI("", "backup", data).Fails("is a directory")
		s.CLI("", "backup", data+"/none/").Fails("name a file")
		// This is how `age --passphrase` begins a file, such as a copy of the secret.
		other := filepath.Join(rig.TempDir(t), "secret.age")
		rig.Check(t, os.WriteFile(other, []byte("age-encryption.org/v1\n-> scrypt "+strings.Repeat("A", 22)+" 18\n"), 0o600))
		s.CLI("", "backup", other).Fails("is not a backup")
	})

	earlier := filepath.Join(parent, "earlier")
	rig.Check(t, os.WriteFile(earlier, []byte(whole), 0o644))
	rig.Run(t, right, "", "owlmux-server", "backup", earlier, "--data", data).Fails("no backup was made", "not the one")
	rig.WantEqual(t, "the earlier backup is kept", readFile(t, earlier) == whole, true)
	rig.WantEqual(t, "files", strings.Join(names(t, parent), " "), "earlier")
	s.CLI("", "backup", earlier).Succeeds()
	rig.WantEqual(t, "the mode", rig.Must(os.Stat(earlier))(t).Mode(), 0o600)

	rig.WantEqual(t, "the label", readFile(t, data, "postgres", "OWLMUX_SCHEMA") != "", true)
	rig.Check(t, os.WriteFile(filepath.Join(data, "postgres", "OWLMUX_SCHEMA"), []byte("99\n"), 0o644))
	rig.Check(t, os.Remove(filepath.Join(data, "api-key")))
	rig.WantUntouched(t, data, func() {
		for _, command := range []string{"serve --listen 127.0.0.1:0", "backup -", "secret rotate"} {
			s.CLI("", strings.Fields(command)...).Fails("schema version 99", "run the newer OwlMux")
		}
	})
}

func TestFirstFormatRestoresAtThePromptAfterAnInterruption(t *testing.T) {
	t.Parallel()
	data, file := rig.TempDir(t), rig.Must(filepath.Abs(fixture))(t)
	killed := rig.Start(t, []string{"OWLMUX_SECRET=" + fixtureSecret}, "owlmux-server", "restore", file, "--data", data)
	rig.Eventually(t, "it is under way", func() bool { return slices.Contains(names(t, data), "postgres.new") })
	killed.Kill()

	terminal := rig.NewTmux(t)
	pane := terminal.NewShell("terminal")
	command := fmt.Sprintf("%s/owlmux-server restore %s --data %s; echo status=$?", rig.BinDir(), file, data)
	for _, step := range []struct{ keys, status string }{{"C-c", "status=1"}, {" " + fixtureSecret + " \r", "status=0"}} {
		terminal.Run("send-keys", "-t", pane, command, "Enter")
		rig.Eventually(t, "it asks", func() bool { return strings.HasSuffix(strings.TrimSpace(terminal.Screen(pane)), "Secret:") })
		terminal.Run("send-keys", "-t", pane, step.keys)
		terminal.WaitFor(pane, step.status)
	}
	rig.WantEqual(t, "the secret was echoed", strings.Contains(terminal.Screen(pane), fixtureSecret), false)

	s := rig.NewServerIn(t, data)
	rig.WantEqual(t, "the API key", s.API.Key, fixtureKey)
	rig.WantEqual(t, "the Machines", fmt.Sprint(s.Machine("desk").State, " ", s.Machine("buildbox").State), "active pending")
	rig.WantEqual(t, "the named key's entry", story(t, s, audit.Filter{Action: "key.add"}), "api-key:key.add")
}

// Root acts as a data directory's owner, and anyone else is refused.
func TestAnotherAccountsDirectoryGetsNoFileOfOurs(t *testing.T) {
	t.Parallel()
	owner := rig.DaemonAccount(t)
	if owner == nil {
		rig.Run(t, nil, "", "owlmux-server", "backup", "-", "--data", "/").Fails("belongs to another account (root)")
		return
	}
	data, backup := rig.DaemonDir(t), filepath.Join(rig.TempDir(t), "backup")
	rig.Run(t, []string{"OWLMUX_SECRET=" + fixtureSecret}, "", "owlmux-server", "restore", fixture, "--data", data).Succeeds()
	rig.Check(t, os.Remove(filepath.Join(data, "lock")))
	rig.Run(t, nil, "", "owlmux-server", "backup", backup, "--data", data).Succeeds()
	rig.Run(t, nil, "", "owlmux-server", "secret", "rotate", "--data", data).Succeeds()
	rig.WantEqual(t, "the backup's owner", rig.Must(os.Stat(backup))(t).Sys().(*syscall.Stat_t).Uid, 0)
	rig.Check(t, filepath.Walk(data, func(path string, info fs.FileInfo, err error) error {
		rig.Check(t, err)
		stat := info.Sys().(*syscall.Stat_t)
		rig.WantEqual(t, "the owner of "+path, fmt.Sprint(stat.Uid, stat.Gid), fmt.Sprint(owner.Uid, owner.Gid))
		return nil
	}))
}
