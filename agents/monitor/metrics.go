package monitor

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// scrapeTimeout stays below the 10 seconds that Prometheus waits by default.
const scrapeTimeout = 5 * time.Second

// Metrics serves metrics in the format of Prometheus. They are read from the archive's records at each scrape, so
// every process gives the same figures, and a restart changes none.
func Metrics(archive ArchiveSource) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collector{archive: archive},
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// A collector is the prometheus.Collector of coldgraph's own metrics.
type collector struct{ archive ArchiveSource }

// Describe declares no metrics, which lets their set vary from one scrape to the next.
func (collector) Describe(chan<- *prometheus.Desc) {}

// Collect sends the metrics that it can read, and archive_up to say whether that was all of them.
func (c collector) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	out := metricWriter{metrics: metrics}
	err := c.collectFromArchive(ctx, out)
	if err != nil {
		slog.Debug("cannot read the metrics", "error", err)
	}
	out.gauge("archive_up", "Whether the archive could be read for these metrics.", oneIf(err == nil))
}

func (c collector) collectFromArchive(ctx context.Context, out metricWriter) error {
	archive, err := c.archive.reachable(ctx)
	if err != nil {
		return err
	}
	if err := collectRuns(ctx, archive, out); err != nil {
		return err
	}
	if err := collectScheduler(ctx, archive, out); err != nil {
		return err
	}
	return collectSnapshots(ctx, archive, out)
}

// A metricWriter adds metrics to a scrape. It puts "coldgraph_" before each name.
type metricWriter struct {
	metrics chan<- prometheus.Metric
	labels  prometheus.Labels
}

// labelled returns a writer whose metrics have this one label.
func (w metricWriter) labelled(name, value string) metricWriter {
	return metricWriter{metrics: w.metrics, labels: prometheus.Labels{name: value}}
}

func (w metricWriter) gauge(name, help string, value float64) {
	w.write(prometheus.GaugeValue, name, help, value)
}

func (w metricWriter) counter(name, help string, value float64) {
	w.write(prometheus.CounterValue, name, help, value)
}

func (w metricWriter) write(kind prometheus.ValueType, name, help string, value float64) {
	description := prometheus.NewDesc("coldgraph_"+name, help, nil, w.labels)
	w.metrics <- prometheus.MustNewConstMetric(description, kind, value)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
