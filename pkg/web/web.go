// Package web owns the page: its TypeScript source in src, the bundle built
// from it in dist, and the handler that serves that bundle. It must not know
// the rest of the server; the page reaches a node only through the HTTP API.
//
// The bundle is committed so that go install needs no Node. After changing
// src, run npm ci and npm run build in this directory.
package web

import (
	"bytes"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"
)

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
// If base names that path, escaped and without the slash, it opens there too.
func Handler(base string) http.Handler { return bundleUnder(base) }

// acceptsGzip matches an Accept-Encoding that names it, unless with a weight of zero.
var acceptsGzip = regexp.MustCompile(`(?i)(^|,)\s*gzip\s*($|,|;\s*q=[0.]*[1-9])`)

func (files fileSet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	for name, value := range securityHeaders {
		header.Set(name, value)
	}

	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" {
		name = "index.html"
	}
	prepare, found := files[name]
	if !found {
		http.NotFound(w, r)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "method not allowed", http.StatusMethodNotAllowed)
		return
	}

	file := prepare()
	content := file.plain
	header.Set("Vary", "Accept-Encoding")
	if len(file.gzipped) < len(content) && acceptsGzip.MatchString(r.Header.Get("Accept-Encoding")) {
		content = file.gzipped
		header.Set("Content-Encoding", "gzip")
		header.Set("Content-Length", strconv.Itoa(len(content)))
	}
	// No file is large, and one request can ask for thousands of ranges.
	r.Header.Del("Range")

	header.Set("Content-Type", contentTypes[path.Ext(name)])
	if strings.HasPrefix(name, "assets/") {
		// These are named after their content.
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	} else {
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", file.etag)
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
