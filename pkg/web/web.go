// Package web owns the page: its TypeScript source in src, the bundle built
// from it in dist, and the handler that serves that bundle. It must not know
// the rest of the server; the page reaches a node only through the HTTP API.
//
// The bundle is committed so that go install needs no Node. After changing
// src, run npm ci and npm run build in this directory.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"
)

//go:embed dist
var bundle embed.FS

// The page holds an API key and types into shells, so it runs only its own
// files, talks only to its own origin and is never framed.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
}

// Under nosniff a wrong type breaks the page, so the host's mime.types has no say.
var contentTypes = map[string]string{
	".css":  "text/css; charset=utf-8",
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".json": "application/manifest+json",
	".png":  "image/png",
	".svg":  "image/svg+xml",
	".txt":  "text/plain; charset=utf-8",
}

// Handler serves the page at "/" and its files beside it. The page uses only
// relative URLs, so a proxy may publish it under any path that ends in a slash.
func Handler() http.Handler {
	return gzhttp.GzipHandler(http.HandlerFunc(serveFile))
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	for name, value := range securityHeaders {
		header.Set(name, value)
	}

	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" {
		name = "index.html"
	}
	content, err := bundle.ReadFile("dist/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "method not allowed", http.StatusMethodNotAllowed)
		return
	}

	header.Set("Content-Type", contentTypes[path.Ext(name)])
	if strings.HasPrefix(name, "assets/") {
		// These are named after their content.
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	} else {
		header.Set("Cache-Control", "no-cache")
		// Weak, because the compressed form shares it.
		header.Set("ETag", fmt.Sprintf(`W/"%x"`, sha256.Sum256(content)))
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
