package qualification

import (
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/shellword"
	"github.com/owlmux/owlmux/pkg/transfer"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
)

// site is a Machine with a home of its own, in a cluster of two.
type site struct {
	owner, ingress *rig.Server
	tmux           *rig.Tmux
	home           *rig.Home
	relayLink      *rig.Proxy
	sessions       int
}

// desk is a writer on a pane that records what is typed, in a directory of its own.
type desk struct {
	*testing.T
	*site
	tab                *rig.Tab
	session, pane, dir string
	typed              func() string
}

func newSite(t testing.TB) *site {
	cluster := rig.NewCluster(t, 2)
	s := &site{owner: cluster.Nodes[0], ingress: cluster.Nodes[1], tmux: rig.NewTmux(t), home: rig.NewHome(t, "bash")}
	// tmux 3.7 starts no pane in the right directory once its own is gone, so it gets one that lasts.
	s.tmux.NewShell("other")
	m := s.owner.AddMachine("box", s.tmux)
	s.relayLink = rig.NewProxy(t, "tcp", s.owner.API.URL.Host)
	m.Home, m.ServerURL = s.home, "http://"+s.relayLink.Addr
	m.Connect()
	return s
}

func (s *site) deskAt(t *testing.T, node *rig.Server, dir string) desk {
	s.sessions++
	d := desk{T: t, site: s, session: fmt.Sprint("s", s.sessions), dir: dir}
	tmux := s.tmux.In(t)
	tmux.Dir = dir
	d.pane, d.typed = tmux.NewRecorder(d.session, `\033[?2004h`)
	d.tab = node.In(t).Attach("box", d.session)
	d.tab.TakeOver(0, 0)
	return d
}

func (s *site) desk(t *testing.T) desk { return s.deskAt(t, s.owner, rig.TempDir(t)) }

func (d desk) path(name string) string { return filepath.Join(d.dir, name) }

func (d desk) write(name, content string) {
	rig.Check(d, os.WriteFile(d.path(name), []byte(content), 0o600))
}

func (d desk) names() (names []string) {
	for _, entry := range rig.Must(os.ReadDir(d.dir))(d) {
		names = append(names, entry.Name())
	}
	return names
}

func (d desk) wantFile(path, content string) {
	d.Helper()
	if got := string(rig.Must(os.ReadFile(path))(d)); got != content {
		d.Fatalf("%q holds %d bytes, %.40q, want %d, %.40q", path, len(got), got, len(content), content)
	}
}

func (d desk) wantDone(last transfer.Event) {
	d.Helper()
	if last.State != transfer.Done {
		d.Fatalf("the transfer failed: %v", last.Problem)
	}
}

func (d desk) wantFailed(last transfer.Event, code problem.Code, words string) {
	d.Helper()
	if last.Problem == nil || last.Code != code || !strings.Contains(last.Message, words) {
		d.Fatalf("the transfer is %s (%+v), want %s with %q", last.State, last.Problem, code, words)
	}
}

// wantNoTrace requires that the directory comes to be empty, and that nothing was typed.
func (d desk) wantNoTrace() {
	d.Helper()
	rig.Eventually(d, "no file is left", func() bool { return len(d.names()) == 0 })
	d.tmux.Run("send-keys", "-t", d.pane, ".")
	rig.WaitReceived(d, d.typed, ".")
}

func (d desk) roundTrip(name, content string) {
	d.Helper()
	d.wantDone(d.tab.Upload(d.pane, name, content))
	d.wantFile(d.path(name), content)
	got, last := d.tab.Download(d.pane, name)
	d.wantDone(last)
	rig.WantEqual(d, "the download is identical", got == content, true)
}

// setBashrc applies from the next transfer on: a cancelled one takes the warm SFTP session with it.
func (d desk) setBashrc(text string) {
	download := d.tab.BeginDownload(d.pane, "/bin/sh")
	download.Raw(api.FrameCancel, nil)
	d.wantFailed(download.End(), problem.Cancelled, "cancelled")
	d.home.Write(".bashrc", text)
}

// beforeSFTP is a line of .bashrc that leaves other commands alone.
func beforeSFTP(command string) string {
	return "case $BASH_EXECUTION_STRING in *sftp-server) " + command + "; esac\n"
}

// halfway leaves an upload of this size with one chunk written.
func (d desk) halfway(tab *rig.Tab, size int64) *rig.Transfer {
	upload := tab.BeginUpload(d.pane, false, transfer.File{Name: "big", Size: size}).Send(noise(transfer.Chunk)).Flush()
	if names := d.names(); len(names) != 1 || !strings.HasSuffix(names[0], ".part") {
		d.Fatalf("during an upload the directory holds %q", names)
	}
	return upload
}

