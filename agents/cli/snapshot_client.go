package cli

import (
	"context"
	"io"
	"log/slog"
	"slices"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/agent"
)

// A snapshotClient is what the snapshot commands share. A command stores its request through the service, and an agent
// carries it out. With a broker or on Kubernetes that is a transfer agent in another process. Otherwise the command
// runs an agent of its own, the local agent, though others may be running too.
type snapshotClient struct {
	program    *program
	service    *snapshot.Service
	localAgent *agent.Agent // may be nil
}

// withSnapshotClient connects, calls work, and disconnects. If the service refuses a request, the error names the flag
// at fault.
func withSnapshotClient(ctx context.Context, p *program, work func(*snapshotClient) error) error {
	settings, err := p.loadSettings()
	if err != nil {
		return err
	}
	snapshots, err := app.OpenSnapshots(ctx, settings)
	if err != nil {
		return err
	}
	defer snapshots.Close()

	err = work(&snapshotClient{program: p, service: snapshots.Service, localAgent: snapshots.LocalAgent})
	if refusal, refused := snapshot.AsRefusal(err); refused {
		return blameFlag(refusal)
	}
	return err
}

// reconcile has the local agent bring the records and the containers into line, so that what is printed next is true.
// Without a local agent, the transfer agent keeps them so.
func (c *snapshotClient) reconcile(ctx context.Context) {
	if c.localAgent == nil {
		return
	}
	err := c.localAgent.Tidy(ctx)
	if err != nil && ctx.Err() == nil && !c.otherAgentCanWork(ctx) {
		slog.Warn("the containers could not be checked", "error", err)
	}
}

// otherAgentCanWork reports whether a transfer agent in another process is alive and can reach its engine.
func (c *snapshotClient) otherAgentCanWork(ctx context.Context) bool {
	heartbeats, _ := c.service.Agents(ctx) // If the archive is down, the next call to the service says so.
	return slices.ContainsFunc(heartbeats, snapshot.Heartbeat.Able)
}

// print prints a snapshot as the command's result.
func (c *snapshotClient) print(snap snapshot.Snapshot) error {
	return c.program.printResult(snap, func(w io.Writer) {
		render.Snapshot(w, snap, c.service.Zone)
		if snap.Phase == snapshot.WaitingForAgent && c.localAgent != nil {
			render.Line(w, "`coldgraph serve` builds it, or else `coldgraph snapshot rebuild %s`.", snap.Name)
		}
	})
}
