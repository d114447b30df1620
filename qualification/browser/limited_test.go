package browser

import (
	"net/http"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestAnAddressPastItsLimitStillSignsInAndOut(t *testing.T) {
	t.Parallel()
	server := rig.NewServer(t)
	stranger := api.Client{URL: server.API.URL, Key: "wrong"}
	// A stranger at the page's address uses up its allowance before each of the page's calls.
	home := underPath(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for failing := strings.HasPrefix(r.URL.Path, "/api/"); failing; {
			_, err := stranger.Me(r.Context())
			failing = problem.Is(err, problem.Unauthenticated)
		}
		forwardTo(server).ServeHTTP(w, r)
	}))
	p := Open(t, home, Desktop)
	signInRemembered(p, newKeyFor(t, server, "ann", "operator"))
	rig.Must(server.API.RevokeKey(t.Context(), "ann"))(t)
	p.Navigate(home)
	p.WaitFor("textbox", "API key")
	wantNotKept(p, "proof")
}