func noise(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }

func noiseText(size int64) string {
	text, _ := io.ReadAll(noise(size))
	return string(text)
}

func pasted(words ...string) string { return "\x1b[200~" + strings.Join(words, " ") + " \x1b[201~" }

func TestTransfers(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct {
		name string
		test func(*testing.T)
	}{
		{"bytes are identical", s.bytesAreIdentical},
		{"several files give several paths", s.severalFiles},
		{"any directory", s.anyDirectory},
		{"nothing is overwritten", s.nothingIsOverwritten},
		{"a screenshot is private", s.screenshotIsPrivate},
		{"an observer touches nothing", s.observerTouchesNothing},
		{"limits", s.limits},
		{"uneven chunks are answered in order", s.unevenChunksAreAnsweredInOrder},
		{"a stopped transfer leaves nothing", s.stoppedTransfer},
		{"another tab of the page types meanwhile", s.anotherTabTypes},
		{"keys pass a stuck transfer", s.keysPassAStuckTransfer},
		{"paths as people paste them", s.pastedPaths},
		{"what cannot be downloaded", s.notDownloadable},
		{"start-up files", s.startUpFiles},
		{"a broken link leaves nothing", s.brokenLink},
	} {
		t.Run(c.name, c.test)
	}
	for _, node := range []*rig.Server{s.owner, s.ingress} {
		rig.WantEqual(t, "the log names a file", strings.Contains(node.Output(), ".part"), false)
	}
}

func (s *site) bytesAreIdentical(t *testing.T) {
	for _, node := range []*rig.Server{s.owner, s.ingress} {
		d := s.deskAt(t, node, rig.TempDir(t))
		var typed string
		for _, size := range []int64{0, 1, transfer.Chunk - 1, transfer.Chunk, transfer.Chunk + 1, 3*transfer.Window*transfer.Chunk + 7} {
			name := fmt.Sprint(size, ".bin")
			d.roundTrip(name, noiseText(size))
			typed += pasted(d.path(name))
		}
		rig.WaitReceived(t, d.typed, typed)
	}
}

func (s *site) severalFiles(t *testing.T) {
	d := s.desk(t)
	names := [][2]string{
		{"-rf", "-rf"}, {"it's $HOME 日本.txt", "it's $HOME 日本.txt"}, {"../up", ".._up"}, {"a\rb\x1b", "a_b_"}, {"-rf", "-rf-2"},
		{strings.Repeat("n", 300) + ".png", strings.Repeat("n", 251) + ".png"},
	}
	var files []transfer.File
	for i, name := range names {
		files = append(files, transfer.File{Name: name[0], Size: int64(i) * 20_000})
	}
	upload := d.tab.BeginUpload(d.pane, false, files...)
	for _, file := range files {
		upload.Send(noise(file.Size))
	}
	last := upload.End()
	d.wantDone(last)
	var words []string
	for i, name := range names {
		d.wantFile(d.path(name[1]), noiseText(files[i].Size))
		words = append(words, shellword.Quote(d.path(name[1])))
	}
	rig.WantEqual(t, "the paths are reported as typed", slices.Equal(last.Paths, words) && last.Typed, true)
	rig.WaitReceived(t, d.typed, pasted(words...))
	rig.WantEqual(t, "files", len(d.names()), len(names))
}

func (s *site) anyDirectory(t *testing.T) {
	dir := filepath.Join(rig.TempDir(t), "a\n%end 1 1 1\n\xff\r\t\a\x1b\x7f $x \\$y \\\\ ${z} \\012\\n #{pid} 語'\n")
	rig.Check(t, os.Mkdir(dir, 0o700))
	d := s.deskAt(t, s.owner, dir)
	d.roundTrip("x", "content")
	rig.WaitReceived(t, d.typed, pasted(shellword.Quote(d.path("x"))))
}

