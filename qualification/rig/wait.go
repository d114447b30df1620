package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/owlmux/owlmux/pkg/workspace"
)

func (s *Server) fetch(method, path string, body []byte) []byte {
	s.t.Helper()
	request := Must(http.NewRequestWithContext(s.t.Context(), method, s.URL+path, bytes.NewReader(body)))(s.t)
	request.Header.Set("Authorization", "Bearer "+s.API.Key)
	response, err := http.DefaultClient.Do(request)
	Check(s.t, err)
	defer response.Body.Close()
	return Must(io.ReadAll(response.Body))(s.t)
}

// WaitOnce sends one request to wait, as a client without the Go library would.
func (s *Server) WaitOnce(machine string, request workspace.WaitRequest) (result workspace.WaitResult) {
	s.t.Helper()
	Check(s.t, json.Unmarshal(s.fetch(http.MethodPost, "/api/v1/machines/"+machine+"/wait", Must(json.Marshal(request))(s.t)), &result))
	return result
}

// WaitWaits waits until this node serves exactly so many waits.
func (s *Server) WaitWaits(count int) {
	s.t.Helper()
	want := fmt.Sprintf("\nowlmux_pane_waits %d\n", count)
	Eventually(s.t, strings.TrimSpace(want), func() bool { return bytes.Contains(s.fetch(http.MethodGet, "/metrics", nil), []byte(want)) })
}
