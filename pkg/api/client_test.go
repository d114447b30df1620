package api_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestChangeWithoutAWholeAnswerIsAmbiguousAndSentOnce(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"a proxy's error": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<h1>", http.StatusServiceUnavailable) },
		"no answer":       func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"half an answer": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			_, _ = w.Write([]byte(`{"id":`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { requests.Add(1); answer(w, r) }))
			defer server.Close()
			client := api.Client{URL: rig.Must(url.Parse(server.URL))(t), RetryFor: time.Minute}
			_, err := client.Reenroll(t.Context(), "m", catalog.Login{})
			rig.WantProblem(t, err, problem.OperationAmbiguous)
			_, err = client.Drain(t.Context(), "")
			rig.WantProblem(t, err, problem.Invalid)
			rig.WantEqual(t, "requests", requests.Load(), 1)
		})
	}
}

func TestReadIsRepeatedPastAProxysError(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
		_, _ = w.Write([]byte("[]"))
	}))
	defer server.Close()
	rig.Must(api.Client{URL: rig.Must(url.Parse(server.URL))(t), RetryFor: time.Minute}.Nodes(t.Context()))(t)
	rig.WantEqual(t, "requests", requests.Load(), 2)
}