func (s *site) nothingIsOverwritten(t *testing.T) {
	d := s.desk(t)
	d.write("a.txt", "mine")
	rig.Check(t, os.Symlink("a.txt", d.path("a-2.txt")))
	rig.Check(t, os.Symlink("dangling", d.path("a-3.txt")))
	rig.Check(t, os.Mkdir(d.path("a-4.txt"), 0o700))

	var racers []*rig.Transfer
	for range 8 {
		racers = append(racers, d.tab.BeginUpload(d.pane, false, transfer.File{Name: "a.txt", Size: 1}))
	}
	d.wantFailed(d.tab.Upload(d.pane, "ninth", ""), problem.TooLarge, "8 transfers")
	d.write("a-5.txt", "made meanwhile")
	for i, racer := range racers {
		racer.Send(strings.NewReader(fmt.Sprint(i)))
	}
	for i, racer := range racers {
		d.wantDone(racer.End())
		d.wantFile(racer.End().Paths[0], fmt.Sprint(i))
	}
	d.wantFile(d.path("a.txt"), "mine")
	d.wantFile(d.path("a-5.txt"), "made meanwhile")
	rig.WantEqual(t, "names", strings.Join(d.names(), " "),
		"a-10.txt a-11.txt a-12.txt a-13.txt a-2.txt a-3.txt a-4.txt a-5.txt a-6.txt a-7.txt a-8.txt a-9.txt a.txt")
}

func (s *site) screenshotIsPrivate(t *testing.T) {
	d, private := s.desk(t), filepath.Join(s.home.Dir, ".cache/owlmux/uploads")
	upload := d.tab.BeginUpload(d.pane, true, transfer.File{Name: "shot.png", Size: 3}).Send(strings.NewReader("png"))
	d.wantDone(upload.End())
	rig.WaitReceived(t, d.typed, pasted(private+"/shot.png"))
	rig.WantEqual(t, "the file's mode", rig.Must(os.Stat(private+"/shot.png"))(t).Mode(), 0o600)
	rig.WantEqual(t, "the directory's mode", rig.Must(os.Stat(private))(t).Mode(), fs.ModeDir|0o700)
	rig.WantEqual(t, "files in the pane's directory", len(d.names()), 0)

	// Not even root can write there.
	d = s.deskAt(t, s.owner, "/proc")
	upload = d.tab.BeginUpload(d.pane, false, transfer.File{Name: "detour", Size: 0})
	d.wantDone(upload.End())
	rig.WantEqual(t, "the reason", upload.Ready.Detour, "The pane's directory, /proc, cannot be written to.")
	rig.WaitReceived(t, d.typed, pasted(private+"/detour"))
}

func (s *site) observerTouchesNothing(t *testing.T) {
	d, other := s.desk(t), s.tmux.Format("other:", "#{pane_id}")
	for _, node := range []*rig.Server{s.owner, s.ingress} {
		observer := node.In(t).Attach("box", d.session)
		upload := observer.BeginUpload(d.pane, false, transfer.File{Name: "x", Size: 1})
		upload.Raw(api.FrameChunk, []byte("x"))
		d.wantFailed(upload.End(), problem.NotWriter, "Take control")
		content, last := observer.Download(d.pane, "/etc/passwd")
		d.wantFailed(last, problem.NotWriter, "Take control")
		rig.WantEqual(t, "what was downloaded", content, "")
	}
	d.wantFailed(d.tab.Upload(other, "x", ""), problem.NotFound, "no pane")
	d.wantNoTrace()
}

func (s *site) limits(t *testing.T) {
	d := s.desk(t)
	for words, files := range map[string][]transfer.File{
		"16 GiB":     {{Size: 1}, {Size: 16 << 30}},
		"the limit":  {{Size: 1}, {Size: 1<<63 - 1}},
		"256 files":  make([]transfer.File, 257),
		"1024 bytes": {{}, {Name: strings.Repeat("n", 1025)}},
	} {
		d.wantFailed(d.tab.BeginUpload(d.pane, false, files...).End(), problem.TooLarge, words)
	}
	d.wantFailed(d.tab.BeginUpload(d.pane, false, transfer.File{Size: -1}).End(), problem.Invalid, "sizes")
	d.wantFailed(d.tab.BeginDownload(d.pane, strings.Repeat("p", 4097)).End(), problem.TooLarge, "4096 bytes")

	for _, wrong := range []string{"", "yz"} {
		upload := d.tab.BeginUpload(d.pane, false, transfer.File{Name: "x", Size: 2}).Send(strings.NewReader("x"))
		upload.Raw(api.FrameChunk, []byte(wrong))
		d.wantFailed(upload.End(), problem.Invalid, "wrong length")
	}
	long := d.tab.BeginUpload(d.pane, false, transfer.File{Name: "x", Size: 1 << 20})
	long.Raw(api.FrameChunk, make([]byte, transfer.MaxJoined*transfer.Chunk+1))
	d.wantFailed(long.End(), problem.Invalid, "wrong length")
	d.wantNoTrace()
}

