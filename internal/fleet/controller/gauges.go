package controller

import (
	"context"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

// Gauge describes a figure that is read from the caches at each scrape. So an object that has gone leaves no series behind.
type Gauge struct{ description *prometheus.Desc }

// NewGauge returns a Gauge whose series differ in one label.
func NewGauge(name, help, label string) Gauge {
	return Gauge{prometheus.NewDesc(name, help, []string{label}, nil)}
}

// Scrape takes the values of gauges.
type Scrape struct{ metrics chan<- prometheus.Metric }

// Set reports one value.
func (s Scrape) Set(gauge Gauge, label string, value int) {
	s.metrics <- prometheus.MustNewConstMetric(gauge.description, prometheus.GaugeValue, float64(value), label)
}

// SetBool reports 1 or 0.
func (s Scrape) SetBool(gauge Gauge, label string, value bool) {
	if value {
		s.Set(gauge, label, 1)
		return
	}
	s.Set(gauge, label, 0)
}

// OnScrape calls report at each scrape until ctx ends.
func (m *Metrics) OnScrape(ctx context.Context, report func(Scrape)) {
	source := &gaugeSource{ctx, report}
	m.gauges.sources.Store(source, nil)
	context.AfterFunc(ctx, func() { m.gauges.sources.Delete(source) })
}

var queueDepth = NewGauge("ironpool_queue_depth", "How many objects wait for a sync.", "queue")

// ReportDepth reports the length of a queue until ctx ends.
func (m *Metrics) ReportDepth(ctx context.Context, name string, queue interface{ Len() int }) {
	m.OnScrape(ctx, func(scrape Scrape) { scrape.Set(queueDepth, name, queue.Len()) })
}

type gaugeSource struct {
	ctx    context.Context
	report func(Scrape)
}

// gauges is a collector whose sources come and go with the controller's terms as leader.
type gauges struct {
	sources sync.Map // of *gaugeSource
}

// Describe announces nothing, which lets a collector's series change.
func (*gauges) Describe(chan<- *prometheus.Desc) {}

func (g *gauges) Collect(metrics chan<- prometheus.Metric) {
	for key := range g.sources.Range {
		if source := key.(*gaugeSource); source.ctx.Err() == nil {
			source.report(Scrape{metrics})
		}
	}
}
