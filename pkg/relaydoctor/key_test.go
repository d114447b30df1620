package relaydoctor

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"pgregory.net/rapid"

	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/qualification/rig"
)

func sampleLine(seed byte) (line, fingerprint string) {
	key, _ := ssh.NewPublicKey(ed25519.NewKeyFromSeed(slices.Repeat([]byte{seed}, ed25519.SeedSize)).Public())
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), ssh.FingerprintSHA256(key)
}

func ourLine() (line, fingerprint string) {
	line, fingerprint = sampleLine(1)
	return `restrict,from="127.0.0.0/8,::1" ` + line + " owlmux", fingerprint
}

func TestOurLineIsFoundAmongOthers(t *testing.T) {
	rig.SeedProperties()
	ours, fingerprint := ourLine()
	other, _ := sampleLine(2)
	rapid.Check(t, func(t *rapid.T) {
		noise := rapid.SliceOf(rapid.SampledFrom([]string{"", "# " + ours, other + " alice@owlmux", other + " owlmux laptop", "rubbish"}))
		space := rapid.SampledFrom([]string{"", " ", "\t"})
		lines := slices.Concat(noise.Draw(t, "before"), []string{space.Draw(t, "indent") + ours + space.Draw(t, "trail")}, noise.Draw(t, "after"))
		found, damaged := findLines(strings.Join(lines, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")))
		if !slices.Equal(found, []string{fingerprint}) || damaged != 0 {
			t.Fatalf("found %v, and line %d damaged", found, damaged)
		}
	})
}

func TestDamagedLines(t *testing.T) {
	ours, _ := ourLine()
	other, _ := sampleLine(2)
	for name, text := range map[string]string{
		"joined to the line before": other + " alice@laptop" + ours,
		"cut":                       ours[:70] + ours[75:],
		"after a byte order mark":   "\ufeff" + ours,
		"with typographic quotes":   strings.Replace(strings.Replace(ours, `"`, "“", 1), `"`, "”", 1),
		"with its quotes eaten":     strings.ReplaceAll(ours, `"`, ""),
	} {
		if found, damaged := findLines(text); len(found) > 0 || damaged != 1 {
			t.Errorf("%s: found %v, and line %d damaged", name, found, damaged)
		}
	}
}

func FuzzFindLines(f *testing.F) {
	ours, _ := ourLine()
	f.Add("#\n" + ours + "\r\n" + ours[9:])
	f.Fuzz(func(t *testing.T, text string) {
		found, damaged := findLines(text)
		if len(found) > strings.Count(text, comment) || damaged > strings.Count(text, "\n")+1 {
			t.Fatalf("found %v, and line %d damaged", found, damaged)
		}
	})
}

func TestStrictModesStopsAtTheHome(t *testing.T) {
	home := filepath.Join(t.TempDir(), "home")
	keys := filepath.Join(home, ".ssh", "authorized_keys")
	ours, _ := ourLine()
	rig.Check(t, os.MkdirAll(filepath.Dir(keys), 0o700))
	a := account{"alice", home, os.Geteuid()}
	rig.WantEqual(t, "no file, for an account that was not named", Doctor{}.examineKey(a).Status, doctor.Warning)
	rig.Check(t, os.WriteFile(keys, []byte(ours), 0o644))
	rig.Check(t, os.Chmod(filepath.Dir(home), 0o777))
	for mode, want := range map[os.FileMode]doctor.Status{0o755: doctor.OK, 0o775: doctor.Warning, 0o757: doctor.Fault} {
		rig.Check(t, os.Chmod(home, mode))
		rig.WantEqual(t, mode.String(), Doctor{}.examineKey(a).Status, want)
	}
}
