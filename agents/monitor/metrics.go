package monitor

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/coldgraph/coldgraph/agents/scheduler/heartbeat"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// scrapeLimit stays below the 10 seconds that Prometheus waits by default.
const scrapeLimit = 5 * time.Second

// Metrics serves what the archive records, in the format of Prometheus. So every process gives the same figures, and a
// restart changes none.
func Metrics(archive ArchiveSource) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{archive}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type collector struct{ archive ArchiveSource }

// Describe names nothing, which lets the set of metrics vary.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeLimit)
	defer cancel()
	s := scrape(out)
	archive, err := c.archive(ctx)
	if err == nil {
		err = archive.Ping(ctx) // fails at once, where a read would wait for a restart
	}
	for _, read := range []func(context.Context, archival.Archive) error{s.runs, s.schedule, s.snapshots} {
		if err == nil {
			err = read(ctx, archive)
		}
	}
	if err != nil {
		slog.Debug("cannot read the metrics", "error", err)
	}
	s.gauge("archive_up", "Whether the archive could be read for these metrics.", oneIf(err == nil), nil)
}

type scrape chan<- prometheus.Metric

type labels = prometheus.Labels

func (s scrape) add(kind prometheus.ValueType, name, help string, value float64, with labels) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc("coldgraph_"+name, help, nil, with), kind, value)
}

func (s scrape) gauge(name, help string, value float64, with labels) {
	s.add(prometheus.GaugeValue, name, help, value, with)
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (s scrape) runs(ctx context.Context, archive archival.Archive) error {
	finished := func(r runs.Report) bool { return r.State == runs.Finished }
	var reports []runs.Report
	for _, limit := range []int{5, 1000} {
		all, err := runs.Runs(ctx, archive, limit)
		if err != nil {
			return err
		}
		reports = slices.DeleteFunc(all, func(r runs.Report) bool { return r.Restore != nil || r.Import != nil })
		if len(all) < limit || slices.ContainsFunc(reports, finished) {
			break
		}
	}
	if at := slices.IndexFunc(reports, finished); at >= 0 {
		s.gauge("last_success_timestamp_seconds", "When the last successful run ended.", float64(reports[at].Finished.Unix()), nil)
		s.gauge("last_success_age_seconds", "How long ago the last successful run ended.", time.Since(reports[at].Finished).Seconds(), nil)
	}
	working := len(reports) > 0 && reports[0].State == runs.Running
	s.gauge("run_in_progress", "Whether a run is under way.", oneIf(working), nil)
	if working {
		reading := reports[0].Progress
		s.gauge("run_progress_ratio", "The share of the current phase that is done.", reading.Fraction(), labels{"phase": reading.Phase})
	}
	// A run under way has not counted everything yet, and would end every alert at its start.
	if at := slices.IndexFunc(reports, func(r runs.Report) bool { return r.State != runs.Running }); at >= 0 {
		s.lastRun(reports[at])
	}
	return nil
}

func (s scrape) lastRun(report runs.Report) {
	for _, state := range []runs.State{runs.Finished, runs.Stopped, runs.Refused, runs.Abandoned} {
		s.gauge("last_run_state", "How the last run ended.", oneIf(report.State == state), labels{"state": string(state)})
	}
	for kind, counts := range map[string]runs.Counts{"node": report.Nodes, "relationship": report.Relationships} {
		of := labels{"kind": kind}
		s.gauge("backlog", "What the last run found due, and left in the source.", float64(max(0, counts.Due-counts.Deleted-counts.Vanished)), of)
		s.gauge("last_run_due", "What the last run found due.", float64(counts.Due), of)
		s.gauge("last_run_written", "What the last run wrote to the archive.", float64(counts.Written), of)
		s.gauge("last_run_deleted", "What the last run deleted from the source.", float64(counts.Deleted), of)
		s.gauge("last_run_kept", "What the last run's purge kept in the source.", float64(counts.Kept), of)
		s.gauge("last_run_unreadable", "What had a time that the last run could not read.", float64(counts.Unreadable), of)
		s.gauge("last_run_not_archivable", "What the last run could not store exactly.", float64(counts.NotArchivable), of)
	}
	for _, reason := range slices.Sorted(maps.Keys(report.KeptReasons)) {
		s.gauge("last_run_kept_by_reason", "Why the last run's purge kept entities.", float64(report.KeptReasons[reason]), labels{"reason": string(reason)})
	}
	s.gauge("last_run_incomplete", "What the last run left in the source other than by design.", float64(report.Incomplete()), nil)
}

const agentsHelp = "How many agents are alive and able to work."

func (s scrape) schedule(ctx context.Context, archive archival.Archive) error {
	beat, err := heartbeat.Read(ctx, archive)
	if err != nil {
		return err
	}
	s.gauge("agents", agentsHelp, oneIf(beat.Alive()), labels{"agent": "archival"})
	s.add(prometheus.CounterValue, "scheduled_run_failures_total", "Scheduled runs that failed or were refused.", float64(beat.Failures), nil)
	s.gauge("scheduled_run_failing", "Whether the last scheduled run failed or was refused.", oneIf(beat.Problem != ""), nil)
	if beat.Alive() {
		s.gauge("next_run_timestamp_seconds", "When the next scheduled run begins.", float64(beat.Next.Unix()), nil)
	}
	return nil
}

func (s scrape) snapshots(ctx context.Context, archive archival.Archive) error {
	service := &snapshot.Service{Archive: archive}
	snapshots, err := service.List(ctx)
	if err != nil {
		return err
	}
	beats, err := service.Agents(ctx)
	if err != nil {
		return err
	}
	var able, waiting float64
	for _, beat := range beats {
		able += oneIf(beat.Able())
	}
	counts := map[snapshot.Status]float64{snapshot.InProgress: 0, snapshot.Active: 0, snapshot.Failed: 0, snapshot.Terminated: 0}
	for _, snap := range snapshots {
		counts[snap.Status]++
		waiting += oneIf(snap.Waiting())
	}
	for status, count := range counts {
		s.gauge("snapshots", "Snapshots by status.", count, labels{"status": string(status)})
	}
	s.gauge("snapshots_waiting", "Snapshots that wait for an agent or a free port.", waiting, nil)
	s.gauge("agents", agentsHelp, able, labels{"agent": "transfer"})
	return nil
}
