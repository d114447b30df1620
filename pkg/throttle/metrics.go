package throttle

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	failures = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "owlmux_authentication_failures_total", Help: "Failed authentications, by where and by the answer.",
	}, []string{"entrance", "code"})
	failedQueries = promauto.NewCounter(prometheus.CounterOpts{
		Name: "owlmux_authentication_failed_lookups_total", Help: "Credentials that were looked up and turned out wrong.",
	})
	rollReadings = promauto.NewCounter(prometheus.CounterOpts{
		Name: "owlmux_authentication_roll_readings_total", Help: "Readings of all credentials of one kind, to screen a flood against.",
	})
	strangers = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "owlmux_unauthenticated_connections", Help: "Open connections that have not authenticated.",
	}, []string{"listener"})
	evictions = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "owlmux_unauthenticated_evictions_total", Help: "Unauthenticated connections that were closed to make room.",
	}, []string{"listener"})
)
