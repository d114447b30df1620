package rig

import (
	"net/http"
	"strconv"
	"strings"
)

// Metrics reads a node's metrics, each by its name with its labels.
func (s *Server) Metrics() map[string]float64 {
	s.t.Helper()
	values := map[string]float64{}
	for line := range strings.Lines(string(s.fetch(http.MethodGet, "/metrics", nil))) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		values[name], _ = strconv.ParseFloat(value, 64)
	}
	return values
}
