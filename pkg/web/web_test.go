package web

import (
	"compress/gzip"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

var files = bundleUnder("")

func request(method, path string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, path, nil)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	files.ServeHTTP(w, r)
	return w
}

// references lists the assets that the page loads.
func references(t *testing.T) []string {
	t.Helper()
	var urls []string
	for _, match := range regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(request("GET", "/").Body.String(), -1) {
		if match[1] != "manifest.json" {
			urls = append(urls, match[1])
		}
	}
	if len(urls) == 0 {
		t.Fatal("the page loads nothing")
	}
	return urls
}

func TestEveryReplyIsLockedDown(t *testing.T) {
	for _, path := range []string{"/", "/" + references(t)[0], "/missing"} {
		header := request("GET", path).Header()
		policy := header.Get("Content-Security-Policy")
		if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: policy %q", path, policy)
		}
		if header.Get("X-Content-Type-Options") != "nosniff" || header.Get("Referrer-Policy") != "no-referrer" {
			t.Errorf("%s: headers %v", path, header)
		}
	}
}

func TestAssetsAreRelativeCachedAndSmall(t *testing.T) {
	total := 0
	for _, url := range references(t) {
		if !strings.HasPrefix(url, "assets/") {
			t.Errorf("%s is not a relative URL into assets", url)
		}
		reply := request("GET", "/"+url, "Accept-Encoding", "gzip")
		if reply.Code != http.StatusOK || !strings.Contains(reply.Header().Get("Cache-Control"), "immutable") {
			t.Errorf("%s: status %d, headers %v", url, reply.Code, reply.Header())
		}
		total += reply.Body.Len()
	}
	if total > 250<<10 {
		t.Errorf("the page loads %d KiB compressed, want at most 250", total>>10)
	}
}

func TestFilesWithFixedNamesAreRevalidated(t *testing.T) {
	for _, path := range []string{"/", "/manifest.json", "/sw.js"} {
		header := request("GET", path, "Accept-Encoding", "gzip").Header()
		if got := header.Get("Cache-Control"); got != "no-cache" {
			t.Errorf("%s: Cache-Control %q would keep an old file after an upgrade", path, got)
		}
		if got := request("GET", path, "Accept-Encoding", "gzip", "If-None-Match", header.Get("ETag")).Code; got != http.StatusNotModified {
			t.Errorf("%s unchanged: status %d", path, got)
		}
	}
}

func TestFilesAreCompressedOnlyOnceAndOnlyIfAccepted(t *testing.T) {
	plain := request("GET", "/licenses.txt").Body.String()
	for accepted, want := range map[string]bool{"gzip": true, "br, GZIP;q=0.5": true, "gzip;q=0.0, br": false, "x-gzip2": false} {
		reply := request("GET", "/licenses.txt", "Accept-Encoding", accepted, "Range", "bytes=0-1,3-4")
		got := reply.Body.Bytes()
		if unzipped, err := gzip.NewReader(reply.Body); want && err == nil {
			got, _ = io.ReadAll(unzipped)
		}
		if string(got) != plain || want != (reply.Header().Get("Content-Encoding") == "gzip") {
			t.Errorf("%q: %d bytes, headers %v", accepted, len(got), reply.Header())
		}
	}
	if &files["licenses.txt"]().gzipped[0] != &files["licenses.txt"]().gzipped[0] { //nolint:staticcheck // two calls
		t.Error("it was compressed again")
	}
}

func TestEveryFileHasAType(t *testing.T) {
	err := fs.WalkDir(bundle, "dist", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && request("GET", strings.TrimPrefix(name, "dist")).Header().Get("Content-Type") == "" {
			t.Errorf("%s has no entry in contentTypes", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyFilesAreServed(t *testing.T) {
	for _, path := range []string{"/missing", "/assets", "/assets/", "/assets/missing.js", "/../web.go"} {
		reply := request("GET", path)
		if reply.Code != http.StatusNotFound || reply.Header().Get("Cache-Control") != "" {
			t.Errorf("%s: status %d, headers %v", path, reply.Code, reply.Header())
		}
	}
	if got := request("POST", "/").Code; got != http.StatusMethodNotAllowed {
		t.Errorf("POST: status %d", got)
	}
}
