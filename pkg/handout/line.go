package handout

import (
	"fmt"
	"net/url"

	"github.com/owlmux/owlmux/pkg/shellword"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

// Line is what a person pastes on a Machine. The token is a variable, since
// every account there can read a process's arguments.
func Line(server *url.URL, token tunnel.Token) string {
	return fmt.Sprintf("curl -fsS %s | OWLMUX_TOKEN=%s sh -s %s", shellword.Quote(server.String()+ScriptPath), token, serverWords(server))
}

// ManualLine enrolls with a relay that is there already, and runs nothing that comes from the server.
func ManualLine(server *url.URL) string {
	return fmt.Sprintf("owlmux-relay enroll --server %s && owlmux-relay service install", serverWords(server))
}

func serverWords(server *url.URL) string {
	words := shellword.Quote(server.String())
	if tunnel.Exposed(server) {
		words += " --allow-plain-http"
	}
	return words
}
