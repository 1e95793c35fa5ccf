package controller

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

// Metrics are what /metrics serves. The registry is the controller's own, so a program that embeds it keeps its.
type Metrics struct {
	registry *prometheus.Registry
	syncs    *prometheus.HistogramVec
	gauges   *gauges
}

func newMetrics() *Metrics {
	m := &Metrics{prometheus.NewRegistry(), prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "ironpool_sync_duration_seconds",
		Help: "How long the syncs of one object took, by whether they failed.",
	}, []string{"result"}), &gauges{}}
	m.registry.MustRegister(m.syncs, m.gauges, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Measured returns syncKey, counted and timed.
func Measured[K any](m *Metrics, syncKey func(context.Context, K) error) func(context.Context, K) error {
	return func(ctx context.Context, key K) error {
		began, result := time.Now(), "success"
		err := syncKey(ctx, key)
		if err != nil {
			result = "error"
		}
		m.syncs.WithLabelValues(result).Observe(time.Since(began).Seconds())
		return err
	}
}
