package api

import (
	"net/http"
	"net/url"
	"strings"
)

// The routes that take whatever no other does.
const anyPage, anyAPI = "/", "/api/"

// underPath serves mux both at the root and under base, so that a proxy may strip base or leave it.
func underPath(base string, mux *http.ServeMux) http.Handler {
	stripped := http.StripPrefix(base, mux)
	// A proxy that replaces "/owl" with "/" makes two slashes, and the mux would redirect to the site's root.
	doubled := http.StripPrefix("/", mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := r.URL.Path
		if strings.HasPrefix(path, "//") {
			doubled.ServeHTTP(w, r)
			return
		}
		// base may itself be the start of a route, as "/api" is.
		switch _, pattern := mux.Handler(r); {
		case pattern != anyPage && pattern != anyAPI:
			mux.ServeHTTP(w, r)
		case path == base:
			http.Redirect(w, r, (&url.URL{Path: base + "/", RawQuery: r.URL.RawQuery}).String(), http.StatusFound)
		case strings.HasPrefix(path, base+"/"):
			stripped.ServeHTTP(w, r)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}