func (s *site) unevenChunksAreAnsweredInOrder(t *testing.T) {
	d := s.desk(t)
	const long, pairs = transfer.MaxJoined * transfer.Chunk, 7
	content := noiseText(pairs * (long + 1))
	upload := d.tab.BeginUpload(d.pane, false, transfer.File{Name: "x", Size: int64(len(content))})
	var want []int64
	for sent := 0; sent < len(content); want = append(want, int64(sent)) {
		length := []int{long, 1}[len(want)%2]
		upload.Raw(api.FrameChunk, []byte(content[sent:sent+length]))
		sent += length
	}
	rig.WantEqual(t, "the problem", upload.End().Problem, nil)
	rig.WantEqual(t, "the answers", fmt.Sprint(upload.Written), fmt.Sprint(want))
	back, _ := d.tab.Download(d.pane, "x")
	rig.WantEqual(t, "it is whole", back == content, true)
}

func (s *site) stoppedTransfer(t *testing.T) {
	source := filepath.Join(rig.TempDir(t), "source")
	rig.Check(t, os.WriteFile(source, []byte(noiseText(1<<20)), 0o600))
	for _, c := range []struct {
		code problem.Code
		stop func(desk, *rig.Transfer)
	}{
		{problem.Cancelled, func(_ desk, running *rig.Transfer) { running.Raw(api.FrameCancel, nil) }},
		{problem.NotWriter, func(d desk, _ *rig.Transfer) { d.tab.Send(api.Request{Type: "release"}) }},
		{problem.NotWriter, func(d desk, _ *rig.Transfer) { s.owner.In(t).Attach("box", d.session).TakeOver(0, 0) }},
	} {
		d := s.deskAt(t, s.ingress, rig.TempDir(t))
		upload, download := d.halfway(d.tab, 2*transfer.Chunk), d.tab.BeginDownload(d.pane, source)
		c.stop(d, upload)
		c.stop(d, download)
		d.wantFailed(upload.Send(noise(transfer.Chunk)).End(), c.code, "transfer")
		var rest strings.Builder
		d.wantFailed(download.Receive(&rest), c.code, "transfer")
		rig.WantEqual(t, "bytes delivered after the stop", rest.Len(), 0)
		d.wantNoTrace()
	}

	d := s.deskAt(t, s.ingress, rig.TempDir(t))
	d.halfway(d.tab, 2*transfer.Chunk)
	d.tab.Close()
	d.wantNoTrace()
}

func (s *site) anotherTabTypes(t *testing.T) {
	d := s.desk(t)
	session := s.owner.Session("box", d.session)
	var tabs [2]*rig.Tab
	for i := range tabs {
		tabs[i] = s.owner.In(t).Dial()
		tabs[i].Send(api.Request{Type: "hello", Key: s.owner.API.Key})
		tabs[i].Send(api.Request{Type: "attach", Machine: "box", Session: &session.ID, Server: session.Server, Page: "one page"})
		tabs[i].WaitLive()
	}
	tabs[0].TakeOver(0, 0)
	upload := d.halfway(tabs[0], transfer.Chunk+1)
	tabs[1].TakeOver(0, 0)
	tabs[0].WaitControl(workspace.Free)
	last := upload.Send(noise(1)).End()
	d.wantDone(last)
	rig.WantEqual(t, "the path is reported, and not typed", slices.Equal(last.Paths, []string{d.path("big")}) && !last.Typed, true)
	rig.Check(t, os.Remove(d.path("big")))
	d.wantNoTrace()
}

// stuck leaves an upload whose SFTP server has frozen.
func (d desk) stuck() (upload *rig.Transfer, resume func()) {
	pidFile := filepath.Join(d.home.Dir, "pid")
	d.setBashrc(beforeSFTP("echo $$ >" + pidFile))
	defer d.home.Write(".bashrc", "")
	upload = d.halfway(d.tab, 4*transfer.Window*transfer.Chunk)
	var server int
	rig.Must(fmt.Sscan(string(rig.Must(os.ReadFile(pidFile))(d)), &server))(d)
	rig.Check(d, syscall.Kill(server, syscall.SIGSTOP))
	resume = sync.OnceFunc(func() { _ = syscall.Kill(server, syscall.SIGCONT) })
	d.Cleanup(resume)
	return upload, resume
}

