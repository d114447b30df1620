package api

import (
	_ "embed"
	"net/http"

	"github.com/owlmux/owlmux/pkg/access"
)

// description is written by hand, for people too. Tests hold it to the routes, the types and real replies.
//
//go:embed openapi.yaml
var description []byte

func describe(w http.ResponseWriter, _ *http.Request, _ access.Caller, _ access.Target) {
	writeHeader(w, http.StatusOK, "application/yaml")
	_, _ = w.Write(description)
}
