//go:build qualify

package install

import (
	"debug/elf"
	"debug/macho"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

const commit = "git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet --allow-empty -m later"

// clone has what is committed, and no more.
func clone(t *testing.T, dir string) string {
	run(t, rig.Root(), `git clone --quiet --no-hardlinks . "$1"`, dir)
	return dir
}

var builtClone string

// built is a clone in which the manual's command has run. The tests share it.
func built(t *testing.T) string {
	if builtClone == "" {
		dir := clone(t, filepath.Join(rig.BinDir(), "clone"))
		run(t, dir, rig.Manual(t, "docs/install.md", "Build the packages", "sh")[0])
		builtClone = dir
	}
	return builtClone
}

// builtWhole has every platform's files too.
func builtWhole(t *testing.T) string {
	run(t, built(t), "[ -e dist/owlmux-server-darwin-arm64 ] || make dist")
	return built(t)
}

func TestDistIsReproducible(t *testing.T) {
	first, second := builtWhole(t), filepath.Join(t.TempDir(), "another", "place")
	// Nothing compiled is shared, and all differs that a builder's settings can.
	t.Log(run(t, first, `umask 077; git clone --quiet . "$1"; cd "$1"
		TZ=Asia/Tokyo LC_ALL=C.UTF-8 GOAMD64=v3 GOFLAGS=-tags=other GOCACHE=$2 make dist >/dev/null; times`, second, t.TempDir()))
	run(t, "", `diff --recursive "$1/dist" "$2/dist"`, first, second)
	rig.WantEqual(t, "the files with a checksum", run(t, first+"/dist", "sha256sum --check SHA256SUMS | cut -d: -f1 | sort"),
		run(t, first+"/dist", "find * -type f ! -name SHA256SUMS | sort"))
	rig.WantEqual(t, "what it left in the tree", run(t, first, "git status --porcelain"), "")
}

func TestTheProgramsNeedNoLibraryOfOurs(t *testing.T) {
	for _, program := range []string{"owlmux-server", "owlmux-relay"} {
		for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
			file := rig.Must(elf.Open(filepath.Join(builtWhole(t), "dist", program+"-linux-"+arch)))(t)
			rig.WantEqual(t, "the machine", file.Machine, machine)
			for _, segment := range file.Progs {
				if segment.Type == elf.PT_INTERP || segment.Type == elf.PT_DYNAMIC {
					t.Errorf("%s for %s is not static", program, arch)
				}
			}
			rig.Check(t, file.Close())
		}
		for arch, cpu := range map[string]macho.Cpu{"amd64": macho.CpuAmd64, "arm64": macho.CpuArm64} {
			file := rig.Must(macho.Open(filepath.Join(builtWhole(t), "dist", program+"-darwin-"+arch)))(t)
			rig.WantEqual(t, "the CPU", file.Cpu, cpu)
			for _, library := range rig.Must(file.ImportedLibraries())(t) {
				if !strings.HasPrefix(library, "/usr/lib/") && !strings.HasPrefix(library, "/System/") {
					t.Errorf("%s for %s needs %s", program, arch, library)
				}
			}
			rig.Check(t, file.Close())
		}
	}
}

// No Fedora is at hand to install them on.
func TestTheRPMsHoldWhatTheDebsDo(t *testing.T) {
	dist := filepath.Join(builtWhole(t), "dist")
	for _, name := range []string{"owlmux-server", "owlmux-relay"} {
		for debian, redHat := range map[string]string{"amd64": "x86_64", "arm64": "aarch64"} {
			run(t, dist, `rpm --checksig --nosignature $1-*.$2.rpm`, name, redHat)
			rig.WantEqual(t, "the files and their digests",
				run(t, dist, `rpm -qp --qf '[%{FILEDIGESTS}  .%{FILENAMES}\n]' $1-*.$2.rpm | grep -v '^ ' | sed s/site-functions/vendor-completions/ | sort`, name, redHat),
				run(t, t.TempDir(), `dpkg-deb --extract "$3"/$1_*_$2.deb . && find ./usr -type f | xargs sha256sum | sort`, name, debian, dist))
			wantText(t, run(t, dist, `rpm -qp --scripts $1-*.$2.rpm`, name, redHat), "postinstall scriptlet", "preuninstall scriptlet")
		}
	}
	wantText(t, run(t, dist, "rpm -qp --requires owlmux-server-*.x86_64.rpm"), "postgresql-server >= 13")
}

func TestVersionsSortUpward(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, `mkdir scripts && cp "$1/scripts/version" scripts`, rig.Root())
	rig.WantEqual(t, "the version outside git", run(t, dir, "scripts/version"), "")
	before := run(t, dir, "git init --quiet && git add . && "+commit+" && scripts/version")
	steps := strings.Fields(strings.Repeat("true ", 11))
	for _, step := range append(steps, "git tag v0.1.0-rc1", "true", "git tag v0.1.0", "true", "touch new") {
		version := run(t, dir, commit+" && "+step+" && scripts/version")
		run(t, dir, `dpkg --compare-versions "$1" lt "$2" && [ "$(rpm --eval "%{lua:print(rpm.vercmp('$1', '$2'))}")" = -1 ]`, before, version)
		before = version
	}
	wantText(t, before, "0.1.0+17.g", ".dirty")

	run(t, dir, `git clone --quiet --depth 1 "file://$1" shallow`, built(t))
	refusal, _ := try(dir, "make -C shallow dist")
	wantText(t, refusal, "git fetch --unshallow")
}

func TestGoAloneInstallsWholePrograms(t *testing.T) {
	bin := t.TempDir()
	run(t, clone(t, t.TempDir()), `GOBIN=$1 PATH=$(go env GOROOT)/bin go install ./cmd/...`, bin)
	s := rig.NewServerBy(t, "/", bin+"/owlmux-server serve")
	wantText(t, run(t, "", `curl -fsS --compressed "$1"`, s.URL), "<script")
	wantText(t, run(t, "", `curl -fsS "$1/install.sh"`, s.URL), run(t, bin, "sha256sum owlmux-relay | cut -d' ' -f1")+"  owlmux-relay-linux-"+runtime.GOARCH)
}

// No Mac is at hand, so this puts macOS's file in the place of Linux's.
func TestOnMacOSOnlyWhatNeedsANodeIsRefused(t *testing.T) {
	dir, system := t.TempDir(), rig.Root()+"/pkg/embedded/system_"
	write(t, fmt.Sprintf(`{"Replace": {%q: %q}}`, system+"linux.go", system+"darwin.go"), dir, "overlay.json")
	rig.Check(t, rig.Build(dir, "-overlay", dir+"/overlay.json", "github.com/owlmux/owlmux/cmd/owlmux-server"))
	for _, command := range []string{"serve --listen 127.0.0.1:0", "secret rotate", "backup -"} {
		rig.Run(t, []string{"OWLMUX_DATA=" + dir + "/data"}, "", dir+"/owlmux-server", strings.Fields(command)...).Fails("need Linux")
	}
	s := rig.NewServer(t)
	rig.Run(t, []string{"OWLMUX_API_KEY=" + s.API.Key}, "", dir+"/owlmux-server", "nodes", "list", "--server", s.URL).Succeeds()
}
