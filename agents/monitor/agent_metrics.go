package monitor

import (
	"context"

	"github.com/coldgraph/coldgraph/agents/scheduler/heartbeat"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// collectScheduler writes the metrics of the archival agent.
func collectScheduler(ctx context.Context, state archival.State, out metricWriter) error {
	agent, err := heartbeat.Read(ctx, state)
	if err != nil {
		return err
	}
	writeAgentCount(out, "archival", oneIf(agent.Alive()))
	out.counter("scheduled_run_failures_total", "Scheduled runs that failed or were refused.", float64(agent.Failures))
	out.gauge("scheduled_run_failing", "Whether the last scheduled run failed or was refused.",
		oneIf(agent.Problem != ""))
	if agent.Alive() {
		out.gauge("next_run_timestamp_seconds", "When the next scheduled run begins.", float64(agent.Next.Unix()))
	}
	return nil
}

// collectSnapshots writes the metrics of the transfer agents and their snapshots.
func collectSnapshots(ctx context.Context, archive archival.Archive, out metricWriter) error {
	service := &snapshot.Service{Archive: archive}
	snapshots, err := service.List(ctx)
	if err != nil {
		return err
	}
	agents, err := service.Agents(ctx)
	if err != nil {
		return err
	}
	writeSnapshotCounts(out, snapshots)
	var able float64
	for _, agent := range agents {
		able += oneIf(agent.Able())
	}
	writeAgentCount(out, "transfer", able)
	return nil
}

func writeSnapshotCounts(out metricWriter, snapshots []snapshot.Snapshot) {
	// A status that no snapshot has is still reported.
	byStatus := map[snapshot.Status]float64{
		snapshot.InProgress: 0,
		snapshot.Active:     0,
		snapshot.Failed:     0,
		snapshot.Terminated: 0,
	}
	var waiting float64
	for _, snap := range snapshots {
		byStatus[snap.Status]++
		waiting += oneIf(snap.Waiting())
	}
	for status, count := range byStatus {
		out.labelled("status", string(status)).gauge("snapshots", "Snapshots by status.", count)
	}
	out.gauge("snapshots_waiting", "Snapshots that wait for an agent or a free port.", waiting)
}

func writeAgentCount(out metricWriter, kind string, count float64) {
	out.labelled("agent", kind).gauge("agents", "How many agents are alive and able to work.", count)
}
