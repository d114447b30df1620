package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/owlmux/owlmux/pkg/problem"
)

func readBody(r *http.Request, limit int64) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, problem.New(problem.TooLarge, "The request is larger than %d KiB, so nothing was done. Send less at a time.", limit>>10)
	}
	if err != nil {
		return nil, problem.New(problem.Invalid, "The request was cut short, so nothing was done. Send it again.")
	}
	return body, nil
}

// decode takes an empty body for an empty object.
func (c call) decode(into any) error {
	if strings.TrimSpace(string(c.Body)) == "" {
		return nil
	}
	return decodeJSON(c.Body, into)
}

// decodeJSON refuses unknown fields, since a misspelt one would be ignored in silence.
func decodeJSON(text []byte, into any) error {
	decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(string(text), "\ufeff")))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if _, rest := decoder.Token(); err == nil && !errors.Is(rest, io.EOF) {
		err = errors.New("more follows the object")
	}
	if err != nil {
		return problem.New(problem.Invalid, "That is not the JSON expected here: %.200v. See docs/api.md.", err)
	}
	return nil
}

func writeHeader(w http.ResponseWriter, status int, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
}

func writeJSON(w http.ResponseWriter, status int, text []byte) {
	writeHeader(w, status, "application/json")
	if text != nil {
		_, _ = w.Write(append(text, '\n'))
	}
}
