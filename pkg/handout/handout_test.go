package handout_test

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/owlmux/owlmux/pkg/handout"
	"github.com/owlmux/owlmux/qualification/rig"
)

const mac = "owlmux-relay-darwin-arm64"

func download(h *handout.Handout, w http.ResponseWriter, client, file string) {
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.RemoteAddr = client + ":1"
	r.SetPathValue("file", file)
	h.ServeRelay(w, r)
}

func scriptOf(h *handout.Handout) string {
	w := httptest.NewRecorder()
	h.ServeScript(w, nil)
	return w.Body.String()
}

func TestOnlyRelaysAreHandedOutAndAsTheyAreNow(t *testing.T) {
	dir := t.TempDir()
	h := handout.New(dir, nil)
	own := "owlmux-relay-" + runtime.GOOS + "-" + runtime.GOARCH
	for _, step := range []struct{ file, name, content string }{
		{mac, mac, "put there after the start"}, {mac, mac, "built again"}, {own, own, "cross-built"}, {"owlmux-relay", own, "built with the server"},
	} {
		rig.Check(t, os.WriteFile(filepath.Join(dir, step.file), []byte(step.content), 0o700))
		listed := fmt.Sprintf("\n%x  %s\n", sha256.Sum256([]byte(step.content)), step.name)
		rig.WantEqual(t, step.content+" is listed", strings.Contains(scriptOf(h), listed), true)
		w := httptest.NewRecorder()
		download(h, w, "192.0.2.1", step.name+".gz")
		rig.WantEqual(t, "the download", string(rig.Must(io.ReadAll(rig.Must(gzip.NewReader(w.Body))(t)))(t)), step.content)

		// A change that leaves no trace on the file shows whether it is read again.
		path := filepath.Join(dir, step.file)
		written := rig.Must(os.Stat(path))(t).ModTime()
		rig.Check(t, os.WriteFile(path, bytes.ToUpper([]byte(step.content)), 0o700))
		rig.Check(t, os.Chtimes(path, written, written))
		rig.WantEqual(t, "it is hashed once", strings.Contains(scriptOf(h), listed), true)
	}
	rig.Check(t, os.WriteFile(filepath.Join(dir, "owlmux-server"), nil, 0o700))
	for _, file := range []string{"owlmux-server.gz", "owlmux-relay-darwin-amd64.gz", mac, mac + "/../owlmux-server.gz", ".gz"} {
		w := httptest.NewRecorder()
		download(h, w, "192.0.2.1", file)
		rig.WantEqual(t, file, w.Code, http.StatusNotFound)
	}
}

// slowLink takes a while over each write.
type slowLink struct {
	*httptest.ResponseRecorder
	each time.Duration
}

func (l slowLink) Write(p []byte) (int, error) {
	time.Sleep(l.each)
	return l.ResponseRecorder.Write(p)
}

func TestStrangersAreBoundedAndShutNobodyOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		h, content := handout.New(dir, nil), make([]byte, 1<<20)
		_, _ = rand.Read(content)
		rig.Check(t, os.WriteFile(filepath.Join(dir, mac), content, 0o700))
		get := func(client string, each time.Duration) int {
			w := httptest.NewRecorder()
			download(h, slowLink{w, each}, client, mac+".gz")
			if w.Code == http.StatusOK && w.Body.Len() < len(content) {
				t.Errorf("%s got %d bytes", client, w.Body.Len())
			}
			return w.Code
		}
		for range 8 {
			go get("192.0.2.1", 10*time.Second)
		}
		synctest.Wait()
		rig.WantEqual(t, "one more from that client", get("192.0.2.1", 0), http.StatusTooManyRequests)
		start := time.Now()
		for range 20 {
			rig.WantEqual(t, "another client", get("192.0.2.2", 0), http.StatusOK)
		}
		rig.WantEqual(t, "20 MiB took a second", time.Since(start) >= time.Second, true)
		time.Sleep(time.Hour)
		rig.WantEqual(t, "the first client again", get("192.0.2.1", 0), http.StatusOK)
	})
}

func TestTheScriptIsCleanAndDoesNothingIfCutShort(t *testing.T) {
	whole := scriptOf(handout.New(t.TempDir(), nil))
	check := exec.Command("shellcheck", "-")
	check.Stdin = strings.NewReader(whole)
	if out, err := check.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	// With -x, the shell shows whatever it runs.
	runs := func(text string) bool {
		sh := exec.Command("dash", "-xs")
		sh.Stdin = strings.NewReader(text)
		out, _ := sh.CombinedOutput()
		return bytes.Contains(out, []byte("+ "))
	}
	rig.WantEqual(t, "the whole runs", runs(whole), true)
	for length := len(whole) - 2; length > 0; length -= 61 {
		rig.WantEqual(t, fmt.Sprint("it runs when cut at ", length), runs(whole[:length]), false)
	}
}

func TestEveryShellReadsTheLineAlike(t *testing.T) {
	dir := t.TempDir()
	rig.Check(t, os.WriteFile(filepath.Join(dir, "curl"), []byte("#!/bin/sh\necho \"$2\" >&2; echo 'echo \"$OWLMUX_TOKEN $*\" >&2'"), 0o700))
	for text, flag := range map[string]string{
		"https://owl.example.com/owl": "", "http://[::1]:8080": "", "http://owl.example/it's/$HOME/a%20b/!*;&": " --allow-plain-http",
	} {
		server := rig.Must(url.Parse(text))(t)
		for _, shell := range []string{"bash", "dash", "zsh", "fish"} {
			cmd := exec.Command(shell, "-c", handout.Line(server, "owl_token"))
			cmd.Env = []string{"HOME=" + dir, "PATH=" + dir + ":" + os.Getenv("PATH")}
			rig.WantEqual(t, shell, string(rig.Must(cmd.CombinedOutput())(t)), text+"/install.sh\nowl_token "+text+flag+"\n")
		}
	}
}