func (s *site) keysPassAStuckTransfer(t *testing.T) {
	d := s.desk(t)
	upload, resume := d.stuck()
	// Twice the window, which a client may not send, and the server must not keep.
	for range 2*transfer.Window/transfer.MaxJoined + 2 {
		upload.Raw(api.FrameChunk, make([]byte, transfer.MaxJoined*transfer.Chunk))
	}
	d.tab.Type(d.pane, "key")
	rig.WaitReceived(t, d.typed, "key")
	resume()
	d.wantFailed(upload.End(), problem.Invalid, "ahead")

	// Left alone, it is given up after a minute.
	if rig.Qualifying() {
		d = s.desk(t)
		upload, _ = d.stuck()
		upload.Patience += time.Minute
		d.wantFailed(upload.Send(noise(transfer.Chunk)).End(), problem.TransferFailed, "nothing moved")
		d.wantNoTrace()
	}
}

func (s *site) pastedPaths(t *testing.T) {
	d := s.desk(t)
	d.write("a b", "spaced")
	d.write(`'q'`, "quoted name")
	d.write("q", "not this one")
	s.home.Write("my notes", "home")
	for path, want := range map[string]string{
		d.path("a b"): "spaced", " '" + d.path("a b") + "' \r\n": "spaced", `"a b"`: "spaced", `./a\ b`: "spaced", "`a b`": "spaced", "“a b”": "spaced",
		"../" + filepath.Base(d.dir) + "/a b": "spaced", "~/my notes\n": "home", `~/"my notes"`: "home", `'q'`: "quoted name",
		"/proc/version": string(rig.Must(os.ReadFile("/proc/version"))(t)),
	} {
		got, last := d.tab.Download(d.pane, path)
		d.wantDone(last)
		rig.WantEqual(t, path, got, want)
	}
}

func (s *site) notDownloadable(t *testing.T) {
	d := s.desk(t)
	rig.Check(t, syscall.Mkfifo(d.path("fifo"), 0o600))
	d.write("huge", "")
	rig.Check(t, os.Truncate(d.path("huge"), 2<<30+1))
	for _, c := range []struct {
		path  string
		code  problem.Code
		words string
	}{
		{"~", problem.Invalid, "a directory"}, {"fifo", problem.Invalid, "a named pipe"}, {"/dev/zero", problem.Invalid, "a device"},
		{s.tmux.Socket, problem.Invalid, "a socket"}, {"gone", problem.NotFound, d.path("gone")}, {" \n", problem.Invalid, "path of a file"},
		{"huge", problem.TooLarge, "2 GiB"},
		// Not even root can read that.
		{"/proc/sys/vm/drop_caches", problem.TransferFailed, "may not read"},
	} {
		d.wantFailed(d.tab.BeginDownload(d.pane, c.path).End(), c.code, c.words)
	}

	d.write("log", noiseText(3*transfer.Chunk))
	download := d.tab.BeginDownload(d.pane, "log")
	d.write("log", "rotated")
	d.wantFailed(download.Receive(io.Discard), problem.TransferFailed, "shorter")
}

func (s *site) startUpFiles(t *testing.T) {
	d := s.desk(t)
	for name, bashrc := range map[string]string{
		"chatty":    `echo Welcome; printf '\0\0\0\5\2no newline'; head -c 3000000 /dev/zero >&2; cd /`,
		"takesOver": beforeSFTP("exec cat >/dev/null"),
	} {
		d.setBashrc(beforeSFTP("echo >>~/"+name) + bashrc)
		d.roundTrip(name, "content")
	}
	rig.WantEqual(t, "start-ups for two transfers", string(rig.Must(os.ReadFile(filepath.Join(s.home.Dir, "chatty")))(t)), "\n")

	// A limit on a file's size fails a write just as a full disk does.
	d = s.desk(t)
	d.setBashrc(`trap '' XFSZ; ulimit -f 64`)
	defer d.setBashrc("")
	d.wantFailed(d.tab.Upload(d.pane, "x", noiseText(200_000)), problem.TransferFailed, "disk is full")
	d.wantNoTrace()
}

func (s *site) brokenLink(t *testing.T) {
	d := s.desk(t)
	s.home.Write(".bashrc", "echo $$ >>~/shells; PATH=/broken")
	d.halfway(d.tab, 10<<20)
	rig.Eventually(t, "a new shell waits in cat, ready to clean up", func() bool {
		shells, _ := os.ReadFile(filepath.Join(s.home.Dir, "shells"))
		return slices.ContainsFunc(rig.Must(filepath.Glob("/proc/[0-9]*/stat"))(t), func(path string) bool {
			stat, _ := os.ReadFile(path)
			fields := strings.Fields(string(stat))
			return len(fields) > 3 && fields[1] == "(cat)" && slices.Contains(strings.Fields(string(shells)), fields[3])
		})
	})
	s.relayLink.Cut()
	d.tab.WaitEnd(problem.Unreachable)
	d.wantNoTrace()
}
